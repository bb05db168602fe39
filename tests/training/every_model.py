"""The configured models, and the data folder that `shallow_egnn` needs for the toy routes."""

from pathlib import Path

from tests.structures import framework_atoms
from tests.toy_routes import CODES
from zeodiff.configs import CONFIG_DIR, load_config

MODELS = sorted(path.stem for path in Path(CONFIG_DIR, "model").glob("*.yaml"))
NEURAL = [name for name in MODELS if "training" in load_config("train", f"model={name}").model]


def use_toy_structures(folder, monkeypatch):
    (folder / "iza/cif").mkdir(parents=True)
    for code in CODES:
        framework_atoms(code).write(folder / f"iza/cif/{code}.cif")
    monkeypatch.setenv("ZEODIFF_DATA", str(folder))
