"""The time and memory of `zeodiff update` on a stand-in for the full ZeoSyn sheet.

    python -m zeodiff.benchmarks.updating

The stand-in has that sheet's size, layout and defects, and more than its 3,096 papers and 921
molecules. Its gels are drawn from the shipped generator, so no score on it means anything.
`--frameworks 12000` times the ranker's update instead, on displaced copies of our 850 frameworks.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem

from zeodiff.benchmarks.ranking import write_set
from zeodiff.benchmarks.whole_command import run_measured
from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import COMPONENTS, gels_of
from zeodiff.chemistry.osda import osda_key
from zeodiff.docking.ranking.ranker import load_osda_ranker
from zeodiff.errors import one_line_errors
from zeodiff.models.recipe_model import load_model
from zeodiff.storage.datasets import HYPOTHETICALS, OSDA_PAIRS, ZEOSYN, data_path
from zeodiff.storage.model_file import GENERATOR, OSDA_RANKER, SHIPPED_DIR

_ROUTES_PER_PAPER, _PAIRS_PER_PAPER, _DRAWS = 23_961 / 7_700, 5_722 / 7_700, 8
_HEADINGS = {"SDA": "sda1", "SDA2": "sda2", "SDA3": "sda3"}
_HEADINGS |= {"temperature_C": "cryst_temp", "time_h": "cryst_time"}
_PROSE = ("title", "abstract_keywords", "recipe_keywords", "brands", "osda1 synonyms", "note")


def _homologue(key: str, rng: np.random.Generator) -> str:
    """With up to three more methyl groups."""
    molecule = Chem.RWMol(Chem.MolFromSmiles(key))
    for _ in range(rng.integers(1, 4)):
        free = [
            a.GetIdx() for a in molecule.GetAtoms() if a.GetSymbol() == "C" and a.GetTotalNumHs()
        ]
        if free:
            added = molecule.AddAtom(Chem.Atom("C"))
            molecule.AddBond(int(rng.choice(free)), added, Chem.BondType.SINGLE)
            Chem.SanitizeMol(molecule)
    return osda_key(Chem.MolToSmiles(molecule))


def _papers(count: int, systems: int, new_molecules: int, rng: np.random.Generator) -> pd.DataFrame:
    """A gel for each. Published pairs come as often as they do, and new molecules beside them."""
    model = load_model(SHIPPED_DIR / GENERATOR)
    learnt = pd.DataFrame(model.provenance["systems"], columns=["framework", "parent"])
    counts = load_osda_ranker(SHIPPED_DIR / OSDA_RANKER).record.counts
    pairs = counts.groupby(["framework", "osda"])["papers"].sum().nlargest(systems).reset_index()
    # A pair that the generator has not learnt borrows the gels of another OSDA.
    pairs = pairs.merge(learnt).assign(is_own=lambda table: table["osda"] == table["parent"])
    pairs = pairs[pairs["is_own"] | ((pairs["osda"] != "") & (pairs["parent"] != ""))]
    pairs = pairs.sort_values("is_own", kind="stable").groupby(["framework", "osda"]).tail(1)

    organic = pairs[pairs["osda"].str.fullmatch(r"[CNcn\d()\[\]+=]{5,30}")]
    by_osda = dict(list(organic.groupby("osda")))
    new: dict[str, pd.DataFrame] = {}
    while len(new) < new_molecules:
        parent = str(rng.choice(list(by_osda)))
        if (key := _homologue(parent, rng)) not in by_osda:
            new[key] = by_osda[parent].sample(3, replace=True, random_state=rng).assign(osda=key)
    once = pd.concat([pairs, *new.values()]).drop_duplicates(["framework", "osda"])[:count]
    again = pairs.sample(count - len(once), replace=True, weights="papers", random_state=rng)
    papers = pd.concat([once, again]).sample(frac=1, random_state=rng, ignore_index=True)

    groups = papers.groupby(["framework", "parent"]).groups
    drawn = model.draw_systems([(load_framework(code), osda) for code, osda in groups], _DRAWS)
    gels = [
        gels_of(recipes).sample(len(rows), replace=True, random_state=rng).set_axis(rows)
        for rows, recipes in zip(groups.values(), drawn, strict=True)
    ]
    dois = [f"10.0000/made-up.{number}" for number in papers.index]
    return papers[["framework", "osda"]].join(pd.concat(gels)).assign(doi=dois)


def _sheet(papers: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    lengths = rng.lognormal(0, 1.2, len(papers))
    more = rng.multinomial(round((_ROUTES_PER_PAPER - 1) * len(papers)), lengths / lengths.sum())
    rows = papers.loc[papers.index.repeat(1 + more)].reset_index(names="paper")
    for name in ("Al", "Na", "H2O", "SDA", "time_h"):
        rows[name] *= rng.lognormal(0, 0.25, len(rows))
    rows[list(COMPONENTS)] = rows[list(COMPONENTS)].div(rows[list(COMPONENTS)].sum(axis=1), axis=0)
    sheet = rows.rename(columns=_HEADINGS | {"framework": "Code1", "osda": "osda1 smiles"})
    sheet["osda1"] = np.where(rows["osda"] == "", "0", "an organic")
    sheet["product1"], sheet["Code1"] = sheet["Code1"], sheet["Code1"].replace("BEA", "*BEA")
    sheet["precursors"] = np.where(rows["Na"] > 0, "Ludox, NaOH, sodium aluminate", "TEOS")
    sheet["year"], sheet["Si/Al"] = 1990 + rows["paper"] % 32, rng.lognormal(2, 1, len(rows))
    for name in _PROSE:
        sheet[name] = f"Made-up words, as many as a real {name} might have, of " + rows["doi"]
    defects: list[tuple[float, dict[str, object]]] = [
        (0.045, {"cryst_temp": np.nan}),
        (0.045, {"cryst_time": np.nan}),
        (0.02, {"H2O": 0.0}),
        (0.02, dict.fromkeys(["Na", "K", "OH", "F", "H2O", "sda1"], 0.0)),
        (0.005, {"osda1 smiles": "", "osda1": "an organic with no SMILES"}),
        (0.1, {"osda2 smiles": "C[N+](C)(C)C.[Cl-]", "osda2": "TMACl", "sda2": 0.002}),
        (0.08, {"Code2": "MOR", "product2": "mordenite"}),
        (0.08, {"Seed_type": "seeds"}),
        (0.01, {"Code1": "MFI/MEL"}),
        (0.005, {"Code1": "ITQ-21"}),
        (0.005, {"Code1": "", "product1": "ETS-10"}),
    ]
    for share, cells in defects:
        is_hit = rng.random(len(sheet)) < share
        for name, value in cells.items():
            sheet.loc[is_hit, name] = value
    fails = rows["paper"].duplicated() & (rng.random(len(sheet)) < 0.37)  # a quarter of all rows
    sheet.loc[fails, ["Code1", "Code2", "product2"]] = ""
    sheet.loc[fails, "product1"] = rng.choice(["amorphous", "dense", "layered"], fails.sum())
    # A blank row follows each paper.
    spaced = sheet.set_axis(sheet.index + rows["paper"]).drop(columns="paper")
    return spaced.reindex(range(spaced.index[-1] + 1))


def write_stand_in(
    folder: Path, papers: int = 7_700, systems: int = 2_500, new_molecules: int = 600
) -> str:
    """Write a data folder for `update`, and say what it holds."""
    rng = np.random.default_rng(0)
    made = _papers(papers, systems, new_molecules, rng)
    sheet = _sheet(made, rng)
    reports = made[made["osda"] != ""].sample(
        round(_PAIRS_PER_PAPER * papers), replace=True, random_state=rng
    )
    pairs = reports.rename(columns={"framework": "Code", "osda": "smiles"})[
        ["doi", "Code", "smiles"]
    ]
    for number, name in enumerate(("Si", "Al", "P", "Ge", "B", "Na", "K", "F"), 1):
        pairs[f"syn{number}"] = np.where(reports[name] > 0, name, "")
    for name, table in ((ZEOSYN, sheet), (OSDA_PAIRS, pairs)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        table.to_excel(folder / name, engine="xlsxwriter")
    systems = len(made.groupby(["framework", "osda"]))
    return (
        f"{len(sheet):,} rows, {sheet['doi'].count():,} syntheses, {papers:,} papers, "
        f"{systems:,} systems, {made['osda'].nunique():,} molecules"
    )


def _print_spent(spent: list[dict[str, float]]) -> None:
    runs = pd.DataFrame(spent)
    wall, cpu = runs[["seconds", "cpu_seconds"]].sum() / 60
    peak_gb = runs["peak_all_mb"].max() / 1000
    print(f"update: {wall:.1f} minutes, {cpu:.1f} CPU minutes, {peak_gb:.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=7_700)
    parser.add_argument("--frameworks", type=int, metavar="COUNT")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, models, cache = (Path(scratch, name) for name in ("data", "models", "cache"))
        if arguments.frameworks:
            (data / ZEOSYN).parent.mkdir(parents=True)
            shutil.copyfile(data_path(ZEOSYN), data / ZEOSYN)
            write_set(data / HYPOTHETICALS, arguments.frameworks)
        else:
            share = arguments.papers / 7_700
            sizes = arguments.papers, round(2_500 * share), round(600 * share)
            print(write_stand_in(data, *sizes), flush=True)
        os.environ |= {"ZEODIFF_DATA": str(data), "ZEODIFF_MODELS": str(models)}
        if arguments.frameworks:  # Forced, since copies leave no unseen net to compare on.
            _print_spent([run_measured(["update", "--frameworks", "--force"], cache)])
            return
        # The shipped generator made these gels, so it may win. Then the last fit has to be forced.
        spent = [run_measured(["update"], cache, may_fail=True)]
        if not (models / "in-use.json").exists():
            spent.append(run_measured(["update", "--force"], cache))
        _print_spent(spent)
        for _ in range(2):
            warm = run_measured(["suggest", "SSZ-13", "--osda", "TMAda"], cache)
        print(f"A warm suggest with those models: {warm['cpu_seconds']:.1f} CPU s")


if __name__ == "__main__":
    with one_line_errors():
        main()
