"""What the manual tells people to type still exists, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from tests.manuals import COMMAND, IMPORT, MODULE, check_command, check_module, imported, typed

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8").replace("\\\n", "")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}


@pytest.mark.parametrize("line", typed(COMMAND, PAGES.values()))
def test_a_command_has_its_flags(line):
    check_command(line)


@pytest.mark.parametrize("line", typed(MODULE, PAGES.values()))
def test_a_module_takes_its_overrides(line):
    check_module(line)


@pytest.mark.parametrize("line", typed(IMPORT, PAGES.values()))
def test_an_import_has_its_names(line):
    assert imported(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
