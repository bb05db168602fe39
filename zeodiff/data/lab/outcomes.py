"""What each row of a lab's table gave."""

from collections.abc import Collection

from zeodiff.data.lab.columns import LabColumns
from zeodiff.data.lab.products import denials
from zeodiff.data.outcomes import Outcome, typed_outcome
from zeodiff.errors import InputError
from zeodiff.tables import texts

NEVER_RUN = "never run"


def was_never_run(product: str) -> bool:
    """Such a row is neither a result nor awaited."""
    return product.lower().rstrip(".") in (NEVER_RUN, "never made", "withdrawn", "skipped")


def outcomes_of(
    columns: LabColumns, left_out: Collection[int], most_faults: int | None
) -> tuple[dict[int, Outcome], dict[int, str]]:
    """By row, with why any product cannot be believed. It stops early at `most_faults`."""
    path, outcomes, faults = columns.table.attrs["path"], {}, {}
    products = texts(columns.table, columns.texts.get("product", ""))
    for row, product in products.items():
        try:
            outcomes[row] = Outcome("") if row in left_out else typed_outcome(product)
        except InputError as error:
            outcomes[row], faults[row] = Outcome(""), f"{path}, row {row}: {error}"
            if len(faults) == most_faults:
                return outcomes, faults
    for row, denial in denials(columns.table, columns.headings, columns.unused):
        if outcomes[row].kind == "framework" and len(outcomes[row].phases) == 1:
            faults[row] = (
                f"{path}, row {row}: the product is {products[row][:40]!r}, but {denial}. "
                "Write what came out, and not what was wanted, in a column headed product"
            )
    return outcomes, faults
