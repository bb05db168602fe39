"""What the manual tells people to type still exists, and its links lead somewhere."""

import importlib
import re
import shlex
from pathlib import Path

import pytest
import typer

from zeodiff.cli.main import build_app
from zeodiff.configs import CONFIG_DIR, load_config

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8").replace("\\\n", "")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}


def typed(start):
    """The words after `start`, in each line of code or inline code that begins with it."""
    pattern = rf"(?:^ *(?:\$ )?|`){start}([^`\n]*)"
    found = {rest for text in PAGES.values() for rest in re.findall(pattern, text, re.MULTILINE)}
    return sorted(found)


@pytest.mark.parametrize("line", typed("zeodiff (?=[a-z-]+ [^`\n]*--)"))
def test_a_command_has_its_flags(line):
    name, *words = shlex.split(line, comments=True)
    command = typer.main.get_command(build_app()).commands[name]
    flags = {flag for parameter in command.params for flag in parameter.opts}
    assert {word for word in words if word.startswith("--")} <= flags | {"--help"}


@pytest.mark.parametrize("line", typed(r"python -m zeodiff\."))
def test_a_module_takes_its_overrides(line):
    name, *words = shlex.split(line, comments=True)
    assert importlib.util.find_spec(f"zeodiff.{name}")
    if (Path(CONFIG_DIR) / f"{name}.yaml").exists():
        # The first value of a sweep, and a shipped model for a placeholder or the reader's own.
        overrides = [w if "[" in w else w.split(",")[0] for w in words if "=" in w]
        load_config(name, *(re.sub("=(NAME|gaussian)$", "=vae", o) for o in overrides))


@pytest.mark.parametrize("line", typed(r"from (?=zeodiff\.)"))
def test_an_import_has_its_names(line):
    module, names = line.split(" import ")
    assert set(names.split(", ")) <= set(dir(importlib.import_module(module)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
