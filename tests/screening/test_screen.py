"""Pores, filters, keys, ids, shards and the set's own hull, as a screener uses them."""

import gzip
import json
import shutil

import ase.db
import ase.io
import numpy as np
import pandas as pd
import pytest
from ase.build import bulk
from scipy.optimize import linprog

from tests.structures import disguised, framework_atoms
from zeodiff import Filters, describe, describe_structures, find_target, rank, select
from zeodiff.chemistry.framework import load_framework
from zeodiff.cli.main import main
from zeodiff.errors import InputError
from zeodiff.reports.screening.ranking import (
    merge_shards,
    viewer_path,
    write_ranking,
    write_selection,
    write_shard,
)
from zeodiff.screening import batch, stored
from zeodiff.screening.batch import entries_of
from zeodiff.screening.candidates import COLUMNS, OWN_HULL, ranking_table
from zeodiff.screening.stored import entries_of_rows, read_ranking

CODES = ["SOD", "TON", "FER", "CHA", "ABW", "CAN"]
NEAREST = ["nearest_1", "nearest_2", "nearest_3"]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


@pytest.fixture(scope="module")
def candidates(tmp_path_factory):
    frames = [load_framework(code).atoms for code in CODES]
    frames += [framework_atoms("quartz"), bulk("NaCl", "rocksalt", 5.6)]
    for number, atoms in enumerate(frames):
        atoms.info = {"pcod_id": 8000001 + number, "batch": f"00{number}", "Score": -number / 2}
    frames[1].info["note"] = '=cmd "two words"'
    ase.io.write(path := tmp_path_factory.mktemp("screen") / "set.extxyz", frames)
    return path


@pytest.fixture(scope="module")
def whole(candidates):
    out = candidates.with_name("whole.csv")
    return out, write_ranking(candidates, out, id_key="PCOD_ID", viewer_structures=3, workers=1)


@pytest.fixture(scope="module")
def shards(candidates):
    options = {"id_key": "PCOD_ID", "viewer_structures": 3, "workers": 1}
    return [
        write_shard(candidates, candidates.parent / "r.csv", (n, 3), **options) for n in (1, 2, 3)
    ]


def test_a_ranking_has_the_published_rings_channels_and_spheres(whole):
    found = whole[1].set_index("same_as").loc[["SOD", "TON", "FER", "CHA"]]
    assert list(found["ring_sizes"]) == ["4 6", "5 6 10", "5 6 8 10", "4 6 8"]
    assert list(found["channel_dimensionality"]) == [0, 1, 2, 3]
    assert list(found["channel_ring_2d"]) == [0, 0, 8, 8]
    # The IZA's geometries are a little roomier than the potential's, which puckers SOD and FER.
    spheres = found.loc[["TON", "CHA"], ["largest_included_sphere", "largest_free_sphere"]]
    np.testing.assert_allclose(spheres, [[5.71, 5.11], [7.37, 3.72]], atol=0.3)


def test_rank_describe_and_a_target_name_the_same_nearest_frameworks(whole, candidates):
    ranked = whole[1].sort_index().head(7)
    described = describe_structures(candidates, workers=1).table.head(7)
    columns = [*NEAREST, "nearest_1_distance", "ring_sizes", "channel_ring_1d"]
    assert ranked[columns].values.tolist() == described[columns].values.tolist()
    for target, (_, row) in zip(
        [*CODES, framework_atoms("quartz")], ranked.iterrows(), strict=True
    ):
        assert list(row[NEAREST]) == find_target(target).neighbours[:3]


