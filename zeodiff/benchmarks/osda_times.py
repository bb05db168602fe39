"""CPU time for the key and descriptors of every OSDA: python -m zeodiff.benchmarks.osda_times

It takes every column of SMILES in the data folder's tables, and starts with an empty cache.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from tqdm import tqdm

from zeodiff.chemistry.osda import osda_key
from zeodiff.chemistry.osda_descriptors import osda_blocks
from zeodiff.errors import InputError, one_line_errors
from zeodiff.storage.datasets import ZEOSYN, data_path

LIMIT_S = 10


def smiles_in(folder: Path) -> list[str]:
    tables = [pd.read_csv(path, dtype=str) for path in folder.rglob("*.csv")]
    tables += [pd.read_excel(path, dtype=str, engine="calamine") for path in folder.rglob("*.xlsx")]
    columns = (table.filter(regex="(?i)smiles").melt()["value"].dropna() for table in tables)
    return sorted({smiles for column in columns for smiles in column})


def timed(smiles: str, descriptors_s: dict[str, float]) -> dict[str, Any]:
    """`descriptors_s` remembers each key's first time, since a second spelling finds it cached."""
    started = time.process_time()
    try:
        key = osda_key(smiles)
    except InputError:
        return {"smiles": smiles, "key_s": time.process_time() - started, "refused": True}
    keyed = time.process_time()
    osda_blocks([key])
    spent_s = descriptors_s.setdefault(key, time.process_time() - keyed)
    return {"smiles": smiles, "key_s": keyed - started, "descriptors_s": spent_s, "refused": False}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="default: the data folder")
    molecules = smiles_in(parser.parse_args().folder or data_path(ZEOSYN).parents[1])
    if not molecules:
        raise InputError("no table in the folder has a column of SMILES")
    by_key: dict[str, float] = {}
    with TemporaryDirectory() as os.environ["ZEODIFF_CACHE"]:
        table = pd.DataFrame([timed(smiles, by_key) for smiles in tqdm(molecules, disable=None)])
    table["total_s"] = table.filter(like="_s").sum(axis=1)
    print(f"{len(table):,} SMILES, {len(by_key):,} keys, {table['refused'].sum()} refused")
    print(table.filter(like="_s").agg(["median", "max", "sum"]).round(3))
    print(table.nlargest(5, "total_s")[["total_s", "smiles"]].round(2).to_string(max_colwidth=80))
    if slow := (table["total_s"] > LIMIT_S).sum():
        sys.exit(f"{slow} took over {LIMIT_S} s")


if __name__ == "__main__":
    with one_line_errors():
        main()
