"""Weigh out a gel from its formula, as a paper or a notebook writes it."""

import pandas as pd

from zeodiff.chemistry.gel import T_ATOMS
from zeodiff.data.lab.formulas import formula_statements
from zeodiff.data.lab.gels import OSDA_ROLES, Organic, lab_gel
from zeodiff.errors import InputError
from zeodiff.planning.weigh_out.bench import Bench
from zeodiff.planning.weigh_out.result import WeighOut
from zeodiff.planning.weigh_out.weigh import weigh_out

_OH_AGREEMENT = 0.05


def weigh_formula(
    formula: str,
    bench: Bench | None = None,
    osda: str = "",
    osda2: str = "",
    solvent: str = "",
    acid: str = "",
) -> WeighOut:
    """`osda` names the formula's SDA. A compound in it, such as NaCl, is weighed as such."""
    written = lab_gel(formula_statements(formula), [osda, osda2], salts_apart=True)
    t_mol = sum(
        n * s.brings.get(element, 0) for s, n in written.moles.items() for element in T_ATOMS
    )
    gel = pd.Series(written.per_t | {"OH": 0.0})
    compounds = {s.name: n / t_mol for s, n in written.moles.items() if s.is_compound}
    gel["acid"] = sum(n / t_mol for s, n in written.moles.items() if s.name == "acid")
    solvents = [s.organic or solvent for s in written.moles if "solvent" in s.brings]
    if len(solvents) > 1:
        raise InputError("A gel can have one solvent. Leave the other out, and add it yourself.")
    first, second, third = (_as_typed(written.osdas.get(role)) for role in OSDA_ROLES)
    weighed = weigh_out(gel, bench, first, second, third, "".join(solvents), acid, compounds)
    if any(species.name == "OH" for species in written.moles):
        _check_hydroxide(written.per_t["OH"], weighed.net_oh_per_t, gel["F"])
    return weighed


def _check_hydroxide(stated: float, net: float, fluoride: float) -> None:
    """A formula may give its OH before or after HF has neutralised some."""
    if all(abs(stated - found) > _OH_AGREEMENT * stated for found in (net, net + fluoride)):
        raise InputError(
            f"The formula has {stated:.3g} OH for each T atom, but its reagents give {net:z.3g}. "
            "In place of OH, write the bases, salts and acids: NaOH, NaCl, TPABr, HCl."
        )


def _as_typed(osda: Organic | None) -> str:
    return "" if osda is None else f"{osda.key}.[{osda.anion}-]" if osda.anion else osda.key
