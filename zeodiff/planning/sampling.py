"""Independent draws from a model."""

import secrets
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from zeodiff.chemistry.gel import joined_recipes
from zeodiff.models.draw_limit import check_draws
from zeodiff.models.recipe_model import RecipeModel, load_model
from zeodiff.planning.queries import Query, make_query


def sample_queries(
    queries: Sequence[Query],
    n: int = 1000,
    model: RecipeModel | str | Path | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """n recipes for each query, after its `framework` and `osda` as they were typed."""
    check_draws(n, len(queries))
    loaded = model if isinstance(model, RecipeModel) else load_model(model)
    seed = secrets.randbits(32) if seed is None else seed
    tables = [
        loaded.draw(query.framework, query.osda, n, seed).assign(
            framework=query.typed_target, osda=query.typed_osda
        )
        for query in queries
    ]
    recipes = joined_recipes(tables)
    labels = ["framework", "osda"]
    return recipes[[*labels, *recipes.columns.drop(labels)]]


def sample(
    target: str | Path,
    osda: str,
    n: int = 1000,
    model: RecipeModel | str | Path | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """n recipes for a framework code or structure file, with an OSDA's SMILES, name or "none"."""
    return sample_queries([make_query(target, osda)], n, model, seed)