@pytest.mark.parametrize(
    ("filters", "codes"),
    [
        (Filters(dimensions=3, ring=10), "MFI MSE"),
        (Filters(dimensions=3, min_ring=10), "MFI MSE FAU"),
        (Filters(dimensions=1, ring=10), "TON FER"),
        (Filters(dimensions=2), "FER"),
        (Filters(dimensions=0), "SOD"),
        (Filters(ring=12), "MSE FAU"),
        (Filters(where=["Largest free sphere>7", "interrupted = FALSE"]), "FAU"),
        (Filters(ring=10, where="ring_sizes has 4"), "MFI"),
        (Filters(where="same_as != ton", dimensions=1), ""),
        (Filters(where="same_as = SOD OR fau or channel_ring_3d = 8"), "SOD CHA FAU"),
        (Filters(where="ring_sizes has 5 and ring_sizes has 8 or same_as = SOD"), "SOD FER"),
        (Filters(where=["id = MFI or TON", "id != 'MFI or TON'"], dimensions=3), "MFI"),
        (Filters(ids=["FAU", "TON"]), "TON FAU"),
    ],
)
def test_filters_choose_as_a_chemist_would(filters, codes):
    everything = ["SOD", "TON", "FER", "CHA", "MFI", "MSE", "FAU"]
    assert (
        list(describe_structures(everything, filters=filters, workers=1).table["id"])
        == codes.split()
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": "score"}, "put it in quotes"),
        ({"where": "1 < score < 2"}, "not one condition"),
        ({"where": "free_sphere > 4"}, "try largest_free_sphere"),
        ({"where": "score > high"}, "with a number"),
        ({"where": "score > 0,5"}, "with a number"),
        ({"where": "on_map = maybe"}, "true or false"),
        ({"where": "house > 1"}, "with text"),
        ({"where": "score > 0, house = IZA1"}, "by and or by or"),
        ({"where": "(score > 0 or house = IZA1)"}, "no brackets"),
        ({"where": "score > 0 or free_sphere > 4"}, "try largest_free_sphere"),
        ({"ids": ["set:1", "set:99"]}, "no structure has the id 'set:99'"),
        ({"where": "score => 0"}, ">="),
        ({"where": "house != IZA 3"}, "one of IZA1, IZA2, IZA3"),
        ({"where": "same_as != MFI or MEL"}, "name the column again"),
        ({"where": "ring_sizes has 3,4"}, "one size"),
        ({"ring": 6}, "ring_sizes has 6"),
        ({"dimensions": 4}, "0 to 3"),
    ],
)
def test_a_filter_that_cannot_work_is_refused_before_any_work(
    candidates, options, cause, monkeypatch
):
    monkeypatch.setattr("zeodiff.screening.ranking.run_batch", None)
    with pytest.raises(InputError, match=cause):
        rank(candidates, filters=Filters(**options))


def test_a_fresh_a_stored_and_a_merged_ranking_filter_alike(candidates, whole, shards, tmp_path):
    flags = ["--dimensions", "1", "--min-ring", "8", "--where", "pcod_id>8000002", "--own-hull"]
    fresh, kept, merged = (tmp_path / f"{name}.csv" for name in ("fresh", "stored", "merged"))
    options = ["--id", "pcod_id", "--viewer-structures", "3", "--workers", "1"]
    assert not run("rank", candidates, "--out", fresh, *options, *flags)
    assert not run("select", whole[0], "--out", kept, *flags)
    assert not run("merge", *shards, "--out", merged, "--workers", "1", *flags)
    assert list(read_ranking(fresh)["same_as"].fillna("quartz")) == ["CAN", "ABW", "quartz"]
    assert fresh.read_text() == kept.read_text() == merged.read_text()
    assert viewer_path(fresh).read_bytes() == viewer_path(merged).read_bytes()


def test_filters_that_nothing_passes_lose_neither_the_work_nor_the_map(
    candidates, tmp_path, monkeypatch
):
    out = tmp_path / "r.csv"
    with pytest.raises(InputError, match="The work is kept"):
        write_ranking(candidates, out, filters=Filters(ring=18), workers=1)
    assert not out.exists()
    monkeypatch.setattr("zeodiff.screening.ranking.screen_framework", None)
    assert list(write_ranking(candidates, out, filters=Filters(ring=12), workers=1)["same_as"]) == [
        "CAN"
    ]
    viewer = json.loads(gzip.decompress(viewer_path(out).read_bytes()))
    assert viewer["properties"]["kind"]["values"].count("candidate") == 1


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_keys_are_kept_as_written_even_for_a_failure(whole, suffix, tmp_path):
    write_selection(whole[0], out := tmp_path / f"copy{suffix}")
    table = read_ranking(out).set_index("id").sort_index()
    assert list(table)[len(COLUMNS) - 1 :] == ["input_Score", "batch", "note", "pcod_id"]
    assert list(table.index) == [str(number) for number in table["pcod_id"]]
    assert list(table["batch"]) == [f"00{number}" for number in range(8)]
    assert list(table["input_Score"]) == [-number / 2 for number in range(8)]
    assert list(table["note"].dropna()) == ['=cmd "two words"']
    assert "'=cmd" in whole[0].read_text()


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".tsv"])
def test_a_large_ranking_is_written_and_read_as_a_small_one_is(
    whole, suffix, tmp_path, monkeypatch
):
    filters = Filters(min_ring=8, where="pcod_id > 8000004 or batch = 001")
    small = [select(whole[0]), select(whole[0], filters, own_hull=True)]
    monkeypatch.setattr(stored, "_LARGE_BYTES", 0)
    monkeypatch.setattr(stored, "_LARGE_ROWS", 0)
    monkeypatch.setattr(stored, "read_table", None)
    stored.write_ranking_table(whole[1], path := tmp_path / f"large{suffix}")
    large = [select(path), select(path, filters, own_hull=True)]
    for one, other in zip(small, large, strict=True):
        assert len(one) > 1
        pd.testing.assert_frame_equal(one.reset_index(drop=True), other.reset_index(drop=True))
    assert suffix != ".csv" or path.read_text() == whole[0].read_text()


