"""Refitting the ranker, with known frameworks standing in for a hypothetical set."""

from dataclasses import replace

import ase.io
import numpy as np
import pandas as pd
import pytest

from zeodiff.chemistry.framework import load_framework, shipped_table
from zeodiff.errors import InputError
from zeodiff.screening import minimum
from zeodiff.screening.fitting import corpus, refit
from zeodiff.screening.ranker import load_ranker

OLD = load_ranker()
HOUSES = OLD.provenance["houses"]
WHOLE = {
    code: r
    for code, r in shipped_table()["frameworks"].items()
    if not r["descriptors"]["interrupted"]
}
BY_SIZE = sorted(WHOLE, key=lambda code: len(load_framework(code).atoms))
KNOWN = [
    code
    for house in set(HOUSES.values())
    for code in [c for c in BY_SIZE if HOUSES.get(c) == house][:5]
]
UNSEEN = [c for c in BY_SIZE if WHOLE[c]["topology_key"] not in OLD.trained_nets and c != "RWY"][:7]
OTHERS = [code for code in BY_SIZE if code in HOUSES and code not in KNOWN][:30]


def test_a_refit_is_compared_on_nets_that_neither_saw_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "codes_by_topology", dict)
    monkeypatch.setitem(refit._LEAST_UNSEEN, "hypothetical", 3)
    ase.io.write(path := tmp_path / "set.db", [load_framework(code).atoms for code in OTHERS])
    silicon = pd.Series(np.linspace(0, 1, len(KNOWN)), KNOWN)
    options = {"training": 20, "codes": KNOWN + UNSEEN, "workers": 1}
    with pytest.raises(InputError, match="leaves 0 hypothetical frameworks that neither"):
        refit.refit_ranker(path, silicon, OLD, **options)

    monkeypatch.setattr(minimum, "relax_net", None)  # all that is left to do is to fit
    assert refit.refit_ranker(path, silicon, None, **options).scores.empty  # as when forced
    nets = [WHOLE[code]["topology_key"] for code in KNOWN]
    found = refit.refit_ranker(path, silicon, replace(OLD, provenance={"nets": nets}), **options)
    scores = found.scores.set_index("id")
    assert set(scores.index[scores["is_known"]]) <= set(UNSEEN)
    assert found.ranker.provenance["trained_on"]["hypothetical"] == 20
    held_out = {
        WHOLE[name if name in WHOLE else OTHERS[int(name) - 1]]["topology_key"]
        for name in scores.index
    }
    assert (~scores["is_known"]).sum() == 4 and held_out.isdisjoint(found.ranker.trained_nets)
    code = min(set(scores.index) & set(OLD.known))
    spectrum = OLD.known_spectra[OLD.known.index(code)]
    assert scores.loc[code, "old"] == pytest.approx(OLD.score(spectrum), abs=0.05)
