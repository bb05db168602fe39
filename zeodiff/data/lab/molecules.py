"""Organics that a formula names without the table of OSDAs: solvents, and condensed formulas."""

import re

from zeodiff.tables.cells import fold_name

_SOLVENT_NAMES = {
    "CO": "methanol; MeOH; CH3OH",
    "CCO": "ethanol; EtOH; C2H5OH; CH3CH2OH",
    "CCCO": "1-propanol; propan-1-ol; n-propanol; propanol; PrOH; n-PrOH",
    "CC(C)O": "isopropanol; 2-propanol; propan-2-ol; isopropyl alcohol; i-PrOH",
    "CCCCO": "1-butanol; butan-1-ol; n-butanol; butanol; BuOH; n-BuOH; C4H9OH",
    "CCC(C)O": "2-butanol; butan-2-ol; sec-butanol; s-BuOH",
    "CC(C)CO": "isobutanol; i-BuOH",
    "CC(C)(C)O": "tert-butanol; t-butanol; t-BuOH",
    "CCCCCO": "1-pentanol; pentan-1-ol; n-pentanol; pentanol",
    "CCCCCCO": "1-hexanol; hexan-1-ol; n-hexanol; hexanol",
    "OCCO": "ethylene glycol; glycol; EG; ethanediol; 1,2-ethanediol; C2H4(OH)2; HOCH2CH2OH",
    "OCCOCCO": "diethylene glycol; DEG",
    "OCCOCCOCCO": "triethylene glycol; TEG",
    "OCCOCCOCCOCCO": "tetraethylene glycol",
    "CC(O)CO": "propylene glycol; 1,2-propanediol",
    "OCCCCO": "1,4-butanediol",
    "OCC(O)CO": "glycerol; glycerin; glycerine",
    "CC(C)=O": "acetone",
    "CC#N": "acetonitrile; MeCN; CH3CN",
    "CN(C)C=O": "dimethylformamide; DMF",
    "CS(C)=O": "dimethyl sulfoxide; DMSO",
    "Cc1ccccc1": "toluene",
}
SOLVENTS = {fold_name(n): key for key, names in _SOLVENT_NAMES.items() for n in names.split(";")}

_ALKYLS = {
    "C": "CH3|Me", "CC": "C2H5|CH3CH2|Et", "CCC": "C3H7|CH3CH2CH2|Pr", "CCCC": "C4H9|Bu",
}  # fmt: skip
_ALKYL = rf"\(?(?:n-)?(?P<alkyl>{'|'.join(_ALKYLS.values())})\)?(?P<count>[1-4])?"
_ANION = r"\]?\+?(?P<anion>OH|Cl|Br|I|F)?"
_CONDENSED = [
    re.compile(rf"\[?{_ALKYL}(?P<centre>[NP])(?:H2?)?{_ANION}"),
    re.compile(rf"\[?(?P<centre>[NP])(?:H2?)?{_ALKYL}{_ANION}"),
]


def condensed_smiles(formula: str) -> str | None:
    """The SMILES of an amine or an ammonium salt with one kind of alkyl, such as (CH3)4NCl."""
    found = next(filter(None, (pattern.fullmatch(formula) for pattern in _CONDENSED)), None)
    if not found or not (found["count"] or "NH2" in formula):
        return None
    alkyl = next(smiles for smiles, names in _ALKYLS.items() if found["alkyl"] in names.split("|"))
    count, centre, anion = int(found["count"] or 1), found["centre"], found["anion"]
    if count < 4 and (centre == "P" or anion == "OH"):
        return None
    molecule = (f"[{centre}+]" if count == 4 else centre) + f"({alkyl})" * count
    return molecule + (f".[{anion}-]" if count == 4 else f".{anion}") * bool(anion)
