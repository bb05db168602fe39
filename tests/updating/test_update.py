"""An update switches every model or none, and all that is made afterwards says so."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import zeodiff
from tests.updating.conftest import write_data
from tests.web.conftest import app, compiled_templates, keys, user, workspace  # noqa: F401
from zeodiff.cli.main import main
from zeodiff.docking.ranking.ranker import load_osda_ranker
from zeodiff.errors import InputError
from zeodiff.literature.practice import practice_of
from zeodiff.models.gel_generator import as_generator
from zeodiff.products.corpus import training_tables
from zeodiff.progress import watching
from zeodiff.screening.fitting import refit
from zeodiff.screening.ranker import load_ranker
from zeodiff.storage.datasets import HYPOTHETICALS
from zeodiff.storage.model_file import (
    GENERATOR,
    OSDA_RANKER,
    PAPERS_SEEN,
    PRODUCTS,
    SHIPPED_DIR,
    SHIPPED_NAME,
    default_name,
    default_path,
    keeping_models,
    models_label,
    read_model_file,
    switch_to,
)
from zeodiff.updating import api, papers, soundness


def in_use():
    loaded = as_generator(None), zeodiff.load_product_model(), load_osda_ranker()
    return models_label(*loaded), default_path("practice.json")


def command(*words):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, words)))
    return stop.value.code


class Killed(BaseException):
    pass


def test_more_papers_give_better_models_which_switch_last_and_resume(models, monkeypatch):
    before, stages, compared = in_use(), [], []

    def watch(stage, *_):
        with keeping_models():  # what another program would find, were this one killed now
            assert in_use() == before
        stages.append(stage)
        if stage.startswith("Fitting the model of products for") and stages.count(stage) == 1:
            raise Killed

    def losses(folder, tables, held, real=papers.losses):
        compared.append(folder)
        seen = json.loads((folder / PAPERS_SEEN).read_text())["papers"]
        assert not set(map(papers.paper_hash, held)) & set(seen)
        return real(folder, tables, held)

    monkeypatch.setattr(papers, "losses", losses)
    with watching(watch):
        with pytest.raises(Killed):
            zeodiff.update()
        done = zeodiff.update()
    verbs = [stage.split()[0] for stage in stages if "its statistics for the check" in stage]
    assert verbs == ["Fitting", "Reusing"]
    assert done.switched and len(done.scores) == 3 and len(compared) == 2
    assert (done.scores["new"] < done.scores["old"]).all()
    assert all(f"{value:.3f}" in str(done) for value in done.scores[["old", "new"]].values.flat)
    assert in_use()[0] == done.models != before[0] and in_use()[1] != before[1]
    trial = zeodiff.load_product_model(compared[1] / PRODUCTS)
    assert zeodiff.load_product_model().provenance["papers"] == trial.provenance["papers"] + 40

    assert not zeodiff.update().switched
    # The next release finds no unseen paper, so it compares with the fit that was checked.
    monkeypatch.setattr(api, "__version__", "9.0")
    monkeypatch.setattr(soundness, "check_tables", lambda _: None)
    for file, (words, _) in papers.FITS.items():
        monkeypatch.setitem(papers.FITS, file, (words, lambda *_: None))
    old = pd.DataFrame({"loss": [0.3, 0.4, 0.5]})
    monkeypatch.setattr(papers, "losses", lambda at, *_: old + 0.1 * (at != compared[1]))
    with pytest.raises(InputError, match=r"worse(.|\n)*old 0.400, new 0.500"):
        zeodiff.update()
    assert in_use()[0] == done.models

    assert zeodiff.update(revert=True).models == before[0] and in_use() == before
    assert zeodiff.update(revert=True).models == SHIPPED_NAME == in_use()[0]


def test_the_check_hides_its_papers_from_the_generators_pairs(models, tmp_path):
    tables = papers.PaperTables.read(training_tables())
    hidden = set(tables.route_papers.unique()[20:])
    papers.FITS[GENERATOR][1](rest := tables.without(hidden), tmp_path / GENERATOR)
    learnt = read_model_file(tmp_path / GENERATOR, None).provenance
    allowed = set(map(tuple, rest.pairs[["framework", "osda"]].values))
    assert set(map(tuple, [*learnt["systems"], *learnt["pairs"]["systems"]])) <= allowed
    assert len(allowed) < len(tables.pairs.groupby(["framework", "osda"]))


def shuffled(*columns):
    return lambda t: t.assign(**{c: t[c].sample(frac=1, random_state=0).values for c in columns})


def swapped(one, other):
    return lambda table: table.rename(columns={one: other, other: one})


@pytest.fixture(scope="module")
def sound(whole):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZEODIFF_DATA", str(whole))
        tables = papers.PaperTables.read(training_tables())
    routes = tables.routes.assign(paper=tables.route_papers)
    return tables, soundness.expected_levels(zeodiff.load_model(SHIPPED_DIR / GENERATOR), routes)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shuffled("framework"), "same framework"),
        (shuffled("doi"), "same framework"),
        (shuffled("osda"), "known OSDAs"),
        (shuffled("temperature_C"), "temperature_C"),
        (shuffled("H2O"), "H2O"),
        (swapped("Si", "Al"), "Si"),
        (swapped("Na", "F"), "Na"),
        (swapped("temperature_C", "time_h"), "temperature_C"),
        (lambda table: table.assign(Na=0.0), "Na"),
        (lambda table: table.assign(time_h=table["time_h"] / 24), "time_h are 0.0"),
        (lambda table: table.assign(temperature_C=table["temperature_C"] + 273), "temperature_C"),
    ],
)
def test_a_sheet_that_reads_well_but_is_wrong_is_told_from_a_sound_one(
    sound, damage, cause, monkeypatch
):
    tables, expected = sound
    monkeypatch.setattr(soundness, "expected_levels", lambda *_: expected)
    monkeypatch.setattr(soundness, "load_model", lambda _: None)
    soundness.check_tables(replace(tables, routes=tables.routes[::-1]))
    with pytest.raises(InputError, match=f"ZEOSYN.xlsx looks damaged or shuffled.*{cause}"):
        soundness.check_tables(replace(tables, routes=damage(tables.routes)))


def test_bad_tables_change_nothing_even_by_force(models, tables, tmp_path, monkeypatch):
    before, (sheet, pairs) = in_use(), tables
    monkeypatch.setenv("ZEODIFF_DATA", str(write_data(tmp_path, sheet, shuffled("Code")(pairs))))
    assert "synthesis-complete.xlsx looks damaged" in command("update", "--force")
    path = training_tables()[0]
    path.write_bytes(path.read_bytes()[:20_000])
    assert command("update", "--force").startswith(f"error: {path}")
    kept = sheet["doi"].dropna().unique()[:70]
    write_data(tmp_path, sheet[sheet["doi"].isin(kept)], pairs)
    assert "10 papers that the models in use have not seen" in (refusal := command("update"))
    assert "--force" in refusal and in_use() == before


def test_what_is_made_names_its_models(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, gel = default_name(), "1 SiO2 : 0.2 TPAOH : 30 H2O"
    assert name.startswith("updated 20")
    assert not command("suggest", "MFI", "--osda", "TPA", "-n", 1, "--out=a.csv", "--out=a.html")
    assert not command("sample", "MFI", "--osda", "TPA", "-n", 1, "--out=b.csv")
    zeodiff.write_prediction(zeodiff.predict(gel, 170, 48), "c.csv")
    zeodiff.write_osdas(zeodiff.rank_osdas("MFI", 1), "d.csv")
    for table in "abcd":
        assert set(pd.read_csv(f"{table}.csv")["models"]) == {name}
    assert name in (tmp_path / "a.html").read_text("utf-8")
    assert len(zeodiff.predict("b.csv").gels) == 1

    as_generator(None).save("mine.safetensors")
    plan = zeodiff.suggest("MFI", "TPA", n=1, model="mine.safetensors")
    assert plan.models.startswith("mine.safetensors (") and plan.models.endswith(f" + {name}")


def test_a_running_app_follows_its_button_and_a_batch_keeps_its_name(models, user, workspace):  # noqa: F811
    name, practice = default_name(), practice_of("CHA", "CC[N+](CC)(CC)CC")
    campaign = workspace.create("ZSM-5", zeodiff.Settings(osda="TPAOH", n=1))
    assert campaign.propose().models == name and name in user.open("/").text
    page = user.open("/models")
    url, _, values = page.form_with("action")
    page = user.open(url, method="post", data=values | {"action": "revert"})
    assert f"in use are those {SHIPPED_NAME}" in page.text and "Undo the last" not in page.text
    assert practice_of("CHA", "CC[N+](CC)(CC)CC") != practice
    assert name in campaign.batch(1).html() and set(campaign.batch(1).table()["models"]) == {name}
    assert zeodiff.suggest("MFI", "TPA", n=1).models == SHIPPED_NAME


def test_the_apps_button_shows_a_refusal_and_no_page_starts_an_update(user, monkeypatch):  # noqa: F811
    page = user.open("/models")
    assert "has no zeosyn/ZEOSYN.xlsx" not in page.text
    assert "has no zeosyn/ZEOSYN.xlsx" in user.send(page, {"action": "update"}).text


def test_the_ranker_is_switched_alone_unless_it_is_worse(models, whole, tmp_path, monkeypatch):
    monkeypatch.setenv("ZEODIFF_DATA", str(data := shutil.copytree(whole, tmp_path / "data")))
    assert "has no hypothetical/DEEM_NNPscan.db" in command("update", "--frameworks")
    (data / HYPOTHETICALS).parent.mkdir()
    (data / HYPOTHETICALS).write_text("Its fit is tested with the ranker.")
    before, scores = in_use(), pd.DataFrame({"old": range(40), "is_known": np.arange(40) >= 30})
    fits = (refit.RankerRefit(load_ranker(), scores.assign(new=s * scores["old"])) for s in (-1, 2))
    monkeypatch.setattr(refit, "refit_ranker", lambda *_, **__: next(fits))
    monkeypatch.setattr(soundness, "check_routes", lambda *_: None)
    assert "old 0.000, new 1.000" in command("update", "--frameworks")
    assert models_label(load_ranker()) == SHIPPED_NAME
    done = zeodiff.update(frameworks=True)
    assert models_label(load_ranker()) == done.models != before[0] and in_use() == before
    assert not zeodiff.update(frameworks=True).switched
    assert zeodiff.update(revert=True).models == SHIPPED_NAME and in_use() == before


def test_the_version_names_an_update_and_a_stop_says_how_to_go_on(models, monkeypatch, capsys):
    assert not command("--version")
    assert f"recipes: {default_name()}\nRanker: {SHIPPED_NAME}" in capsys.readouterr().out

    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "_recipes", stop)
    assert command("update") == 130 and "same command" in capsys.readouterr().err


def test_one_job_keeps_its_models_through_a_switch(models):
    with keeping_models():
        before = in_use()
        switch_to([])
        assert in_use() == before
    assert in_use()[0] == SHIPPED_NAME


def test_a_second_update_at_once_and_lost_files_get_a_message(models):
    with FileLock(models / ".lock"):
        assert "another update is at work" in command("update", "--revert")
    default_path(PRODUCTS).unlink()
    with pytest.raises(InputError, match="is missing; revert"):
        zeodiff.load_product_model()
    assert not command("update", "--revert") and in_use()[0] == SHIPPED_NAME
    (models / "in-use.json").write_text("[3]")
    assert "delete it to use the shipped models" in command("sample", "MFI", "--osda", "TPA")


def test_the_shipped_record_is_of_the_shipped_models_and_holds_no_doi():
    record = json.loads((SHIPPED_DIR / PAPERS_SEEN).read_text())
    learnt = [read_model_file(SHIPPED_DIR / f, None).provenance for f in (PRODUCTS, OSDA_RANKER)]
    generator = read_model_file(SHIPPED_DIR / GENERATOR, None).provenance
    sources = [*learnt[0]["sources"], *learnt[1]["sources"], generator["data"], generator["pairs"]]
    assert {s["sha256"] for s in sources} == {s["sha256"] for s in record["sources"]}
    assert len(record["papers"]) > 2000 and "10.1" not in str(record)
