import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import Descriptors
from scipy.spatial.distance import pdist

from zeodiff.chemistry import osda_conformers
from zeodiff.chemistry.osda import osda_key
from zeodiff.chemistry.osda_descriptors import OSDA_COLUMNS, osda_blocks
from zeodiff.errors import InputError

TMA = "C[N+](C)(C)C"
TPA = "CCC[N+](CCC)(CCC)CCC"
TMADA = "C[N+](C)(C)C12CC3CC(CC(C3)C1)C2"
KRYPTOFIX = "C1COCCOCCN2CCOCCOCCN1CCOCCOCC2"
COBALTOCENIUM = "[Co+3].[cH-]1cccc1.[cH-]1cccc1"
BETAINE = "C[N+](C)(C)CC(=O)[O-]"
PORPHYRIN = (
    "CC[n+]1ccc(-c2c3nc(c(-c4cc[n+](CC)cc4)c4ccc([nH]4)c(-c4cc[n+](CC)cc4)c4nc("
    "c(-c5cc[n+](CC)cc5)c5ccc2[nH]5)C=C4)C=C3)cc1"
)
PUBLISHED_PORPHYRIN = (
    "C[N+]1=CC=C(C=C1)C2=C3C=CC(=C(C4=NC(=C(C5=CC=C(N5)C(=C6C=CC2=N6)C7=CC=[N+](C=C7)C)"
    "C8=CC=[N+](C=C8)C)C=C4)C9=CC=[N+](C=C9)C)N3"
)

SPELLINGS = [
    [TMA, f" {TMA}\n", f"{TMA}.[OH-].O.O.O.O.O", f"{TMA}.{TMA}.[O-]S(=O)(=O)[O-]"],
    [TPA, f"[Br-].{TPA}", f"{TPA}.Cc1ccc(cc1)S(=O)(=O)[O-]", "[13CH3]CC[N+:1](CCC)(CCC)CCC"],
    ["CCCC[n+]1ccn(C)c1", "CCCCn1cc[n+](C)c1", "CCCCN1C=C[N+](=C1)C.F[B-](F)(F)F"],
    ["Cc1n(C)cc[n+]1CCCC[n+]1ccn(C)c1C", "Cc1[n+](C)ccn1CCCC[n+]1ccn(C)c1C.[I-].[I-]"],
    ["CN(C)c1cc[n+](C)cc1", "C[N+](C)=C1C=CN(C)C=C1"],
    ["CCNCC", "CCNCC.Cl", "CC[NH2+]CC", "CC[NH2+]CC.[Cl-]", "[H]N(CC)CC"],
    ["CC1CCCC(C)[N+]1(C)C", "C[C@H]1CCC[C@@H](C)[N+]1(C)C"],
    ["Cc1cnc[nH]1", "Cc1c[nH]cn1"],
    [COBALTOCENIUM, f"{COBALTOCENIUM}.[OH-]", "C1=CC(C=C1)[Co+]C1C=CC=C1"],
    ["NCCN.NCCN.[Ni+2]", "[Ni+2].NCCN.[Cl-].NCCN.[Cl-]"],
    ["CCN.C1COCCN1", "N1CCOCC1.NCC"],
    [BETAINE, "C[N+](C)(C)CC(=O)O.[Cl-]", f"{BETAINE}.Cl", f"{BETAINE}.[Na+].[Cl-]"],
    ["C[n+]1ccn(CCCS(=O)(=O)[O-])c1", "Cn1cc[n+](CCCS(=O)(=O)O)c1.OS(=O)(=O)[O-]"],
    ["C[N+](C)(CC(=O)[O-])CCC(=O)O", "C[N+](C)(CC(=O)O)CCC(=O)[O-]"],
    ["CCN(CC)CC", "CCN(CC)CC.CC(=O)O", "CCN(CC)CC.CC(=O)[O-].[H+]", "CC[NH+](CC)CC.CC(=O)[O-]"],
    ["c1ccncc1.Cc1ccc(cc1)S(=O)(=O)O", "c1ccncc1.OCl(=O)(=O)=O", "c1cc[nH+]cc1.F[B-](F)(F)F"],
    ["NCC(=O)O", "NCC(=O)O.OC(=O)C(=O)O", "[NH3+]CC(=O)[O-]", "[NH3+]CC(=O)O.[O-]C(=O)C(=O)O"],
    ["C[N+](C)(C)CCO.[OH-].NCC(=O)O", "C[N+](C)(C)CCO.NCC(=O)[O-]"],
    ["Cn1ccnc1", "Cn1cc[nH+]c1", "C[n+]1cc[nH]c1.[Cl-]"],
    ["C1CCC2=NCCCN2CC1", "C1CCC2=[N+](CC1)CCCN2"],
    ["C[n+]1ccc(N)cc1"],
    ["CN(C)c1ccc(cc1)[C+](C)C", "C[N+](C)=C1C=CC(C=C1)=C(C)C"],
    ["Cc1[cH+]ccccc1", "C[c+]1cccccc1"],
    [f"{BETAINE}.CCN"],
    ["CC(=O)O.CCO"],
    [PORPHYRIN],
    [PUBLISHED_PORPHYRIN],
    # More forms than are tried.
    ["C" + "[n+]1ccn(c1)CC" * 10, "C" + "[n+]1ccn(c1)CCn1cc[n+](c1)CC" * 5],
]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ZEODIFF_CACHE", str(tmp_path))


def shape(smiles):
    return pd.Series(osda_blocks([osda_key(smiles)])["osda"][0], OSDA_COLUMNS["osda"])


