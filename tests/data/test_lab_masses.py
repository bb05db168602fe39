"""Notebooks in grams."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from zeodiff.chemistry.gel import COMPONENTS, per_t_atom
from zeodiff.chemistry.names import resolve_osda
from zeodiff.cli.main import build_app
from zeodiff.data.syntheses import read_syntheses
from zeodiff.errors import InputError
from zeodiff.literature.practice import practice_of
from zeodiff.planning.weigh_out import Bench, CannotWeigh, weigh_out

HEADER, START = "product,osda,temperature_C,time_h,", "ZSM-5,TPAOH,170,48,"
# 10.4 g of 98% TEOS, 0.2 g of 98% NaOH, 2.03 g of 40% TPAOH and 27 g of water, worked by hand.
SI, NA, TPA = 10.4 * 0.98 / 208.33, 0.2 * 0.98 / 40.0, 2.03 * 0.4 / 203.37
WATER = (27 + 2.03 * 0.6 + 0.2 * 0.02) / 18.015 + NA / 2 - 2 * SI
GEL = {"Si": 1, "Na": NA / SI, "SDA": TPA / SI, "OH": (NA + TPA) / SI, "H2O": WATER / SI}


@pytest.fixture
def read(tmp_path):
    def read_lines(header, *rows):
        lines = [HEADER + header, *(START + row for row in rows)]
        (tmp_path / "lab.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_syntheses(tmp_path / "lab.csv").table

    return read_lines


def assert_is_the_gel(table):
    held = {name: table[name].item() for name in COMPONENTS if table[name].item()}
    assert held == pytest.approx(GEL, rel=2e-3)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("TEOS (g),NaOH (g),SDA (g),H2O (g)", "10.4,0.2,2.03,27"),
        ("TEOS,NaOH,SDA,H2O,unit", "10.4,0.2,2.03,27,g"),
        ("TEOS,NaOH,TPAOH,DI water", "10.4 g,200 mg,2.03g,27.05 mL"),
        ("m(TEOS)/g,Sodium Hydroxide [mg],TPAOH 20 wt% (g),water_g", "10.4,200,4.06,24.97"),
        ("Si source,Si source (g),NaOH (g),OSDA (g),H2O (g)", "TEOS,10.4,0.2,2.03,27"),
        ("TEOS (mL),NaOH (g),TPAOH (g),H2O (g),yield (g),liner (mL)", "11.15,0.2,2.03,27,2,45"),
        ("TEOS (g),NaOH (g),TPAOH (g),H2O (g),evaporated (g)", "10.4,0.2,2.03,30,12.015"),
        ("TEOS (g),NaOH (g),TPAOH (g),H2O (g),Na/Si,HF (g)", "10.4,0.2,2.03,27,0.1,"),
        ("TEOS (g),NaOH (g),TPAOH (mmol),H2O (g)", "10.4,0.2,3.993,28.218"),
        ('g TEOS,NaOH pellets (g),"TPAOH (g, 20%)",MilliQ (g)', "10.4,0.2,4.06,24.97"),
        ('TEOS (g),mg of NaOH,"SDA (20 wt%, g)",H2O dist. (g)', "10.4,200,4.06,24.97"),
        ("TEOS (g),NaOH (g),TPAOH (g),SDA conc. (wt%),H2O (g)", "10.4,0.2,2.03,40,27"),
        ("TEOS (g),NaOH (g),TPAOH (g),conc.,H2O (g),yield (%)", "10.4,0.2,2.03,0.4,27,85"),
        ("TEOS (g),NaOH (g),TPAOH (g),H2O (g),H2O wt%,NaOH conc note", "10.4,0.2,2.03,27,71,50"),
    ],
)
def test_masses_are_converted_with_their_assays_and_water(read, header, row):
    assert_is_the_gel(read(header, row))


def test_grams_that_only_a_number_format_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append((HEADER + "TEOS,NaOH,SDA,H2O").split(","))
    book.active.append(["ZSM-5", "TPAOH", 170, 48, 10.4, 0.2, 2.03, 27])
    for cell in book.active[2][4:]:
        cell.number_format = '0.00" g"'
    book.save(tmp_path / "lab.xlsx")
    assert_is_the_gel(read_syntheses(tmp_path / "lab.xlsx").table)


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("TEOS,NaOH,SDA,H2O", "10.4,0.2,2.03,27", "TEOS: amounts of reagents need a unit"),
        ("SiO2,NaOH,SDA,H2O", "3,0.2,2.03,27", "NaOH: amounts of reagents need a unit"),
        ("SiO2,TPAOH,H2O", "3,2.03,27", "TPAOH: amounts of reagents need a unit"),
        ("TEOS,Si/Al,SDA,H2O", "10.4,40,2.03,27", "need a unit"),
        ("TEOS (g),NaOH,SDA (g),H2O (g)", "10.4,0.2,2.03,27", "NaOH: amounts of reagents"),
        ("TEOS (g),Catapal B,H2O (g)", "10.4,0.2,27", "Catapal B: give its unit"),
        ("TEOS (g),TPAOH (g),water amount", "10.4,9,27", "water amount: give its unit"),
        ("TEOS (g),TPAOH 25%,H2O (g)", "10.4,9,27", "TPAOH 25%: give its unit"),
        ("TEOS (g),SDA 25%,H2O (g)", "10.4,9,27", "SDA 25%: give its unit"),
        ("TEOS (g),TPAOH / gr,H2O (g)", "10.4,9,27", "TPAOH / gr: give its unit"),
        ("TEOS (g),HF (drops),H2O (g)", "10.4,9,27", r"such as HF \(g\)"),
        ("TEOS (g),NaOH (g),H2O (g)", "10.4,same,27", "'same' is not a number"),
        ("TEOS (g),KOH (g),H2O (g)", "10.4,?,27", r"unknown \(KOH"),
        ("TEOS (g),TPAOH (g),H2O (g),SDA conc. (wt%)", "10.4,2,27,20", "40% TPAOH, but .* 20"),
        ("TEOS (g),SDA (g),H2O (g),TPAOH wt%", "10.4,2,27,20", "40% TPAOH, but .* 20"),
        ("TEOS (g),SDA (g),conc.,H2O (g)", "10.4,2,20%,27", "40% TPAOH, but .* 20"),
        ("TEOS (g),NaOH (g),H2O (g),NaOH conc (M)", "10.4,2,27,4", "98% NaOH, but .* 4"),
        ("TEOS (g),metakaolin (g),H2O (g)", "10.4,1,27", "does not define 'metakaolin'"),
        ("TEOS (g),NaNO3 (g),H2O (g)", "10.4,1,27", "does not define 'NaNO3'"),
        ("Ludox (g),H2O (g)", "7,27", "AS-40.* or .*HS-40"),
        ("SiO2 (g),H2O (g)", "7,27", "which bottle"),
        ("TEOS (g),TMAOH (g),H2O (g)", "10.4,2,27", "which bottle"),
        ("TEOS (g),TPA (g),H2O (g)", "10.4,2,27", "depends on its anion"),
        ("Aerosil (mL),H2O (g)", "7,27", "no density"),
        ("TEOS (g),H2O (g)", "10.4,-27", "cannot be -27"),
        ("TEOS (g),H2O (g),water evaporated (g)", "10.4,5,9", "more evaporated than there was"),
    ],
)
def test_a_mass_in_doubt_is_refused_with_its_cause(read, header, row, cause):
    with pytest.raises(InputError, match=cause):
        read(header, row)


def test_rows_in_different_units_are_refused(read):
    with pytest.raises(InputError, match="rows are in g and mol"):
        read("SiO2,SDA,H2O,unit", "1,0.2,30,mol", "3,2,27,g")
    with pytest.raises(InputError, match="row 3, column TEOS: the other cells have a unit"):
        read("TEOS,SDA (g),H2O (g)", "10 g,2,27", "1,2,27")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("SiO2,NaOH,SDA,H2O", "1,0.1,0.2,29.95"),
        ("SiO2,Al2O3,NaOH,SDA,H2O,TEOS (g)", "30,,3,6,898.5,10.4"),
        ("TEOS,NaOH,SDA,H2O,units", "10,1,2,299.5,mmol"),
        ("TEOS (molar),NaOH (eq),SDA,H2O", "10,1,2,299.5"),
    ],
)
def test_a_gel_that_is_plainly_molar_stays_so(read, header, row):
    assert read(header, row)[["Na", "SDA", "H2O"]].values[0] == pytest.approx([0.1, 0.2, 30])


def test_lab_read_shows_the_gel_that_a_labs_own_shelf_gives(tmp_path, capsys):
    (tmp_path / "shelf.csv").write_text(
        "name,formula,wt_percent,density_g_ml\nour sol,SiO2,30,1.2\n"
    )
    (tmp_path / "lab.csv").write_text(f"{HEADER}our sol (mL),water (g)\ngel,none,90,8,16.69,4")
    arguments = ["lab-read", str(tmp_path / "lab.csv"), "--shelf", str(tmp_path / "shelf.csv")]
    build_app()(arguments, standalone_mode=False)
    shown = capsys.readouterr().out
    assert "our sol (mL) as 30% SiO2" in shown
    assert "row 2: amorphous, 90 °C, 8 h, 1 SiO2 : 10 H2O" in shown


def amounts(names, low, high):
    return st.dictionaries(st.sampled_from(names.split()), st.floats(low, high), max_size=2)


@settings(max_examples=40, phases=[Phase.generate])
@given(
    st.sampled_from(
        [{"Si": 1}, {"Si": 1, "Ge": 0.3}, {"Al": 1, "P": 1}, {"Al": 1, "P": 1, "Si": 0.3}]
    ),
    amounts("Al B Ti Ga Sn Zn Fe Co", 0.001, 0.2),
    amounts("Na K Li Cs Ca F acid solvent SDA2", 0.02, 0.8),
    st.floats(3, 80),
    st.sampled_from(["", "TPAOH", "TPABr", "TMAOH", "TMAda", "HMI", "Et3N", "CC[N+]1(C)CCCCC1"]),
    st.sampled_from(["ethanol", "ethylene glycol"]),
    st.floats(5, 200),
    st.sampled_from([(None, ""), ("AEI", "DMDMP"), ("BEA", "none"), ("CHA", "none")]),
)
def test_any_weigh_out_reads_back_as_its_gel(
    base, metals, others, water, osda, solvent, batch_g, papers
):
    bench = Bench(batch_g=batch_g).following(practice_of(papers[0], resolve_osda(papers[1])))
    moles = metals | base | others | {"H2O": water, "SDA": 0.3 * bool(osda)}
    moles["SDA2"] = moles.get("SDA2", 0) * bool(osda)
    gel = per_t_atom(pd.DataFrame([moles])).iloc[0]
    try:
        steps = weigh_out(gel, bench, osda, "morpholine", "", solvent, "HCl").table()
    except CannotWeigh:
        assume(False)
    row = {"product": "CHA", "osda": osda, "temperature_C": 160, "time_h": 48}
    for step in steps.itertuples():
        # A chemist notes the strength of an OSDA's solution, which no shelf need list.
        is_solution = "SDA" in step.supplies.split(", ") and "%" in step.composition
        strength = step.composition.split()[0] if is_solution else ""
        heading = f"{step.reagent} {strength} (g)"
        row[heading] = row.get(heading, 0) + step.grams
    found = read_syntheses(pd.DataFrame([row])).table.iloc[0]
    compared = [name for name in COMPONENTS if name != "OH"]
    assert dict(found[compared]) == pytest.approx(dict(gel[compared]), rel=0.005)
    assert found["is_seeded"] == ("seeds" in set(steps["supplies"]))
    assert found["osda"] == resolve_osda(osda) and not np.isnan(found["OH"])


def test_a_notebook_in_its_own_words():
    masses = {"TEOS (g)": 10.4, "NaOH (g)": 0.2, "TPAOH (g)": 2.03, "H2O (g)": 27}
    notebook = pd.DataFrame(
        {"Sample #": ["A1", "A2"], "XRD": ["MFI w/ quartz", "autoclave leaked"], "SDA": "TPAOH"}
        | {"Oven temp. / °C": 170, "Time (d)": 2, **masses}
    )
    found = read_syntheses(notebook.set_index("Sample #"))
    assert_is_the_gel(found.table[:1])
    assert found.table.iloc[0][["id", "framework", "temperature_C"]].tolist() == ["A1", "MFI", 170]
    assert [*found.table["outcome"], *found.left_out["outcome"]] == ["framework", "unclear"]
