"""One search for a zeolite: its target, its settings, its batches and its results."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from zeodiff.campaigns import jobs
from zeodiff.campaigns.batches import SavedBatch, as_saved
from zeodiff.campaigns.description import Description, campaign_name
from zeodiff.campaigns.entries import Entry
from zeodiff.campaigns.files import (
    Conflict,
    NotFound,
    locked,
    read_document,
    token_for,
    write_document,
)
from zeodiff.campaigns.record import Record, revision_of, syntheses_of
from zeodiff.campaigns.settings import Settings
from zeodiff.campaigns.targets import stored_target
from zeodiff.chemistry.target import Target
from zeodiff.docking.ranking.library import Library, LibraryLike, read_library
from zeodiff.planning.osda_choice import osdas_for
from zeodiff.products.prediction import Prediction
from zeodiff.progress import report

if TYPE_CHECKING:
    from zeodiff.docking.ranking.answer import OsdaRanking
    from zeodiff.reports.products.map_picture import MapPicture


class Campaign(Record):
    """A campaign in its folder. `Workspace.create` starts one.

    Parameters
    ----------
    folder
        The folder that holds its campaign.json.

    Examples
    --------
    >>> from zeodiff import Settings, Workspace
    >>> campaign = Campaign(Workspace("lab").create("ZSM-5", Settings(osda="TPAOH", n=2)).folder)
    >>> [card.name for card in campaign.propose().cards]
    ['B1-1', 'B1-2']
    >>> campaign.record("B1-1", product="amorphous", time_h="3 d").time_h
    72.0
    """

    def __repr__(self) -> str:
        return f"<Campaign {self.name}, in {self.folder}>"

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return Description.read(self.folder).name

    @property
    def created(self) -> str:
        return Description.read(self.folder).created

    @property
    def settings(self) -> Settings:
        return Description.read(self.folder).settings

    @property
    def revision(self) -> int:
        """It rises whenever the name or the settings change."""
        return Description.read(self.folder).revision

    @property
    def target(self) -> Target:
        described = Description.read(self.folder)
        return stored_target(self.folder, described.target, described.is_structure)

    def change_settings(
        self, settings: Settings, *, seen: int | str | None = None, name: str | None = None
    ) -> None:
        """For later batches. `Conflict` is raised if they changed since the revision `seen`."""
        settings.check(self.target.material, self.shelf.path)
        with locked(self.folder):
            old = Description.read(self.folder)
            new = replace(old, settings=settings, name=campaign_name(name or "") or old.name)
            if new == old:
                return
            if revision_of(seen) not in (None, old.revision):
                raise Conflict("the settings were changed meanwhile, so these were not saved")
            replace(new, revision=old.revision + 1).write(self.folder)

    def rank_osdas(
        self,
        n: int = 10,
        *,
        library: "LibraryLike | None" = None,
        new_cations: int = 0,
        workers: int | None = None,
    ) -> "OsdaRanking":
        """As `zeodiff.rank_osdas`, for the composition that this campaign's recipes would have."""
        own = None if library is None else Library(tuple(read_library(library)))
        return osdas_for(self.target, self.settings.wishes, n, "", own, workers, new_cations)

    def propose(self, token: str = "") -> SavedBatch:
        """Choose the next batch from the results so far. It is kept, with an entry a recipe."""
        token, settings, before = token_for(token, "batch"), self.settings, self._journal.read()
        if done := before.done_for(token):
            return self.batch(done.batch or 0)
        made = jobs.recipes_for(self.target, settings, self.shelf.path, syntheses_of(before))
        report("Writing the cards")
        batch, recipes = as_saved(made, before.batches + 1, settings)
        with self._journal.editing() as history:
            if done := history.done_for(token):
                return self._read_batch(done.batch or 0)
            if history.batches != before.batches:
                raise Conflict(f"batch {history.batches} was proposed meanwhile; look at it first")
            for card, fields in zip(batch.cards, recipes, strict=True):
                history.add(fields, "proposed", token, card.name)
            # Until the history has its entries, this file is no batch, and may be replaced.
            write_document(self._batch_path(batch.number), "batch", batch)
        return batch

    def batches(self) -> list[SavedBatch]:
        return list(map(self._read_batch, range(1, self._journal.read().batches + 1)))

    def batch(self, number: int) -> SavedBatch:
        if number not in range(1, self._journal.read().batches + 1):
            raise NotFound(f"the campaign has no batch {str(number)[:20]}")
        return self._read_batch(number)

    def _batch_path(self, number: int) -> Path:
        return self.folder / f"batch-{number}.json"

    def _read_batch(self, number: int) -> SavedBatch:
        return read_document(self._batch_path(number), "batch", SavedBatch)

    def verdict(self, entry: Entry) -> str:
        """Whether it gave the target's framework: "pure", "partly", "missed", or "" if unknown."""
        return jobs.verdict_on(entry, self.target)

    def standing(self) -> str:
        """What has come out so far, and what the next batch would be for."""
        return jobs.standing_of(self.target, self.settings, self.syntheses())

    def phase_map(
        self, x: str | None = None, y: str | None = None, around: str | None = None
    ) -> "MapPicture":
        """What to expect after the results, with them and the waiting recipes marked.

        `x` and `y` are as for `plot_phase_map`. `around` is the id of the entry to draw it round:
        by default the best run, or else the first that is awaited.
        """
        history = self._journal.read()
        place = list(history.fields).index(history.entry(around).id) + 1 if around else None
        return jobs.map_of(self.target, syntheses_of(history), (x, y), place)

    def predict(
        self, gel: str, temperature: float | str, time: float | str, osda: str = "", osda2: str = ""
    ) -> Prediction:
        """`zeodiff.predict` for a formula, with this target, and these results on its map."""
        results = self.syntheses()
        return jobs.predict_formula(gel, temperature, time, osda, osda2, self.target, results)
