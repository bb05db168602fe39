"""Public data: read from the folder in ZEODIFF_DATA, or downloaded once to the user's cache."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from zeodiff.errors import InputError
from zeodiff.storage.cache import cache_dir
from zeodiff.storage.model_file import SHIPPED_DIR

ZEOSYN = "zeosyn/ZEOSYN.xlsx"
OSDA_PAIRS = "osda/synthesis-complete.xlsx"
_GITHUB = "https://raw.githubusercontent.com"
_ZEOLITES_AMD = f"{_GITHUB}/dskoda/Zeolites-AMD/81dca3d25c4aa2581c71d72b49f872aff0c5abe4"
_IZA = f"{_ZEOLITES_AMD}/dsets"
_RECENT_COMMIT = "2a810424d27588b26bfe163d6d1626d26c88d5aa"
_FOLDER_URLS = {
    "zeosyn": f"{_GITHUB}/eltonpan/zeosyn_dataset/d7dae53b872dba5c174e21b5b5bd6a34a5ff8610/dataset",
    "iza/cif": f"{_IZA}/iza_experimental",
    "iza/relaxed": f"{_IZA}/iza",
    "osda": f"{_ZEOLITES_AMD}/data",
    "iza/recent": f"{_GITHUB}/JiaaoWANG-ut/zeolite-ring/{_RECENT_COMMIT}/all-cif",
}


@dataclass(frozen=True)
class Source:
    url: str
    sha256: str


@cache
def pinned_sources() -> dict[str, Source]:
    """Every file that can be downloaded, by its path inside the data folder."""
    sources = {}
    for line in (SHIPPED_DIR / "downloads.sha256").read_text().splitlines():
        sha256, name = line.split()
        folder, _, file = name.rpartition("/")
        sources[name] = Source(f"{_FOLDER_URLS[folder]}/{file}", sha256)
    return sources


def _user_folder() -> Path | None:
    folder = os.environ.get("ZEODIFF_DATA")
    return Path(folder).expanduser() if folder else None


def _sources_under(name: str) -> dict[str, Source]:
    return {k: v for k, v in pinned_sources().items() if k == name or k.startswith(f"{name}/")}


def local_data_path(name: str) -> Path | None:
    """The file or folder if it is already here, whole. Never downloads."""
    if folder := _user_folder():
        return folder / name if (folder / name).exists() else None
    root = cache_dir() / "data"
    return root / name if all((root / k).exists() for k in _sources_under(name) or [name]) else None


def data_path(name: str) -> Path:
    """A file or folder of the data, downloaded first unless ZEODIFF_DATA is set."""
    if found := local_data_path(name):
        return found
    sources = _sources_under(name)
    if folder := _user_folder():
        origin = f", or unset it to download {name}" if sources else ""
        raise InputError(f"ZEODIFF_DATA is {folder}, which has no {name}. Put it there{origin}")
    root = cache_dir() / "data"
    if not sources:
        raise InputError(f"{name} has no download. Put it at {root / name}, or set ZEODIFF_DATA")
    _download(sources, root)
    return root / name


def check_not_data(path: str | Path) -> None:
    """Refuse an output that would replace ZeoSyn or any other file of the data folder."""
    target = Path(path).resolve()
    folders = [folder for folder in (_user_folder(), cache_dir() / "data") if folder]
    spellings = (target, Path(path).parent.resolve() / Path(path).name)  # a link may lead out
    is_inside = any(s.is_relative_to(f.resolve()) for s in spellings for f in folders)
    is_zeosyn = any((f / ZEOSYN).resolve() == target for f in folders)
    is_copy = target.name.lower() == Path(ZEOSYN).name.lower()
    if is_zeosyn or (target.exists() and (is_inside or is_copy)):
        raise InputError(f"{path} belongs to the published data; choose another name")


def located(name: str) -> Path:
    """A path as a config gives it, where `data:` stands for the data folder."""
    is_data = name.startswith("data:")
    return data_path(name.removeprefix("data:")) if is_data else Path(name).expanduser()


def _download(sources: dict[str, Source], root: Path) -> None:
    import pooch
    import requests
    from tqdm import tqdm

    pooch.get_logger().setLevel("WARNING")
    missing = {
        root / name: source for name, source in sources.items() if not (root / name).exists()
    }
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
                f"{source.url} does not match its pinned checksum, so it was discarded. "
                f"To use a copy that you trust, save it as {path}"
            ) from error
