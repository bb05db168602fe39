"""CIF as databases and modelling programs write it. Gemmi parses; sites are interpreted here."""

import re
from collections.abc import Iterable

import gemmi
import numpy as np
from ase import Atoms

from zeodiff.chemistry.structure.bare import OXYGEN, check_size
from zeodiff.chemistry.structure.sites import (
    WATER_NAME,
    Site,
    cell_from,
    element_of,
    fill_cell,
    matrices_of,
    settings_of,
)
from zeodiff.errors import InputError

CELL_TAGS = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")
OPERATION_TAGS = ("_space_group_symop_operation_xyz", "_symmetry_equiv_pos_as_xyz")
HALL_TAGS = ("_space_group_name_Hall", "_symmetry_space_group_name_Hall")
NAME_TAGS = ("_space_group_name_H-M_alt", "_symmetry_space_group_name_H-M")
NUMBER_TAGS = ("_space_group_IT_number", "_symmetry_Int_Tables_number", "_symmetry_group_IT_number")
PCOD_ENERGY = re.compile(r"GULP energy per Si atom\s+(-?\d+\.?\d*)\s*kJ/mol")
# GULP heads a list of symmetry operations and then gives none.
EMPTY_LOOP = re.compile(r"loop_\s+(?:_symmetry_equiv\w+\s+)+(?=_cell|loop_)")


def cif_structures(text: str) -> dict[str, str]:
    """The text of each data block that lists atoms, by its name."""
    blocks = re.split(r"(?im)^[ \t]*(?=data_)", text)[1:]
    with_atoms = [block for block in blocks if re.search(r"(?i)_atom_site[_.](fract|cartn)", block)]
    if not with_atoms:
        raise InputError("no CIF data block lists atoms with their coordinates")
    named: dict[str, str] = {}
    for number, block in enumerate(with_atoms, 1):
        name = block.partition("\n")[0][len("data_") :].strip()
        named[f"{name}:{number}" if name in named or not name else name] = block
    return named


def parse_cif_block(text: str) -> Atoms:
    """Every atom in the cell of one data block."""
    # Newer dictionaries spell _cell_length_a as _cell.length_a.
    text = re.sub(r"(?m)^(\s*_\w+)\.", r"\1_", text)
    # Materials Studio puts spaces in the block's name, and GULP closes the file with "end".
    text = re.sub(r"(?i)\Adata_.*", "data_structure", EMPTY_LOOP.sub("", text))
    text = text.rstrip().removesuffix("\nend")
    try:
        block = gemmi.cif.read_string(text, check_level=0)[0]
    except (ValueError, RuntimeError) as error:
        # Gemmi counts lines from the start of the block, so quote the line in place of its number.
        place = re.match(r"\w+:(\d+)\S*\s*(.*)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip()[:60] if place else ""
        cause = f"{place[2]}, at {line!r}" if place else error
        raise InputError(f"the CIF is damaged or cut short ({cause})") from error
    parameters = [_number(_first(block, [f"_cell_{tag}"]), f"_cell_{tag}") for tag in CELL_TAGS]
    cell = cell_from(np.array(parameters))
    atoms = fill_cell(_sites(block, cell), cell, _settings(block))
    if stated := PCOD_ENERGY.search(text):
        atoms.info["energy_kj_mol_si"] = float(stated[1])
    return atoms


def _sites(block: gemmi.cif.Block, cell: np.ndarray) -> list[Site]:
    is_fractional = bool(block.find_values("_atom_site_fract_x"))
    to_fractional = np.eye(3) if is_fractional else np.linalg.inv(cell)
    axes = [f"{'fract' if is_fractional else 'Cartn'}_{axis}" for axis in "xyz"]
    table = block.find("_atom_site_", [*axes, "?type_symbol", "?label", "?occupancy"])
    if len(table) == 0:
        raise InputError("the CIF lists no atoms with all three coordinates")
    check_size(len(table))
    sites = []
    for row in table:
        kind, label, occupancy = (row.str(i) if row.has(i) else "" for i in (3, 4, 5))
        is_water = element_of(kind) == OXYGEN and WATER_NAME.match(label)
        name = label if is_water or not element_of(kind) else kind
        if all(gemmi.cif.is_null(row[i]) for i in range(3)):
            continue  # Listed for the formula, but never located.
        position = [_number(row[i], f"{axes[i]} of {label or kind}") for i in range(3)]
        share = _number(occupancy or "1", f"the occupancy of {label or kind}")
        sites.append(Site(name, position @ to_fractional, share))
    return sites


def _settings(block: gemmi.cif.Block) -> list[np.ndarray]:
    """The lists of symmetry operations that the block could mean."""
    try:
        for tag in OPERATION_TAGS:
            if triplets := [gemmi.cif.as_string(value) for value in block.find_values(tag)]:
                return [matrices_of(map(gemmi.Op, triplets))]
        if hall := _first(block, HALL_TAGS):
            return [matrices_of(gemmi.symops_from_hall(hall))]
    except (ValueError, RuntimeError) as error:
        raise InputError(f"a symmetry operation cannot be read ({error})") from error
    return settings_of(_first(block, NAME_TAGS), _first(block, NUMBER_TAGS))


def _first(block: gemmi.cif.Block, tags: Iterable[str]) -> str:
    values = (gemmi.cif.as_string(value) for tag in tags for value in block.find_values(tag))
    return next(filter(None, values), "").strip()


def _number(text: str, what: str) -> float:
    value = gemmi.cif.as_number(text.strip("'\""))
    if not np.isfinite(value):
        raise InputError(f"{what} is {text!r}, not a number" if text else f"{what} is missing")
    return value
