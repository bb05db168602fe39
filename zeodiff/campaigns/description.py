"""What a campaign is for: the file campaign.json."""

from dataclasses import dataclass
from pathlib import Path

from zeodiff.campaigns.files import NotFound, read_document, write_document
from zeodiff.campaigns.settings import Settings
from zeodiff.errors import InputError

FILE = "campaign.json"
_LONGEST_NAME = 120


@dataclass(frozen=True)
class Description:
    """The `target` is a name, or that of a file if it `is_structure`."""

    name: str
    created: str
    target: str
    is_structure: bool
    settings: Settings
    revision: int = 1
    token: str = ""

    @classmethod
    def read(cls, folder: Path) -> "Description":
        if not (folder / FILE).is_file():
            raise NotFound(f"{folder} is no campaign's folder: it has no {FILE}")
        return read_document(folder / FILE, "campaign", cls)

    def write(self, folder: Path) -> None:
        write_document(folder / FILE, "campaign", self)


def campaign_name(typed: str) -> str:
    if len(typed) > _LONGEST_NAME:
        raise InputError(f"a name has at most {_LONGEST_NAME} characters", "name")
    return "".join(filter(str.isprintable, " ".join(typed.split())))
