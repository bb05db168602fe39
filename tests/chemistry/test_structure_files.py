import contextlib
import gzip
import pickle

import ase.db
import ase.io
import gemmi
import numpy as np
import pytest
from ase import Atoms
from hypothesis import given
from hypothesis import strategies as st

from tests.structures import SITES, framework_atoms
from zeodiff.chemistry.geometry.amd import average_minimum_distances
from zeodiff.chemistry.structure import files as structure_files
from zeodiff.chemistry.structure.bare import bare_framework
from zeodiff.chemistry.structure.cif import CELL_TAGS, parse_cif_block
from zeodiff.chemistry.structure.files import iter_structures, read_framework, read_structure
from zeodiff.chemistry.structure.native import parse_gulp
from zeodiff.chemistry.structure.sites import element_of, matrices_of
from zeodiff.errors import InputError

R_3M = gemmi.SpaceGroup("R -3 m").operations()
OPERATIONS = "loop_\n_symmetry_equiv_pos_as_xyz\n" + "".join(f"'{o.triplet()}'\n" for o in R_3M)
CHA_CELL = " ".join(map(str, SITES["CHA"][2]))


def site_rows(row, name="CHA", t_label="Si"):
    *_, silicon, oxygen = SITES[name]
    sites = [(t_label, place) for place in silicon] + [("O", place) for place in oxygen]
    return "".join(
        row.format(element=element, n=n, x=x, y=y, z=z) + "\n"
        for n, (element, (x, y, z)) in enumerate(sites, 1)
    )


def cif(name="CHA", symmetry=OPERATIONS, t_label="Si", row="{element}{n} {x} {y} {z} 1", more=""):
    cell = zip(CELL_TAGS, SITES[name][2], strict=True)
    return (
        f"data_{name}\n{symmetry}\n"
        + "".join(f"_cell_{tag} {value}(2)\n" for tag, value in cell)
        + "loop_\n"
        + "".join(f"_atom_site_{tag}\n" for tag in ("label", "fract_x", "fract_y", "fract_z"))
        + "_atom_site_occupancy\n"
        + site_rows(row, name, t_label)
        + more
    )


def named(group):
    return f"_symmetry_space_group_name_H-M '{group}'"


def gulp_cif():
    atoms = framework_atoms("CHA")
    places = zip(atoms.symbols, atoms.get_scaled_positions(), strict=True)
    empty = "_symmetry_Int_Tables_number 1\nloop_\n_symmetry_equiv_pos_site_id\n"
    symmetry = f"{named('(unknown)   ')}\n{empty}_symmetry_equiv_pos_as_xyz"
    rows = "".join(f"{symbol} {x} {y} {z} 1.0\n" for symbol, (x, y, z) in places)
    return cif(symmetry=symmetry, row="", more=rows + "end\n")


def numbers(values, separator=" "):
    return separator.join(f"{value:.8g}" for value in np.ravel(values))


