"""Invented routes in ZeoSyn's columns, for tests that need a table."""

import numpy as np
import pandas as pd

from zeodiff.storage.model_file import read_model_file

TMA, TEA, TPA = "C[N+](C)(C)C", "CC[N+](CC)(CC)CC", "CCC[N+](CCC)(CCC)CCC"
OSDAS = ("", TMA, TEA, TPA, "CCCNCCC")
CODES = ("SOD", "LTA", "CHA", "ABW")
QUICK = (
    "logger=none",
    "trainer=cpu",
    "trainer.enable_progress_bar=false",
    "draws=20",
    "model.training.max_steps=12",
    "++model.training.validate_every=4",
    "++model.training.batch_size=16",
    "++model.training.validation_draws=4",
)


def toy_sheet(codes=CODES, osdas=OSDAS, routes_each=4, seed=0):
    """SOD and LTA come from cool, aluminous sodium gels; the others from hot fluoride gels."""
    rng, rows = np.random.default_rng(seed), []
    for code in codes:
        alkaline = code in ("SOD", "LTA")
        for number, osda in enumerate(osdas):
            for _ in range(routes_each):
                sodium = rng.choice([0.8, 1.0, 1.2]) * alkaline
                rows.append(
                    {
                        "doi": f"10.0/{code if number % 2 else ''}{number}",
                        "Code1": code,
                        "osda1 smiles": osda,
                        "Si": 1.0,
                        "Al": rng.choice([0.5, 1.0]) * alkaline,
                        "Na": sodium,
                        "OH": sodium,
                        "F": rng.choice([0.4, 0.5]) * (not alkaline),
                        "sda1": rng.choice([0.2, 0.5]) * bool(osda),
                        "H2O": rng.choice([40, 60] if alkaline else [5, 8]),
                        "cryst_temp": rng.choice([80, 100] if alkaline else [160, 175]),
                        "cryst_time": rng.choice([6, 24] if alkaline else [120, 168]),
                    }
                )
    return pd.DataFrame(rows)


def write_sheet(path, sheet=None):
    (toy_sheet() if sheet is None else sheet).to_csv(path, index=False)
    return path


def same_weights(*folders):
    a, b = (read_model_file(f / "model.safetensors", "recipe generator").arrays for f in folders)
    return a.keys() == b.keys() and all(np.array_equal(a[k], b[k], equal_nan=True) for k in a)
