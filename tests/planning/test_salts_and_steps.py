"""A weigh-out holds the salt that was given, in steps that can be followed, with its hazards."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zeodiff.cautions import Severity
from zeodiff.chemistry.reagents.volatility import boiling_point_c, expansion, vapour_pressure_bar
from zeodiff.errors import InputError
from zeodiff.planning.weigh_out import weigh

TPA = "CCC[N+](CCC)(CCC)CCC"
WITH_SODA = "1 SiO2 : 0.25 Na2O : 0.1 SDA : 40 H2O"
NICKEL = "[Ni+2].NCCN.NCCN.NCCN"


def osda_g_mol(weighed, per_t=0.1):
    (osda,) = (a for a in weighed.additions if "SDA" in a.supplies)
    return osda.grams / (per_t * weighed.t_atoms_mmol / 1000)


@pytest.mark.parametrize(
    ("spellings", "g_mol", "hydroxide"),
    [
        (["TPABr", f"{TPA}.Br", f"[Br-].{TPA}.[Br-]", f"{TPA}.[H+].[Br-]"], 266.26, 0),
        (["TPA tosylate", "TPAOTs", f"{TPA}.Cc1ccc(cc1)S([O-])(=O)=O"], 357.55, 0),
        (["CCNCC.Cl", "CC[NH2+]CC.[Cl-]", "diethylamine hydrochloride", "DEA·HCl"], 109.60, -1),
        (["NCCN.Cl.Cl", "ethylenediamine dihydrochloride", "[NH3+]CC[NH3+].[Cl-]"], 133.02, -2),
        (["TBA hydrogen sulfate", "TBAHSO4"], 339.53, -1),
        (["TMA sulfate", "C[N+](C)(C)C.C[N+](C)(C)C.[O-]S([O-])(=O)=O"], 244.35 / 2, 0),
        (["CC[N+](CC)(CC)CC.[Cl-].O"], 183.72, 0),
        (["C[N+](C)(C)C.[OH-].O.O.O.O.O"], 181.23, 1),
        (["C1CNCCN1.O.O.O.O.O.O"], 194.23, 0),
        (["CCN(CC)CC.CC(=O)O", "CC[NH+](CC)CC.CC(=O)[O-]"], 161.24, -1),
        (["C[N+](C)(C)CC(=O)O.[Cl-]", "C[N+](C)(C)CC(=O)[O-].Cl"], 153.61, -1),
        (["C[N+](C)(C)CCCCCC[N+](C)(C)C.[Br-]", "hexamethonium dibromide"], 362.19, 0),
        (["CCN(CC)CC.F.F.F", "Et3N·3HF"], 161.21, -3),
        (["[Cu+2].NCCN.NCCN.[Cl-].[Cl-]", "Cl[Cu]Cl.NCCN.NCCN"], 254.65, 0),
    ],
)
def test_a_salt_has_the_catalogues_mass_and_its_own_base(spellings, g_mol, hydroxide):
    for osda in spellings:
        weighed = weigh(WITH_SODA, osda)
        assert osda_g_mol(weighed) == pytest.approx(g_mol, rel=2e-4), osda
        assert weighed.net_oh_per_t == pytest.approx(0.5 + 0.1 * hydroxide), osda


def test_a_salt_keeps_its_anion_in_a_formula_on_a_shelf_and_beside_another_choice(tmp_path):
    in_formula = weigh("1 SiO2 : 0.1 TPANO3 : 0.1 Et3N·HCl : 0.2 Na2O : 40 H2O")
    assert {"TPANO3", "Et3N·HCl"} <= {a.composition for a in in_formula.additions}
    beside = weigh(WITH_SODA, "TPABr", reagents=["TPAOH=20%"])
    assert osda_g_mol(beside) == pytest.approx(266.26, rel=1e-3)
    shelf = tmp_path / "shelf.csv"
    shelf.write_text("name,formula,organic,wt_percent\na,SiO2,,100\nb,NaOH,,100\nc,,CCNCC.Cl,100\n")
    assert osda_g_mol(weigh(WITH_SODA, "DEA", shelf=shelf)) == pytest.approx(109.6, rel=1e-3)


@pytest.mark.parametrize(("oxide", "acetate"), [("", 0), (" : 0.1 NiO", 0), (" : 0.15 NiO", 0.05)])
def test_a_complex_brings_its_metal_once(oxide, acetate):
    weighed = weigh(WITH_SODA + oxide, NICKEL)
    grams = sum(a.grams for a in weighed.additions if "acetate" in a.reagent)
    assert grams / 248.84 == pytest.approx(acetate * weighed.t_atoms_mmol / 1000, rel=1e-3)
    assert any("Nickel" in hazard for hazard in weighed.hazards)
    (step,) = (a for a in weighed.additions if "SDA" in a.supplies)
    sulfate_g, ligand_g = map(float, re.findall(r"([\d.]+) g of", step.how))
    mol = 0.1 * weighed.t_atoms_mmol / 1000
    assert (sulfate_g, ligand_g) == pytest.approx((154.75 * mol, 3 * 60.10 * mol), abs=1e-3)


@pytest.mark.parametrize(
    "formula",
    [
        "1 SiO2 : 0.02 TiO2 : 0.3 TPAOH : 30 H2O",
        "1 SiO2 : 0.02 TiO2 : 0.55 TEAOH : 0.55 HF : 7 H2O",
        "1 SiO2 : 0.02 TiO2 : 0.1 TPABr : 0.6 NH4F : 30 H2O",
        "1 SiO2 : 0.03 TiO2 : 0.67 B2O3 : 1.4 piperidine : 19 H2O",
        "1 SiO2 : 0.0001 TiO2 : 0.3 TPAOH : 30 H2O",
        "1 SiO2 : 0.005 Nb2O5 : 0.3 TPAOH : 30 H2O",
    ],
)
def test_an_alkoxide_that_water_spoils_meets_the_silica_before_any_water(formula):
    silica, alkoxide, *rest = weigh(formula).additions
    assert silica.supplies == "Si"
    assert alkoxide.supplies in ("Ti", "Nb")
    assert "a little at a time" in next(a for a in rest if "H2O" in a.supplies).how


def test_with_no_dry_silica_the_alkoxides_own_step_says_how():
    weighed = weigh("1 Al2O3 : 1 P2O5 : 0.05 TiO2 : 1 Et3N : 40 H2O")
    assert "a little at a time" in next(a for a in weighed.additions if a.supplies == "Ti").how


@settings(max_examples=30)
@given(st.floats(-5, -1.5), st.sampled_from(["Al2O3", "B2O3", "Fe2O3", "TiO2", "K2O", "HF"]))
def test_no_step_is_too_small_to_weigh(power, trace):
    weighed = weigh(f"1 SiO2 : {10**power:.7f} {trace} : 0.3 TPAOH : 30 H2O", batch_g=10)
    grams = weighed.table()["grams"]
    assert grams.abs().min() >= 0.01
    assert grams.sum() == pytest.approx(10, abs=0.025)


def test_a_stock_as_printed_gives_the_amount():
    weighed = weigh("1 SiO2 : 0.0001 B2O3 : 0.3 TPAOH : 30 H2O")
    (stock,) = (a for a in weighed.additions if "boric" in a.reagent)
    acid_g, water_g = map(float, re.findall(r"([\d.]+) g of", stock.how))
    moles = stock.grams * acid_g / (acid_g + water_g) / 61.83
    assert moles == pytest.approx(0.0002 * weighed.t_atoms_mmol / 1000, rel=1e-3)
    with pytest.raises(InputError, match="make more"):
        weigh("1 SiO2 : 0.0001 B2O3 : 0.3 TPAOH : 30 H2O", batch_g=0.001)


@pytest.mark.parametrize(
    ("smiles", "boils_c", "bar_at_200_c"),
    [("O", 100, 15.5), ("CO", 65, 40), ("CCO", 78, 30), ("c1ccncc1", 115, 6.4)],
)
def test_volatility_is_near_the_handbooks(smiles, boils_c, bar_at_200_c):
    assert boiling_point_c(smiles) == pytest.approx(boils_c, abs=5)
    assert vapour_pressure_bar(smiles, 200) == pytest.approx(bar_at_200_c, rel=0.1)


def test_expansion_errs_on_the_safe_side():
    assert 0.997 / 0.865 < expansion("O", 200) < 1.3
    assert 0.787 / 0.553 < expansion("CO", 200) < 1.6


@pytest.mark.parametrize("solvent", ["methanol", "ethanol", "CC(C)=O", "C1CCOC1"])
def test_a_hot_volatile_solvent_is_a_danger_of_pressure_and_fire(solvent):
    formula = "1 SiO2 : 0.2 Na2O : 20 solvent : 15 H2O"
    cautions = weigh(formula, solvent=solvent, temperature=200).cautions
    assert "fire" in " ".join(c.text for c in cautions if c.severity == Severity.DANGER)
    assert any(re.search(r"pressure may reach about [3-6]\d bar", c.text) for c in cautions)
    assert "pressure" in " ".join(weigh(formula, solvent=solvent).hazards)
    assert "bar" not in " ".join(weigh(formula, solvent=solvent, temperature=40).hazards)


def test_a_liner_is_left_room_for_hot_solvent_and_glycol_needs_none():
    formula = "1 SiO2 : 0.2 Na2O : 20 solvent : 2 H2O"
    assert weigh(formula, solvent="methanol", temperature=230).volume_ml < 0.45 * 23
    glycol = weigh(formula, solvent="ethylene glycol", temperature=180)
    assert (glycol.volume_ml, glycol.hazards) == (pytest.approx(0.6 * 23), ())


@pytest.mark.parametrize(
    ("osda", "words"),
    [
        ("HMI", "toxic.*flammable"),
        ("pyridine", "harmful.*flammable"),
        ("CC1CCCNC1C", "toxic.*flammable"),
        ("Cc1cccnc1C", "harmful.*flammable"),
        ("DMAP", "can kill"),
        ("TMACl", "can kill"),
        ("TPA perchlorate", "explode"),
        ("BMIM BF4", "HF"),
        ("TPABr", "^$"),
    ],
)
def test_hazards_follow_from_structure(osda, words):
    assert re.search(words, " ".join(weigh(WITH_SODA, osda).hazards))


def test_a_shelf_needs_no_hazard_column_and_one_from_0_2_0_says_nothing_twice(tmp_path):
    text = "Nickel salts are carcinogens and sensitisers."
    for own, expected in (("", [text]), (text, [text]), ("Old lot.", [text, "Old lot."])):
        (tmp_path / "shelf.csv").write_text(
            "name,formula,organic,wt_percent,first_for,hazard\n"
            f"a,SiO2,,100,,\nb,NaOH,,98,,\nc,NiCl2,,100,,{own}\n"
        )
        weighed = weigh("1 SiO2 : 0.02 NiO : 0.2 Na2O : 30 H2O", shelf=tmp_path / "shelf.csv")
        assert list(weighed.hazards) == expected


def test_a_notebook_shows_a_weigh_out_with_its_text_escaped(tmp_path):
    shelf = tmp_path / "shelf.csv"
    shelf.write_text("name,formula,wt_percent,hazard\n<script>,SiO2,100,<img>\nb,NaOH,98,\n")
    shown = weigh("1 SiO2 : 0.2 Na2O : 30 H2O", shelf=shelf)._repr_html_()
    assert "&lt;script&gt;" in shown and "Hazard: &lt;img&gt;" in shown
    assert not re.search("<script|<img", shown)
