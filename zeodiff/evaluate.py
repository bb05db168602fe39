"""python -m zeodiff.evaluate run=FOLDER, or model_file=FILE, or recipes=FILE"""

from pathlib import Path

from omegaconf import DictConfig, OmegaConf
from pydantic import NonNegativeInt, PositiveInt

from zeodiff.configs import plain, run_command
from zeodiff.errors import InputError
from zeodiff.settings import check_values


def evaluate(cfg: DictConfig) -> dict[str, float]:
    """Score a run, a model file or a table of recipes, and return the means over test systems."""
    from zeodiff.evaluation.recipe_files import score_recipe_file
    from zeodiff.evaluation.scores import mean_scores
    from zeodiff.experiments.finished_runs import CONFIG_FILE, SCORES_FILE
    from zeodiff.experiments.scoring import score_model, scores_text, scoring_device
    from zeodiff.models.recipe_model import load_model
    from zeodiff.storage.datasets import ZEOSYN, data_path
    from zeodiff.storage.model_file import MODEL_FILE
    from zeodiff.tables import check_table_output, write_table
    from zeodiff.training.datamodule import RouteData

    config = plain(cfg)
    check_values(config, seed=NonNegativeInt, draws=PositiveInt)
    files, model_file = config["data"], cfg.model_file
    if not (cfg.run or model_file or cfg.recipes) or (model_file and cfg.recipes):
        raise InputError("give run=FOLDER, model_file=FILE or recipes=FILE")
    if cfg.run:
        run = Path(cfg.run)
        files = {"path": run / "split/train.csv", "test_path": run / "split/test.csv"}
        model_file = model_file or run / MODEL_FILE
    if cfg.out:
        own_scores = cfg.run and Path(cfg.run, SCORES_FILE)
        routes = files["path"] or data_path(ZEOSYN), files["test_path"]
        check_table_output(cfg.out, [cfg.recipes, own_scores, *routes])
    data = RouteData.from_files(**files)
    if data.test.empty:
        raise InputError("there are no test routes; choose a data.split, or give data.test_path")

    if cfg.recipes:
        by_system = score_recipe_file(cfg.recipes, data.train, data.test)
    else:
        model = load_model(model_file, **config["settings"])
        reported = model.provenance.get("pairs", {}).get("systems", [])
        data.check_unseen([*model.provenance["systems"], *reported], str(model_file))
        # As the run did, since a GPU has other random numbers.
        trainer = OmegaConf.load(run / CONFIG_FILE).trainer if cfg.run else {}
        model.generator.to(scoring_device(trainer))
        by_system, _ = score_model(model, data.train, data.test, cfg.draws, cfg.seed)
    if cfg.out:
        write_table(by_system, cfg.out)
    means = mean_scores(by_system)
    print(f"Means over {len(by_system)} test systems:\n{scores_text(means)}")
    return means


if __name__ == "__main__":
    run_command("evaluate", evaluate)
