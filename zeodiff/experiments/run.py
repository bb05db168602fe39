"""A finished run, as Python sees it."""

import html
import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from omegaconf import OmegaConf

from zeodiff.configs import plain
from zeodiff.data.routes import SYSTEM
from zeodiff.errors import InputError
from zeodiff.evaluation.scores import HEADLINE_SCORES
from zeodiff.experiments.run_folder import CONFIG_FILE, RECORD_FILE, SCORES_FILE, is_finished
from zeodiff.storage.model_file import MODEL_FILE
from zeodiff.tables import read_table

if TYPE_CHECKING:
    from zeodiff.models.recipe_model import RecipeModel


class Run:
    """A finished training run. It stands for its folder as a path, as in `run / "split"`.

    Parameters
    ----------
    folder : str or Path
        The run's folder, from this or any earlier release.

    Attributes
    ----------
    scores : dict
        Each score's mean over the test systems. It is empty after `data.split=none`.
    scores_by_system : DataFrame
    model : RecipeModel
        For the `model` argument of `zeodiff.sample` and `zeodiff.suggest`.
    config : dict

    Examples
    --------
    >>> Run("nowhere")
    Traceback (most recent call last):
    zeodiff.errors.InputError: there is no finished run in nowhere
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        if not is_finished(self.folder):
            raise InputError(f"there is no finished run in {folder}")
        self.record: dict[str, Any] = json.loads((self / RECORD_FILE).read_bytes())
        self.scores: dict[str, float] = self.record["scores"]

    @cached_property
    def model(self) -> "RecipeModel":
        from zeodiff.models.recipe_model import load_model  # scores need no torch

        return load_model(self / MODEL_FILE)

    @cached_property
    def config(self) -> dict[str, Any]:
        return plain(OmegaConf.load(self / CONFIG_FILE))  # type: ignore[arg-type]

    @cached_property
    def scores_by_system(self) -> pd.DataFrame:
        columns = [*SYSTEM, "routes", "draws", *self.scores]
        if not self.scores:
            return pd.DataFrame(columns=columns)
        table = read_table(self / SCORES_FILE, columns)
        table[SYSTEM] = table[SYSTEM].fillna("")
        table = table.astype(dict.fromkeys(table.columns.drop(SYSTEM), float))
        return table.astype({"routes": int, "draws": int}).reset_index(drop=True)

    def __fspath__(self) -> str:
        return str(self.folder)

    __str__ = __fspath__

    def __truediv__(self, name: str | Path) -> Path:
        return self.folder / name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self.folder == other.folder

    def __hash__(self) -> int:
        return hash(self.folder)

    def _summary(self) -> tuple[str, dict[str, str]]:
        record, source = self.record, self.record["source"]
        tested = f"scored on {len(self.scores_by_system)} systems" if self.scores else "not scored"
        title = (
            f"{record['model']} with the {record['encoder']} encoder, seed {record['seed']}, "
            f"split {source['split']}: {record['training']['steps']:,} steps in "
            f"{record['training']['seconds']:.0f} s, {tested}"
        )
        return title, {n: f"{self.scores[n]:.3f}" for n in HEADLINE_SCORES if n in self.scores}

    def __repr__(self) -> str:
        title, scores = self._summary()
        lines = (f"  {name:<16}{value}" for name, value in scores.items())
        return "\n".join([f"Run of {title}", *lines, f"in {self.folder}"])

    def _repr_html_(self) -> str:
        title, scores = self._summary()
        table = pd.DataFrame([scores]).to_html(index=False, border=0) if scores else ""
        folder = html.escape(str(self.folder))
        return f"<p><b>Run</b> of {html.escape(title)}</p>{table}<p><code>{folder}</code></p>"
