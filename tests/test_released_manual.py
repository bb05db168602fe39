"""A program that follows the manual of a release keeps working."""

import ast
import inspect
from pathlib import Path

import pytest

from tests.manuals import (
    IMPORT,
    MODULE,
    check_command,
    check_module,
    check_module_flags,
    imported,
    typed,
)

RECORDS = [path.read_text("utf-8") for path in Path(__file__).parent.glob("released/*.md")]


@pytest.mark.parametrize("line", typed("zeodiff ", RECORDS))
def test_a_command_has_its_flags(line):
    check_command(line)


@pytest.mark.parametrize("line", typed(MODULE, RECORDS))
def test_a_module_takes_its_overrides_and_flags(line):
    check_module(line)
    check_module_flags(line)


def test_names_import_and_take_their_arguments():
    names = {k: v for line in typed(IMPORT, RECORDS) for k, v in imported(line).items()}
    calls = [ast.parse(line, mode="eval").body for line in typed(">>> ", RECORDS)]
    assert calls
    for call in calls:
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        assert inspect.signature(names[call.func.id]).bind(*call.args, **keywords)
