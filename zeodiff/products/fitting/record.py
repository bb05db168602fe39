"""Count what each OSDA gave, paper by paper."""

from dataclasses import replace

import numpy as np
import pandas as pd

from zeodiff.chemistry.composition_classes import IN_FLUORIDE, PHOSPHATES
from zeodiff.chemistry.framework import load_framework
from zeodiff.products.features import molecule_features
from zeodiff.products.record import CHEMISTRIES, Record, chemistry_of, fingerprints_of

_ENTRY = ["chemistry", "osda", "framework"]


def _chemistry(composition: str) -> int:
    name = composition.removesuffix(IN_FLUORIDE) or "unknown"
    name = "phosphate" if name in PHOSPHATES else name
    return CHEMISTRIES.index(name if name in CHEMISTRIES else "other silicate")


def reports_of(made: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """A row for each paper, chemistry, OSDA and framework, second OSDAs and phases included."""
    made = made.assign(chemistry=chemistry_of(made))
    nets = {code: load_framework(code).code for code in pairs["framework"].unique()}
    tables = [
        made,
        made.assign(osda=made["osda2"])[made["osda2"] != ""],
        made.assign(framework=made["framework2"])[made["framework2"] != ""],
        pairs.assign(
            chemistry=pairs["composition"].map(_chemistry), framework=pairs["framework"].map(nets)
        ),
    ]
    reports = pd.concat([table[["paper", *_ENTRY]] for table in tables if len(table)])
    reports = reports.drop_duplicates(ignore_index=True)
    # A paper that got four frameworks from one molecule says less for each.
    found = reports.groupby(["paper", "chemistry", "osda"])["framework"].transform("size")
    return reports.assign(votes=found**-0.5)


def record_of(reports: pd.DataFrame, codes: list[str]) -> Record:
    """With an entry for each report, in their order."""
    osda, keys = pd.factorize(reports["osda"], sort=True)
    graphs = molecule_features(pd.Series(keys))
    return Record(
        keys=list(keys),
        fingerprints=fingerprints_of(list(keys)),
        graphs=graphs.astype(np.float32),
        graph_scale=graphs.std(axis=0).clip(0.1),
        chemistry=reports["chemistry"].to_numpy(np.uint8),
        osda=osda.astype(np.int32),
        framework=pd.Index(codes).get_indexer(reports["framework"]).astype(np.int16),
        votes=reports["votes"].to_numpy(np.float32),
    )


def summed(record: Record) -> Record:
    """The same record with the papers added up, which is what a model keeps."""
    entries = pd.DataFrame({name: getattr(record, name) for name in (*_ENTRY, "votes")})
    totals = entries.groupby(_ENTRY, as_index=False).sum()
    return replace(record, **{c: totals[c].to_numpy(entries[c].dtype) for c in entries})