def test_a_damaged_parquet_file_is_refused_by_name(whole, tmp_path):
    write_selection(whole[0], path := tmp_path / "r[1].parquet")
    assert len(select(path)) == 8
    path.write_bytes(path.read_bytes()[:-100])
    assert "r[1].parquet is damaged" in run("select", path)


def test_ids_come_from_a_list_a_file_or_another_ranking(whole, tmp_path):
    (tmp_path / "ids.txt").write_text("\ufeff8000002\r\n\r\n 8000004\r\n")
    one, two = tmp_path / "one.parquet", tmp_path / "two.csv"
    assert not run(
        "select", whole[0], "--ids", tmp_path / "ids.txt", "--ids", "8000001, 8000002", "--out", one
    )
    assert not run("select", whole[0], "--ids", one, "--out", two)
    assert sorted(read_ranking(two)["id"]) == ["8000001", "8000002", "8000004"]


def test_duplicates_and_training_frameworks_are_flagged_in_any_cell():
    doubled = disguised(framework_atoms("quartz"), (2, 1, 1))
    doubled.rattle(0.03, seed=0)
    table = rank(
        [framework_atoms("quartz"), "SOD", doubled, framework_atoms("SOD")], workers=1
    ).table
    table = table.sort_index()
    assert list(table["duplicate_of"].fillna("")) == ["", "", table["id"][0], "SOD"]
    assert list(table["trained_on"]) == [False, True, False, True]


def test_a_net_has_one_place_on_the_short_list_even_if_its_first_row_is_filtered_out():
    cells = {"id": list("abcd"), "duplicate_of": [None, "a", "a", None], "map_1": [0, 1, 1, 1]}
    table = ranking_table(
        pd.DataFrame(cells).assign(
            score=[1, 3, 2, 1], volume_a3_si=60, status="ok", hull_distance_kj_mol_si=[1, 1, 1, 2]
        )
    )
    assert table.dropna(subset="shortlist")["id"].tolist() == ["a", "d"]
    assert select(table, Filters(where="map_1 = 1")).dropna(subset="shortlist")["id"].tolist() == [
        "b",
        "d",
    ]


def test_an_empty_selection_writes_no_map_and_owns_to_the_older_file(whole, tmp_path):
    (out := tmp_path / "few.csv").write_text("id,score\nold,1\n")
    flags = "--where", "score > 99", "--out", out, "--map", tmp_path / "map.png"
    assert "still holds an earlier result" in run("select", whole[0], *flags)
    assert list(tmp_path.iterdir()) == [out]


def test_the_map_names_its_marks_and_keeps_text_as_text(whole, tmp_path):
    table = whole[1].assign(id="<b>" + whole[1]["id"], same_as=None, score=1.0)
    stored.write_ranking_table(table, path := tmp_path / "$x^$.parquet")
    assert not run("select", path, "--ring", "10", "--map", tmp_path / "map.html")
    page = (tmp_path / "map.html").read_text()
    assert "7 structures, of which 2 pass" in page and "Ranker: shipped" in page
    assert page.count("&lt;b&gt;8000002") == 2 and "8000001" not in page and "<b>" not in page
    assert not run("select", whole[0], "--map", tmp_path / "map.html")
    assert 'aria-label="FAU' in (tmp_path / "map.html").read_text()