GULP = (
    f"opti conp\ntitle\ncell of 6 rings\nend\ncell\n{CHA_CELL}\nfractional 9 # cores and shells\n"
    + site_rows("{element} core {x} {y} {z} 0.86 1.0 0.0 1 1 0")
    + "O shel 0.9 0.1 0.2 -2.86\nspace\nR -3 M\nspecies 1\nSi core 4.0\n"
)
VESTA = (
    "#VESTA_FORMAT_VERSION 3.5.4\n\nCRYSTAL\n\nTITLE\nCHABAZITE\n\nGROUP\n166 1 R -3 m\nSYMOP\n"
    + "".join(f" {numbers(m[:, 3])} {numbers(m[:, :3])} 1\n" for m in matrices_of(R_3M))
    + f" -1.0 -1.0 -1.0 0 0 0 0 0 0 0 0 0\nTRANM 0\n 0 0 0\nCELLP\n {CHA_CELL}\n 0 0 0\nSTRUC\n"
    + site_rows(" {n} {element} {element}{n} 1.0000 {x} {y} {z} 36i 1\n   0.0 0.0 0.0 0.00")
    + "  0 0 0 0 0 0 0\nTHERI 1\n"
)
XSD = (
    '<?xml version="1.0" encoding="latin1"?>\n<XSD><AtomisticTreeRoot><IdentityMapping>'
    + site_rows('<Atom3d ID="{n}" XYZ="{x},{y},{z}" Components="{element}"/>')
    + '<Atom3d ID="99" ImageOf="1"/><SpaceGroup '
    + " ".join(
        f'{axis}Vector="{numbers(vector, ",")}"'
        for axis, vector in zip("ABC", framework_atoms("CHA").cell, strict=True)
    )
    + f' Operators="{":".join(numbers(m, ",") for m in matrices_of(R_3M))}"/>'
    + "</IdentityMapping></AtomisticTreeRoot></XSD>"
)
GUESTS = "Ca1 0 0 0.2 0.5\nWat1 0.2 0.4 0.48 0.6\nOW2 0 0 0.4 ?\nH1 ? ? ? 1\nQ1 0.1 0.1 0.1 1\n"
FILES_OF_CHA = {
    "plain.cif": cif(),
    "t_labels.cif": cif(t_label="T"),
    "capitals.CIF": cif(t_label="SI"),
    "three_decimals.cif": cif(row="{element}{n} {x:.3f} {y:.3f} {z:.3f} 1"),
    "shared_site.cif": cif(row="{element}{n} {x} {y} {z} 0.7", more="Al1 0.9997 0.2264 0.1051 0.3"),
    "hydrated.cif": "data_global\n_journal_year 1982\n" + cif(more=GUESTS),
    "windows.cif": "\ufeff" + cif().replace("\n", "\r\n"),
    "dotted_tags.cif": cif().replace("_cell_", "_cell.").replace("_atom_site_", "_atom_site."),
    "name_only.cif": cif(symmetry=named("R -3 m :H")),
    "full_name.cif": cif(symmetry=named("R -3 2/m")),
    "number_only.cif": cif(symmetry="_space_group_IT_number 166"),
    "hall.cif": cif(symmetry="_space_group_name_Hall '-R 3 2\"'"),
    "materials_studio.cif": cif().replace("data_CHA", "data_3D Atomistic (2)"),
    "gulp.cif": gulp_cif(),
    "input.gin": GULP,
    "restart.res": GULP.replace("R -3 M", "166"),
    "project.vesta": VESTA,
    "document.xsd": XSD,
}


def assert_is(framework, name):
    expected = framework_atoms(name)
    assert framework.get_chemical_formula() == expected.get_chemical_formula()
    distances = [average_minimum_distances(atoms, 20) for atoms in (framework, expected)]
    np.testing.assert_allclose(*distances, atol=0.01)


@pytest.mark.parametrize("name", FILES_OF_CHA)
def test_every_dialect_gives_the_same_framework(name, tmp_path):
    (tmp_path / name).write_bytes(FILES_OF_CHA[name].encode())
    assert_is(read_framework(tmp_path / name), "CHA")


@pytest.mark.parametrize(
    "name", ["a.extxyz", "a.xyz", "POSCAR", "a.cif", "a.db", "a.traj", "a.car"]
)
def test_what_ase_writes_is_read(name, tmp_path):
    ase.io.write(tmp_path / name, framework_atoms("CHA"))
    assert_is(read_framework(tmp_path / name), "CHA")


@pytest.mark.parametrize("group", ["F d 3 m", "Fd-3m", "F d -3 m Z", "F 41/d -3 2/m", "FD-3M"])
def test_an_unstated_origin_is_the_one_that_makes_a_framework(group):
    assert_is(bare_framework(parse_cif_block(cif("FAU", named(group)))), "FAU")


def test_a_compressed_file_in_another_encoding_is_read(tmp_path):
    (tmp_path / "a.cif.gz").write_bytes(gzip.compress(("# 13.7 Å\n" + cif()).encode("latin-1")))
    (entry,) = iter_structures([tmp_path])
    assert entry.id == "a"
    assert_is(entry.read(), "CHA")


