import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from zeodiff.planning.queries import read_query_rows
from zeodiff.tables import write_table

TARGETS = st.sampled_from(["CHA", "-CLO", "*BEA", "=my cell.cif"])
OSDAS = {
    "": "",
    "-": "",
    "n/a": "",
    "C": "C",
    "[K+]": "[K+]",
    "N,N-dimethylamine": "N,N-dimethylamine",
}


@settings(max_examples=20)
@given(
    st.lists(st.tuples(TARGETS, st.sampled_from(list(OSDAS))), min_size=1, max_size=4),
    st.sampled_from(["csv", "tsv", "xlsx"]),
)
def test_queries_read_back_as_typed(tmp_path_factory, rows, suffix):
    path = tmp_path_factory.mktemp("q") / f"queries.{suffix}"
    write_table(pd.DataFrame(rows, columns=["Target", "OSDA (SMILES)"]), path)
    wanted = {row: (target, OSDAS[osda]) for row, (target, osda) in enumerate(rows, 2)}
    assert read_query_rows(path) == wanted