@pytest.mark.parametrize("large_bytes", [0, 1000])
@pytest.mark.parametrize(
    "text", ["ID,Score\n007,1.5\n,\n", "id, score\n007, 1.5\n", "id;score\n007;1,5\n"]
)
def test_a_file_counts_as_plain_only_if_it_is(tmp_path, monkeypatch, large_bytes, text):
    monkeypatch.setattr(stored, "_LARGE_BYTES", large_bytes)
    (path := tmp_path / "r.csv").write_text(text)
    assert read_ranking(path).to_dict("index") == {2: {"id": "007", "score": 1.5}}


def test_a_ranking_as_a_spreadsheet_saved_it_reads_the_same(tmp_path):
    text = "My set\nID;Score;Status;On map;accessible_volume_percent\n007;1,5;OK;WAHR;13,3%\n"
    (path := tmp_path / "r.csv").write_text(text)
    assert read_ranking(path).values.tolist() == [["007", 1.5, "ok", True, 13.3]]
    path.write_text(text.replace("WAHR", "perhaps"))
    with pytest.raises(InputError, match="row 3, column on_map"):
        read_ranking(path)


def test_own_numbers_stay_numbers_when_a_spreadsheet_gives_them_decimal_commas(tmp_path):
    (path := tmp_path / "r.csv").write_text("id;score;dft;note\na;1,5;-1,5E-02;x,y\nb;2;-6;z\n")
    kept = select(path, Filters(where="dft > -5"))
    assert kept.values.tolist() == [["a", 1.5, -0.015, "x,y"]]
    path.write_text('id,score,sites\na,1.5,"1,2"\n')
    assert list(read_ranking(path)["sites"]) == ["1,2"]


def test_structures_that_are_given_for_their_ranking_are_named_as_such(candidates):
    for given in (candidates, candidates.parent):
        with pytest.raises(InputError, match="rank the structures"):
            select(given)


def test_keys_of_a_database_and_of_a_cif_can_name_the_id(tmp_path):
    database = ase.db.connect(tmp_path / "set.db")
    database.write(framework_atoms("SOD"), iza_code="SOD", dense=True)
    database.write(framework_atoms("ABW"), pcod_id=7)
    found = describe_structures(tmp_path / "set.db", id_key="iza_code", workers=1).table
    assert list(found["id"]) == ["SOD", "2"]
    assert (found.loc[0, "dense"], found.loc[1, "pcod_id"]) == ("True", 7)
    with pytest.raises(InputError, match=r"no structure has the key 'code'.*iza_code"):
        rank(tmp_path / "set.db", id_key="code")
    ase.io.write(path := tmp_path / "a.cif", framework_atoms("SOD"))
    path.write_text(path.read_text() + "_cod_database_code 9000001\n_chemical_name_mineral ?\n")
    (entry,) = entries_of(path, "cod_database_code")
    assert (entry.id, "chemical_name_mineral" in entry.keys) == ("9000001", False)


def test_only_so_many_keys_are_kept_and_the_user_is_told(caplog):
    atoms = framework_atoms("SOD")
    atoms.info = {"log": "x" * 600} | {f"key{number}": number for number in range(60)}
    assert list(next(entries_of(atoms)).keys) == [f"key{n}" for n in range(batch.MAX_KEYS)]
    assert "key50" in caplog.text


def test_namesakes_get_ids_of_their_own_and_are_found_again_after_a_move(tmp_path):
    for folder, code in (("a/relax", "SOD"), ("b/relax", "ABW")):
        (tmp_path / "runs" / folder).mkdir(parents=True)
        ase.io.write(tmp_path / "runs" / folder / "CONTCAR", framework_atoms(code), format="vasp")
    twins = [framework_atoms("SOD"), framework_atoms("quartz")]
    for atoms in twins:
        atoms.info = {"id": "x"}
    for name in ("one", "two"):
        ase.io.write(tmp_path / "runs" / f"{name}.extxyz", twins)
    table = rank(tmp_path / "runs", workers=1).table.sort_index()
    ids = ["a/relax/CONTCAR", "b/relax/CONTCAR", "x", "x#2", "two:x", "two:x#2"]
    assert list(table["id"]) == ids
    (tmp_path / "moved").mkdir()
    shutil.move(tmp_path / "runs", tmp_path / "moved")
    found = entries_of_rows(table, tmp_path / "moved")
    assert [len(entry.read()) for entry in found] == [36, 24, 36, 9, 36, 9]
    ase.io.write(tmp_path / "moved/runs/one.extxyz", twins[::-1])
    with pytest.raises(InputError, match="not the structure that was ranked"):
        entries_of_rows(table, tmp_path / "moved")[2].read()


