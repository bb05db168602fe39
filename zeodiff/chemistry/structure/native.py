"""The native files of GULP, VESTA and Materials Studio, which ASE reads partly or not at all."""

import re
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
from ase import Atoms

from zeodiff.chemistry.structure.sites import Site, cell_from, fill_cell, settings_of
from zeodiff.errors import InputError

_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+|/\d+)?"
_GULP_COORDINATES = re.compile(r"(?im)^[ \t]*(frac|cart)[a-z]*\b.*\n")
_GULP_ATOM = re.compile(
    rf"(?i)\s*([a-z]{{1,2}}\d*)\s+(?:(b?[cs][a-z]*)\s+)?({_NUMBER}(?:\s+{_NUMBER}){{2,}})"
)


def is_gulp(text: str) -> bool:
    return bool(_GULP_COORDINATES.search(text))


def parse_gulp(text: str) -> Atoms:
    """The cores of an input or restart file."""
    text = re.sub(r"#.*|&[ \t]*\n", " ", text)
    text = re.sub(r"(?ims)^[ \t]*title[ \t]*$.*?^[ \t]*end\b", "", text)
    cells = re.findall(rf"(?im)^[ \t]*(cell|vect)[a-z]*\s+((?:{_NUMBER}\s+){{6,}})", text)
    if len(cells) != 1:
        raise InputError(f"a GULP file needs one `cell` or `vectors`, and this has {len(cells)}")
    keyword, values = cells[0][0].lower(), _floats(cells[0][1].split())
    cell = cell_from(values[:6]) if keyword == "cell" else np.reshape(values[:9], (3, 3))

    sites = []
    for header in _GULP_COORDINATES.finditer(text):
        to_fractional = np.eye(3) if header[1].lower() == "frac" else np.linalg.inv(cell)
        for line in filter(str.strip, text[header.end() :].splitlines()):
            if not (atom := _GULP_ATOM.match(line)):
                break
            # x, y, z, then the charge and the occupancy, unless three flags follow at once.
            values = _floats(atom[3].split())
            is_flags = set(atom[3].split()[-3:]) <= {"0", "1"} and len(values) in (6, 7)
            occupancy = values[4] if len(values) > 4 and not is_flags else 1.0
            if "s" not in (atom[2] or "").lower()[:2]:
                sites.append(Site(atom[1], values[:3] @ to_fractional, occupancy))
    group = re.search(r"(?im)^[ \t]*spac[a-z]*\s+(\S.*)", text)
    return fill_cell(sites, cell, settings_of(group[1].strip() if group else ""))


def parse_vesta(text: str) -> Atoms:
    parts = re.split(r"(?m)^([A-Z]{5,})\b.*\n", text)
    if (phases := parts.count("CELLP")) != 1:
        raise InputError(f"a VESTA file needs one crystal, and this has {phases}")
    sections = {
        name: [line.split() for line in body.splitlines() if line.strip()]
        for name, body in zip(parts[1::2], parts[2::2], strict=True)
    }
    # An operation is a translation and then a matrix; a row of -1 ends the list.
    rows = np.array([_floats(row[:12]) for row in sections.get("SYMOP", [])[:-1]]).reshape(-1, 12)
    operations = np.dstack([rows[:, 3:].reshape(-1, 3, 3), rows[:, :3]])
    sites = [
        Site(row[1], _floats(row[4:7]), float(row[3]))
        for row in sections["STRUC"]
        if len(row) >= 7 and row[1][0].isalpha()
    ]
    cell = cell_from(_floats(sections["CELLP"][0][:6]))
    return fill_cell(sites, cell, [operations] if len(operations) else settings_of(""))


def parse_xsd(text: str) -> Atoms:
    system = ElementTree.fromstring(text).find(".//IdentityMapping")
    if system is None or (group := system.find("SpaceGroup")) is None:
        raise InputError("the Materials Studio document holds no periodic crystal")
    cell = np.array([_floats(group.attrib[f"{axis}Vector"].split(",")) for axis in "ABC"])
    operations = _floats(re.split("[,:]", group.get("Operators", "1,0,0,0,0,1,0,0,0,0,1,0")))
    sites = [
        Site(
            atom.attrib["Components"].split(",")[0],
            _floats(atom.get("XYZ", "0,0,0").split(",")),
            float(atom.get("Occupancy", 1)),
        )
        for atom in system.iter("Atom3d")
        if "Components" in atom.attrib
    ]
    return fill_cell(sites, cell, [operations.reshape(-1, 3, 4)])


def _floats(words: list[str]) -> np.ndarray:
    return np.array([float(Fraction(word) if "/" in word else word) for word in words])