@pytest.mark.parametrize(
    ("label", "number"),
    [("Si4+", 14), ("AL2", 13), ("T12", 14), ("Ti1", 22), ("Wat3", 8), ("O-H1", 8), ("Q2", 0)],
)
def test_site_labels(label, number):
    assert element_of(label) == number


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no CIF data block"),
        (cif()[:-12], "damaged or cut short"),
        (cif().replace("_cell_length_b", "_other"), "_cell_length_b is missing"),
        (cif().replace("0.2264", "0,2264"), "fract_y of Si1 is '0,2264'"),
        (cif().replace("120(2)", "90"), "do not fit its space group"),
        (cif().replace("120(2)", "200"), "no cell has"),
        (cif(symmetry=named("Q 9")), "unknown space group 'Q 9'"),
        (cif(symmetry=""), "not a tetrahedral framework"),
        (cif() + cif(), "several structures"),
        (cif(more="".join(f"O 0.{n}1 0.3 0.{n}7 1\n" for n in range(2000))), "the limit is"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_cif_is_refused_with_its_name_and_cause(text, cause, tmp_path):
    (tmp_path / "bad.cif").write_text(text)
    with pytest.raises(InputError, match=f"bad.cif.*{cause}"):
        read_framework(tmp_path / "bad.cif")


def test_one_bad_structure_or_file_fails_alone(tmp_path):
    frames = [framework_atoms("SOD") for _ in range(4)]
    for frame, name in zip(frames, ["007", "short", "two words"], strict=False):
        frame.info["id"] = name
    ase.io.write(tmp_path / "many.extxyz", frames)
    lines = (tmp_path / "many.extxyz").read_text().splitlines(keepends=True)
    (tmp_path / "many.extxyz").write_text("".join(lines[:50] + lines[51:]))
    (tmp_path / "broken.db").write_text("not a database")
    (tmp_path / "one.cif").write_text(cif())
    (tmp_path / "notes.txt").write_text("not a structure")

    sizes = {}
    for entry in iter_structures([tmp_path]):
        sizes[entry.id] = None
        with contextlib.suppress(InputError):
            sizes[entry.id] = len(pickle.loads(pickle.dumps(entry)).read())
    expected = {"broken": None, "007": 36, "short": None, "two words": 36, "many:4": 36, "one": 108}
    assert sizes == expected


def test_a_database_is_read_in_pages_with_its_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(structure_files, "DATABASE_PAGE_ROWS", 2)
    database = ase.db.connect(tmp_path / "set.db")
    for keys in [{"name": "first"}, {}, {}, {}, {"energy_kj_mol_si": -1.5}]:
        database.write(Atoms("Si"), **keys)
    del database[2]
    entries = list(iter_structures([tmp_path / "set.db"]))
    assert [entry.id for entry in entries] == ["first", "3", "4", "5"]
    assert entries[-1].read().info == {"energy_kj_mol_si": -1.5}


def test_a_missing_path_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        iter_structures([tmp_path / "absent.cif"])
    with pytest.raises(InputError, match="no structure files"):
        read_structure(tmp_path)


@given(st.sampled_from(["plain.cif", "input.gin", "project.vesta", "document.xsd"]), st.data())
def test_a_mangled_file_is_read_or_refused_but_never_crashes(tmp_path_factory, name, data):
    text = FILES_OF_CHA[name]
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 40))
    patch = data.draw(st.text("0123456789.-e '\n?_;", max_size=4))
    path = tmp_path_factory.mktemp("mangled") / name
    path.write_text(text[:start] + patch + text[end:])
    with contextlib.suppress(InputError):
        assert set(read_framework(path).symbols) == {"Si", "O"}


@given(st.lists(st.integers(-3, 3), min_size=3, max_size=3), st.integers(4, 9))
def test_a_site_may_lie_in_any_cell_and_be_given_to_any_precision(shift, decimals):
    atoms = framework_atoms("ABW")
    places = (atoms.get_scaled_positions() + shift).round(decimals)
    rows = "".join(f"{s} {numbers(p)}\n" for s, p in zip(atoms.symbols, places, strict=True))
    assert_is(parse_gulp(f"single\nvectors\n{numbers(atoms.cell)}\nfrac\n{rows}"), "ABW")
