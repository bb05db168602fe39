"""The half of the training module that draws recipes: validation, test and prediction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from pytorch_lightning.trainer.states import TrainerFn

from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import PARAMETERS, capped
from zeodiff.evaluation.metrics import energy
from zeodiff.evaluation.scores import logged_scores, mean_scores, score_systems
from zeodiff.models.recipe_model import RecipeModel
from zeodiff.networks.examples import Condition
from zeodiff.training.datamodule import RouteData
from zeodiff.training.weights import GeneratorWeights


class DrawingModule(GeneratorWeights):
    """Draws are made in single precision, as a model file makes them, whatever the Trainer's."""

    keeps_last: bool  # rather than the weights that validated best
    validation_draws: int
    seed: int
    draws: int
    scores_by_system: pd.DataFrame  # of the last `Trainer.test`

    @property
    def data(self) -> RouteData:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if not isinstance(data, RouteData):
            raise TypeError("give the Trainer a RouteData as its datamodule")
        return data

    @property
    def keeps_best(self) -> bool:
        return not self.keeps_last and bool(self.best_step > 0)

    def recipe_model(self) -> RecipeModel:
        """The model as it stands, to save or to sample from.

        It has the averaged weights that validated best, or the last ones if `patience` is null.
        """
        training: dict[str, float] = {
            "steps": int(self.best_step) if self.keeps_best else self.steps
        }
        training |= {"validation_energy": float(self.best_energy)} if self.best_step > 0 else {}
        provenance = self.model.provenance
        return replace(
            self.model,
            generator=self.as_stored(self.best if self.keeps_best else self.average),
            provenance=provenance | {"training": provenance.get("training", {}) | training},
        )

    @contextmanager
    def _single_precision(self) -> Iterator[None]:
        default = torch.get_default_dtype()
        torch.set_default_dtype(torch.float32)
        try:
            with torch.autocast(self.device.type, enabled=False):
                yield
        finally:
            torch.set_default_dtype(default)

    def on_validation_start(self) -> None:
        self.copy_buffers()

    def validation_step(self, batch: dict[str, Any], batch_index: int) -> None:
        with self._single_precision():
            own = self._energies(**batch) if batch["published"] else []
        totals = torch.tensor([sum(own), len(own)], dtype=torch.float32, device=self.device)
        total, systems = self.trainer.strategy.reduce(totals, reduce_op="sum")
        self.log("val/energy", total / systems, batch_size=1, prog_bar=True, sync_dist=True)
        training = self.trainer.state.fn == TrainerFn.FITTING and not self.trainer.sanity_checking
        if training and total / systems < self.best_energy:
            self.best_energy.fill_(total / systems)
            self.best_step.fill_(self.global_step)
            self.best.load_state_dict(self.average.state_dict())

    def _energies(self, condition: Condition, published: list[np.ndarray]) -> list[float]:
        # The same noise each time, so that a change in the score is a change in the model.
        rng = torch.Generator(self.device).manual_seed(self.seed)
        draws = self.as_stored(self.average).draw_for_validation(
            condition.cast(torch.float32), self.validation_draws, rng
        )
        values = draws.cpu().double().numpy()
        has_osda = np.array([osda != "" for _, osda in condition.systems])
        drawn = np.empty((*values.shape[:2], len(PARAMETERS)))
        for kind in np.unique(has_osda):  # in two tables, since building one costs milliseconds
            recipes = self.model.codec.decode(np.concatenate(values[has_osda == kind]), bool(kind))
            ranks = self.data.scales.ranks(capped(recipes))
            drawn[has_osda == kind] = ranks.reshape(-1, *drawn.shape[1:])
        return [energy(*pair) for pair in zip(drawn, published, strict=True)]

    def on_predict_start(self) -> None:
        self._drawing = self.recipe_model()

    def _recipes(self, framework: str, osda: str) -> pd.DataFrame:
        with self._single_precision():
            return self._drawing.draw(load_framework(framework), osda, self.draws, self.seed)

    def predict_step(self, batch: dict[str, str], batch_index: int) -> pd.DataFrame:
        """A recipe table of `draws` recipes for one system."""
        recipes = self._recipes(**batch)
        return recipes.assign(**batch)[[*batch, *recipes.columns]]

    def on_test_start(self) -> None:
        self.data.check_unseen(self.model.provenance.get("systems", []), "this model")
        self.on_predict_start()

    def test_step(self, batch: pd.DataFrame, batch_index: int) -> None:
        """The one batch is all of the test routes, so several devices give one device's scores."""
        self.scores_by_system = score_systems(self._recipes, self.data.train, batch)
        self.log_dict(logged_scores(mean_scores(self.scores_by_system), "test"), batch_size=1)