@pytest.mark.parametrize("spellings", SPELLINGS, ids=lambda s: s[0])
def test_every_spelling_has_one_key(spellings):
    (key,) = set(map(osda_key, spellings))
    assert osda_key(key) == key
    for shuffled in Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(spellings[-1]), 10, 1):
        assert osda_key(shuffled) == key


def test_different_osdas_keep_different_keys():
    others = ["", "NCCN", "NCCN.[Ni+2]", "CCN"]
    everything = [spellings[0] for spellings in SPELLINGS] + others
    assert len(set(map(osda_key, everything))) == len(everything)


@pytest.mark.parametrize(
    "key",
    [
        TMADA,
        BETAINE,
        "C[n+]1ccc(N)cc1",
        "Cc1ccccc1C[n+]1ccn(C)c1",
        "CN(C)c1ccc2cc3ccc(=[N+](C)C)cc-3oc2c1",
        "CC(=O)O.N",
    ],
)
def test_keys_in_released_model_files_keep_their_spelling(key):
    assert osda_key(key) == key


@pytest.mark.parametrize(
    ("smiles", "charge"),
    [(PORPHYRIN, 4), (PUBLISHED_PORPHYRIN, 4), ("C[N+](C)=" + "CC=" * 40 + "CN(C)C", 1)],
    ids=["porphyrin", "published porphyrin", "long cyanine"],
)
def test_a_large_conjugated_cation_is_described(smiles, charge):
    described = shape(smiles)
    assert described.charge == charge
    assert described.mass_g_mol == pytest.approx(Descriptors.MolWt(Chem.MolFromSmiles(smiles)))


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("C1CC", "ring numbers"),
        ("CN(C)(C)C", r"\[N\+\]"),
        ("c1ccnc1", "aromatic"),
        ("CCN CC", "space"),
        ("CC*", "wildcard"),
        ("CCN\N{EN DASH}", "not a valid SMILES"),
        ("[Na+].[OH-]", "inorganic"),
        ("C" * 401, "limit is 400"),
        ("C1CC1" * 61, "61 rings"),
        ("[Cu+2]" + ".NCCN" * 20, "21 molecules"),
        ("c1cc2ccc1" + "c1ccc(cc1)" * 22 + "c1ccc2cc1", "loop of too many rings"),
        ("C" * 10**6, "limit is 4,000"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_smiles_gets_one_message(smiles, cause, capfd):
    with pytest.raises(InputError, match=cause):
        osda_key(smiles)
    assert capfd.readouterr().err == ""


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"CCCNOcn1().=", "[N+]", "[O-]", "[Cu]", "[H]"]), max_size=8))
def test_any_text_is_refused_or_described(tokens):
    try:
        key = osda_key("".join(tokens))
    except InputError:
        return
    assert all(np.isfinite(block).all() for block in osda_blocks([key]).values())


@pytest.mark.parametrize("smiles", [TMA, TPA, TMADA, KRYPTOFIX])
def test_size_matches_the_zeosyn_authors(smiles, real_data):
    ours = shape(smiles)
    theirs = pd.read_csv(real_data / "zeosyn/X_test_masked.csv")
    theirs = theirs[["OSDA volume", "OSDA molecular weight", "OSDA SASA"]]
    matching = theirs[(theirs["OSDA molecular weight"] - ours.mass_g_mol).abs() < 0.02]
    commonest = matching.value_counts().idxmax()
    assert ours[["volume_a3", "mass_g_mol", "sasa_a2"]].values == pytest.approx(commonest, rel=0.05)


def test_symmetric_molecules_have_their_shapes():
    tetrahedron, disc = shape(TMA), shape("c1ccccc1")
    assert tetrahedron[["npr1", "npr2", "sphericity"]].values == pytest.approx(1, abs=0.01)
    assert disc[["npr1", "npr2", "sphericity"]].values == pytest.approx([0.5, 0.5, 0], abs=0.01)


@pytest.mark.parametrize("key", [KRYPTOFIX, "C1" + "C" * 98 + "N1"], ids=["cage", "macrocycle"])
def test_a_drawing_is_flat_and_has_no_atom_on_another(key):
    positions = osda_conformers.flat_drawing(key).GetConformer().GetPositions()
    assert not positions[:, 2].any() and pdist(positions).min() > 0.1


def test_cobaltocenium_is_a_sandwich():
    sandwich = shape(COBALTOCENIUM)
    assert sandwich.charge == 1
    assert sandwich.mass_g_mol == pytest.approx(189.12, abs=0.01)
    assert sandwich.npr2 == pytest.approx(1, abs=0.02)  # a symmetric top


def test_a_mixture_has_the_shape_of_its_largest_molecule():
    assert shape(f"CCN.{TPA}").equals(shape(TPA))


def test_a_molecule_without_mmff_parameters_is_still_relaxed():
    assert shape("C[B-](C)(C)C").npr1 == pytest.approx(1, abs=0.01)


def test_rows_follow_the_keys_and_no_osda_is_zero():
    for name, block in osda_blocks([TMA, "", "CCN", TMA]).items():
        assert block.shape == (4, len(OSDA_COLUMNS[name]))
        assert (block[0] == block[3]).all() and (block[0] != block[2]).any()
        assert not block[1].any()
    assert osda_blocks([])["osda"].shape == (0, 14)


def test_parallel_serial_and_cached_rows_agree(tmp_path, monkeypatch):
    keys = [osda_key("C" * n + end) for n in range(1, 7) for end in ("N", "O", "NC", "OC")]
    parallel = osda_blocks(keys)["osda"]
    monkeypatch.setenv("ZEODIFF_CACHE", str(tmp_path / "fresh"))
    assert (parallel == [osda_blocks([key])["osda"][0] for key in keys]).all()
    monkeypatch.delattr(osda_conformers, "conformers")
    assert (parallel == osda_blocks(keys)["osda"]).all()
