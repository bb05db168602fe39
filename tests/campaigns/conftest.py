import shutil
from pathlib import Path

import pytest

from zeodiff import Workspace


@pytest.fixture
def lab(tmp_path):
    """A workspace as version 1 wrote it. Its campaign has a batch of two, and a gel of its own."""
    return Workspace(shutil.copytree(Path(__file__).parent / "version-1", tmp_path / "lab"))


@pytest.fixture
def campaign(lab):
    return lab.campaign("ssz-13")


@pytest.fixture
def empty(lab):
    return lab.create("CHA")
