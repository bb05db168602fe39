"""Which molecule an OSDA's SMILES asks to have docked."""

from functools import reduce

from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors
from rdkit.Chem.MolStandardize.rdMolStandardize import Uncharger

from zeodiff.chemistry.names import resolve_osda
from zeodiff.chemistry.osda import is_metal
from zeodiff.errors import InputError

MAX_GUEST_HEAVY_ATOMS = 120  # of the published OSDAs, only a peptide has more


def guest_smiles(osda: str) -> str:
    """The key of the molecule to dock, with any stereochemistry that it was written with."""
    if not (key := resolve_osda(osda)):
        raise InputError("There is no OSDA to dock. Give a name or a SMILES.")
    key = Chem.CanonSmiles(Chem.MolToSmiles(skeleton(key)))
    with rdBase.BlockLogs():
        typed = Chem.MolFromSmiles(osda.strip()) if set(osda) & set("@/\\") else None
        for part in Chem.GetMolFrags(typed, asMols=True) if typed else ():
            for atom in part.GetAtoms():
                atom.SetIsotope(0)
                atom.SetAtomMapNum(0)
            neutral = Chem.CanonSmiles(Chem.MolToSmiles(Uncharger().uncharge(part)))
            if Chem.CanonSmiles(neutral, useChiral=0) == key:
                return str(neutral)
    return key


def skeleton(smiles: str) -> Chem.Mol:
    """A complex is one metal with its ligands, and a mixture is its largest molecule."""
    parts = Chem.GetMolFrags(Chem.MolFromSmiles(smiles), asMols=True)
    molecules = [part for part in parts if not is_metal(part)]
    if metals := [part for part in parts if is_metal(part)]:
        guest = reduce(Chem.CombineMols, molecules, metals[0])
        Chem.SanitizeMol(guest)
    else:
        guest = max(molecules, key=rdMolDescriptors.CalcExactMolWt)
    if (size := guest.GetNumHeavyAtoms()) > MAX_GUEST_HEAVY_ATOMS:
        raise InputError(
            f"The OSDA has {size} atoms other than hydrogen; the limit for docking is "
            f"{MAX_GUEST_HEAVY_ATOMS}."
        )
    return guest
