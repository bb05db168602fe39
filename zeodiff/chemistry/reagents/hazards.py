"""The hazards of a reagent, from its structure and its elements. No label is needed."""

import math
from collections.abc import Iterator
from functools import lru_cache

from rdkit import Chem

from zeodiff.cautions import Caution, Severity, danger, hazard
from zeodiff.chemistry.reagents.formulas import ALCOHOLS
from zeodiff.chemistry.reagents.reagent import Reagent
from zeodiff.chemistry.reagents.salts import salt_smiles
from zeodiff.chemistry.reagents.volatility import boiling_point_c

# Liquids that boil below this have flash points under about 60 °C, give or take the estimate.
FLAMMABLE_BELOW_C = 185
_FUMING_BELOW_C = 200

_ELEMENTS = {
    "Be": danger("Beryllium salts are carcinogens and can kill if inhaled."),
    "Cd": danger("Cadmium salts are carcinogens and very toxic."),
    "Tl": danger("Thallium salts can kill through the skin."),
    "As": danger("Arsenic compounds are carcinogens and very toxic."),
    "Hg": danger("Mercury compounds can kill through the skin."),
    "Pb": hazard("Lead compounds are toxic, and harm an unborn child."),
    "Co": hazard("Cobalt salts are carcinogens and sensitisers."),
    "Ni": hazard("Nickel salts are carcinogens and sensitisers."),
    "Cr": hazard("Chromium becomes carcinogenic chromate when the product is calcined in air."),
    "V": hazard("Vanadium compounds are toxic, above all as dust."),
    "Ba": hazard("Soluble barium salts are toxic."),
}
_AMINE = "[NX3;+0;!$(N-[C,S,P]=[O,S]);!$(N-a);!$(N-[N,O])]"
# A pattern, and what follows "It" for a molecule that has it.
_GROUPS = [
    (Chem.MolFromSmarts(smarts), severity, words)
    for smarts, severity, words in [
        ("[NX3]c1cc[nX2]cc1", Severity.DANGER, "can kill through the skin"),
        ("[NX3;H2][NX3]", Severity.DANGER, "is a toxic carcinogen, and can decompose violently"),
        ("[$(N=[N+]=[N-]),$([N-]=[N+]=[N-]),$(OO),$([Cl+3]),$([#6][N+](=O)[O-])]", Severity.DANGER,
         "can explode when heated with organics"),
        ("[CH3][N+]([CH3])([CH3])[CH3]", Severity.DANGER, "can kill if swallowed, and through the "
         "skin in an alkaline gel"),
        ("F[B-,P-]", Severity.DANGER, "gives HF in hot water"),
        (_AMINE, Severity.HAZARD, "burns skin and eyes"),
        ("[NX3;H1;R;!$(N-C=O);!$(N-a);r3,r4,r5,r6,r7,r8]", Severity.HAZARD,
         "is toxic by mouth, skin and lungs"),
        ("[NX3;!H0][CH2][CH2][NX3;!H0]", Severity.HAZARD, "is a sensitiser"),
        ("[nX2;r6]", Severity.HAZARD, "is harmful by mouth, skin and lungs"),
        ("[nX2;r5]", Severity.HAZARD, "burns skin and eyes, and may harm an unborn child"),
        ("[NX3;!$(N-C=O)]c1ccccc1", Severity.HAZARD, "is toxic through the skin"),
        ("[NX3;!$(N[CH2][CH2][NX3])][CX3;!$(C(N)N);!$(CO)]=O", Severity.HAZARD,
         "may harm an unborn child"),
        ("[CH3][OH]", Severity.HAZARD, "is toxic by mouth, skin and lungs, and can blind"),
        ("[CX4]C#N", Severity.HAZARD, "is toxic"),
        ("[PX4+]", Severity.HAZARD, "is toxic through the skin"),
        ("[Cl,Br,I][CX4]", Severity.HAZARD, "is toxic, and may cause cancer"),
        ("[OX2;r5,r6;!$(O1CCNCC1)]([CH2])[CH2]", Severity.HAZARD,
         "may cause cancer, and can form explosive peroxides"),
    ]
]  # fmt: skip
_BASE = Chem.MolFromSmarts(f"[$({_AMINE}),$([nX2])]")


def is_flammable(key: str) -> bool:
    return boiling_point_c(key) < FLAMMABLE_BELOW_C and "C" in key.upper()


def reagent_hazards(reagent: Reagent) -> list[Caution]:
    """Beyond the burns of alkali and acid. Fluoride is judged for the whole gel."""
    elements = {name for compound in reagent.compounds for name in compound.brings}
    found = [caution for element, caution in _ELEMENTS.items() if element in elements]
    if reagent.organic:
        found += _organic_hazards(reagent.organic, reagent.anion, reagent.name)
    else:
        found += _inorganic_hazards(reagent)
    return found + ([hazard(reagent.hazard)] if reagent.hazard else [])


@lru_cache(maxsize=4096)
def _organic_hazards(key: str, anion: str, name: str) -> tuple[Caution, ...]:
    if (key, anion) == ("C[N+](C)(C)C", "OH"):
        return (danger("Tetramethylammonium hydroxide can kill through the skin."),)
    molecule = Chem.MolFromSmiles(salt_smiles(key, anion))
    symbols = {atom.GetSymbol() for atom in molecule.GetAtoms()}
    metals = tuple(caution for element, caution in _ELEMENTS.items() if element in symbols)
    matched = [group for group in _GROUPS if molecule.HasSubstructMatch(group[0])]
    phrases = [words for _, _, words in matched]
    boiling_c = math.inf if anion else boiling_point_c(key)
    burns = not anion and is_flammable(key)
    if boiling_c < _FUMING_BELOW_C and molecule.HasSubstructMatch(_BASE):
        phrases.append(f"gives off harmful{', flammable' * burns} fumes")
    elif burns:
        phrases.append("is flammable")
    if not phrases:
        return metals
    is_deadly = any(severity == Severity.DANGER for _, severity, _ in matched)
    care = " Weigh it, and open the vessel, in a fume hood." * (boiling_c < _FUMING_BELOW_C)
    text = f"{_capitalised(name, key)} {'. It '.join(phrases)}.{care}"
    return (danger(text) if is_deadly else hazard(text), *metals)


def _capitalised(name: str, key: str) -> str:
    return name if name.startswith(key) else name[0].upper() + name[1:]


def _inorganic_hazards(reagent: Reagent) -> Iterator[Caution]:
    for formula, compound in zip(reagent.formulas, reagent.compounds, strict=True):
        if formula == "HNO3":
            yield danger("Nitric acid can react explosively with organics in a sealed vessel.")
        elif formula == "Al":
            yield hazard("Aluminium gives off hydrogen: dissolve it all before sealing the vessel.")
        elif "Si" in compound.brings and "methanol" in compound.brings:
            yield danger("The vapour of tetramethyl orthosilicate can blind, and kill if inhaled.")
        elif compound.brings.keys() & ALCOHOLS.values():
            yield hazard("Alkoxides and the alcohol that they release are flammable.")
