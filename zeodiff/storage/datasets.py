"""Public data: read from the folder in ZEODIFF_DATA, or downloaded once to the user's cache."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from zeodiff.errors import InputError
from zeodiff.storage.atomic import DEVICE_NAME
from zeodiff.storage.cache import cache_dir
from zeodiff.storage.model_file import SHIPPED_DIR

ZEOSYN = "zeosyn/ZEOSYN.xlsx"
OSDA_PAIRS = "osda/synthesis-complete.xlsx"
HYPOTHETICALS = "hypothetical/DEEM_NNPscan.db"
_DATA_SETS = ("zeosyn", "osda", "iza", "hypothetical")  # folders of the data folder
_GITHUB = "https://raw.githubusercontent.com"
_ZEOLITES_AMD = f"{_GITHUB}/dskoda/Zeolites-AMD/81dca3d25c4aa2581c71d72b49f872aff0c5abe4"
_IZA = f"{_ZEOLITES_AMD}/dsets"
_RECENT_COMMIT = "2a810424d27588b26bfe163d6d1626d26c88d5aa"
_HYPOTHETICALS_URL = "https://zenodo.org/record/5827897/files/DEEM_NNPscan.db"
_FOLDER_URLS = {
    "zeosyn": f"{_GITHUB}/eltonpan/zeosyn_dataset/d7dae53b872dba5c174e21b5b5bd6a34a5ff8610/dataset",
    "iza/cif": f"{_IZA}/iza_experimental",
    "iza/relaxed": f"{_IZA}/iza",
    "osda": f"{_ZEOLITES_AMD}/data",
    "iza/recent": f"{_GITHUB}/JiaaoWANG-ut/zeolite-ring/{_RECENT_COMMIT}/all-cif",
}


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None


@cache
def pinned_sources() -> dict[str, Download]:
    """Every file that can be downloaded, by its path inside the data folder."""
    # Its checksum is not known. A Zenodo record never changes, and its length is checked.
    sources = {HYPOTHETICALS: Download(_HYPOTHETICALS_URL, None)}
    for line in (SHIPPED_DIR / "downloads.sha256").read_text("utf-8").splitlines():
        sha256, name = line.split()
        folder, _, file = name.rpartition("/")
        sources[name] = Download(f"{_FOLDER_URLS[folder]}/{file}", sha256)
    return sources


def _user_folder() -> Path | None:
    folder = os.environ.get("ZEODIFF_DATA")
    return Path(folder).expanduser() if folder else None


def _sources_under(name: str) -> dict[str, Download]:
    return {k: v for k, v in pinned_sources().items() if k == name or k.startswith(f"{name}/")}


def _place(root: Path, name: str) -> Path:
    """Where a file lies, or will. Windows allows no CON.cif, so a download names it CON_.cif."""
    path = root / name
    return path if path.is_file() else path.with_name(DEVICE_NAME.sub(r"\1_", path.name))


def local_data_path(name: str) -> Path | None:
    """The file or folder if it is already here, whole. Never downloads."""
    folder = _user_folder()
    root, parts = folder or cache_dir() / "data", {} if folder else _sources_under(name)
    is_whole = all(_place(root, part).exists() for part in parts or [name])
    return _place(root, name) if is_whole else None


def data_path(name: str) -> Path:
    """A file or folder of the data, downloaded first unless ZEODIFF_DATA is set."""
    if found := local_data_path(name):
        return found
    sources = _sources_under(name)
    if folder := _user_folder():
        origin = ", or unset ZEODIFF_DATA to download it" if sources else ""
        raise InputError(f"ZEODIFF_DATA is {folder}, which has no {name}. Put it there{origin}")
    root = cache_dir() / "data"
    if not sources:
        raise InputError(f"{name} has no download. Put it at {root / name}, or set ZEODIFF_DATA")
    _download(sources, root)
    return _place(root, name)


def is_published_data(path: str | Path) -> bool:
    """Whether this is ZeoSyn, under any folder, or lies where the data folder keeps a data set."""
    spellings = (Path(path).resolve(), Path(path).parent.resolve() / Path(path).name)  # for links
    roots = [root for root in (_user_folder(), cache_dir() / "data") if root]
    folders = [(root / name).resolve() for root in roots for name in _DATA_SETS]
    if any((root / ZEOSYN).resolve() in spellings for root in roots):
        return True
    is_inside = any(spelt.is_relative_to(folder) for spelt in spellings for folder in folders)
    return Path(path).exists() and (is_inside or Path(path).name.lower() == "zeosyn.xlsx")


def located(name: str) -> Path:
    """A path as a config gives it, where `data:` stands for the data folder."""
    is_data = name.startswith("data:")
    return data_path(name.removeprefix("data:")) if is_data else Path(name).expanduser()


def _download(sources: dict[str, Download], root: Path) -> None:
    import pooch
    import requests
    from tqdm import tqdm

    pooch.get_logger().setLevel("WARNING")
    places = {_place(root, name): source for name, source in sources.items()}
    missing = {path: source for path, source in places.items() if not path.exists()}
    single = len(missing) == 1
    downloader = pooch.HTTPDownloader(progressbar=single, timeout=30)
    for path, source in tqdm(missing.items(), "Downloading", unit="file", disable=single):
        try:
            pooch.retrieve(source.url, source.sha256, path.name, path.parent, downloader=downloader)
        except requests.RequestException as error:
            others = "" if single else ", and the other files of that folder beside it"
            raise InputError(
                f"could not download {source.url} ({type(error).__name__}). Save it as "
                f"{path}{others}, or set ZEODIFF_DATA to a folder with {path.relative_to(root)}"
            ) from error
        except ValueError as error:
            raise InputError(
                f"{source.url} does not match its checksum, so it was discarded. Try again, in "
                f"case it was cut short. To use a copy that you trust, save it as {path}"
            ) from error
