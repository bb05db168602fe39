import pandas as pd

from zeodiff.benchmarks.suggestions import summary, system_scores, unseen
from zeodiff.products.fitting.corpus import Corpus


def table(*rows):
    named = pd.DataFrame(rows, columns=["framework", "osda", "doi", "framework2"])
    return named.assign(paper=named["doi"])


def test_the_benchmarks_product_model_learns_nothing_that_was_held_out():
    train = table(("CHA", "CN", "a", "LTA"), ("MFI", "", "b", "MOR"))
    test = table(("CHA", "", "a", ""), ("LTA", "CN", "c", ""))
    others = table(("CHA", "", "d", ""), ("LTA", "", "d", ""), ("MFI", "CCN", "c", ""))
    everything = pd.concat([train, test, others], ignore_index=True)
    left = unseen(Corpus(everything, everything, []), train, test)
    assert left.syntheses[["framework", "framework2"]].values.tolist() == [
        ["CHA", ""],
        ["MFI", "MOR"],
    ]
    assert left.pairs["doi"].tolist() == ["a", "b"]


def test_a_refused_request_is_a_miss_in_its_own_case():
    missed = system_scores(None, table(("CHA", "CN", "a", "")), {"systems": [["CHA", ""]]})
    scores = summary(pd.DataFrame([missed, {"case": "system", "near_1": 0, "near_10": 1}]))
    assert scores["near_10"].to_dict() == {"all": 0.5, "new_osda": 0, "system": 1}