def test_shards_merge_to_the_files_of_one_run(whole, shards, tmp_path):
    merge_shards(shards[::-1], out := tmp_path / "merged.csv")
    assert out.read_bytes() == whole[0].read_bytes()
    assert viewer_path(out).read_bytes() == viewer_path(whole[0]).read_bytes()


def test_a_missing_repeated_foreign_or_damaged_shard_is_refused_by_name(
    candidates, shards, tmp_path
):
    one, two, three = shards
    other = write_shard(["SOD", "ABW"], tmp_path / "o.csv", "3/3", id_key=None, workers=1)
    (cut := tmp_path / "cut.jsonl.gz").write_bytes(three.read_bytes()[:-20])
    for files, cause in [
        ([one, three], "missing: 2/3"),
        ([one, two, two, three], "shard 2 is given twice"),
        ([other, one, two], f"{other.name} does not go with .*{one.name}"),
        ([one, two, cut], "cut.jsonl.gz is damaged"),
        ([one, two, candidates], "set.extxyz is not a whole shard"),
    ]:
        with pytest.raises(InputError, match=cause):
            merge_shards(files, tmp_path / "merged.csv")
    assert not (tmp_path / "merged.csv").exists()
    assert "numbered from 1" in run(
        "rank", candidates, "--shard", "0/3", "--out", tmp_path / "r.csv"
    )


def test_shards_of_an_edited_file_do_not_merge(tmp_path):
    parts = []
    for number, code in enumerate(["SOD", "ABW"], 1):
        ase.io.write(tmp_path / "set.extxyz", [framework_atoms(code)] * 2)
        parts.append(write_shard(tmp_path / "set.extxyz", tmp_path / "r.csv", (number, 2)))
    with pytest.raises(InputError, match="made from other structures"):
        merge_shards(tmp_path, tmp_path / "r.csv")


def test_the_own_hull_is_the_lowest_mixture_at_each_place():
    x, y, energy = np.random.default_rng(0).normal(size=(3, 30)).round(3)
    cells = {"map_1": x, "map_2": y, "above_quartz_kj_mol_si": energy, "volume_a3_si": 60}
    table = ranking_table(pd.DataFrame(cells).assign(score=1, hull_distance_kj_mol_si=-energy))
    table = select(table, own_hull=True)
    mixtures = [
        linprog(energy, A_eq=[x, y, x**0], b_eq=[*at, 1]).fun for at in zip(x, y, strict=True)
    ]
    assert list(table[OWN_HULL]) == pytest.approx(energy - mixtures, abs=1e-3)
    assert table.sort_values("shortlist")[OWN_HULL].is_monotonic_increasing
    with pytest.raises(InputError, match="at least three"):
        select(table.head(2), own_hull=True)


def test_describe_takes_many_and_says_of_each_what_it_says_of_one(candidates, tmp_path, capsys):
    assert not run(
        "describe", "ZSM-5", candidates, "-CLO", "--out", tmp_path / "d.csv", "--workers", 1
    )
    assert "Described 9 of 10" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "d.csv").set_index("id")
    assert table.loc["set:8", "status"].startswith("failed: not a tetrahedral")
    for name, target in (("MFI", "MFI"), ("CLO", "CLO"), ("set:3", ase.io.read(candidates, 2))):
        alone = describe(target)
        for column in ("t_atoms", "td10", "interrupted", "largest_free_sphere", "channel_ring_2d"):
            assert table.loc[name, column] == alone[column]
    assert not run("describe", candidates, "--json", "--workers", 1)
    assert len(json.loads(capsys.readouterr().out)) == 8
    assert "also an input" in run("select", tmp_path / "d.csv", "--out", tmp_path / "d.csv")
