"""From a model's config to its generator and codec, ready for the first step."""

from dataclasses import replace
from typing import Any

import torch

from zeodiff.chemistry.gel import RouteTable
from zeodiff.data import codecs
from zeodiff.data.codecs import BaseCodec
from zeodiff.data.syntheses import SYSTEM
from zeodiff.errors import InputError
from zeodiff.literature.statistics import fit_statistics
from zeodiff.models.recipe_model import RecipeModel
from zeodiff.networks.encoders import encoder_arguments, encoder_class
from zeodiff.networks.generators import BaseGenerator, generator_class
from zeodiff.settings import arguments_for, check_values
from zeodiff.storage.plugins import module_names
from zeodiff.training.datamodule import RouteData
from zeodiff.training.published_pairs import as_reports


def generator_settings(model: dict[str, Any], encoder: dict[str, Any]) -> dict[str, Any]:
    """All of a model's config, but for the keys that training reads, goes to its generator."""
    ours = ("name", "generator", "codec", "training")
    settings = {key: value for key, value in model.items() if key not in ours}
    arguments_for(encoder_class(encoder), encoder_arguments(encoder), "encoder.", given="layout")
    generator = generator_class(model["generator"])
    return arguments_for(generator, settings | {"encoder": encoder}, "model.", given="layout")


def model_design(model: dict[str, Any], encoder: dict[str, Any]) -> dict[str, Any]:
    """The checked `model` and `encoder` configs, in the form that a model file keeps."""
    check_values(model, "model.", generator=str, codec=dict)
    check_values(model["codec"], "model.codec.", name=str)
    codec_settings = dict(model["codec"])
    codec, suited = codec_settings.pop("name"), generator_class(model["generator"]).codecs
    if suited and codec not in suited and codec in module_names(codecs.__name__):
        raise InputError(
            f"the {model['generator']} generator cannot model the numbers of the {codec} codec; "
            f"model.codec.name has to be {' or '.join(suited)}"
        )
    return {
        "generator": model["generator"],
        "settings": generator_settings(model, encoder),
        "codec": codec,
        "codec_settings": codec_settings,
    }


def untrained(
    design: dict[str, Any], data: RouteData, seed: int
) -> tuple[BaseCodec, BaseGenerator]:
    codec = codecs.codec_class(design["codec"]).fit(data.train, **design["codec_settings"])
    layout = data.layout(codec)
    torch.manual_seed(seed)
    try:
        generator = generator_class(design["generator"])(layout, **design["settings"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"the model and encoder settings make no model ({type(error).__name__}: {error}). "
            "HYDRA_FULL_ERROR=1 shows where"
        ) from error
    generator.check_settings()
    generator.check_size(len(data.systems))  # of all routes, or only a refit would find out
    return codec, generator


def prepared_model(
    design: dict[str, Any], data: RouteData, routes: RouteTable, seed: int
) -> RecipeModel:
    """A new model with all that needs no gradient fitted: its generator to `routes` of `data`."""
    codec, generator = untrained(design, data, seed)
    examples = data.examples(routes, codec, generator.needs_graphs)
    learnt: dict[str, Any] = {
        "systems": data.systems,
        "statistics": fit_statistics(routes).as_dict(),
    }
    if generator.reads_pairs(design["settings"]):
        pairs = data.pairs.beside(routes, data.withheld)
        examples = replace(examples, reports=as_reports(routes, pairs, generator.needs_graphs))
        if source := data.pairs.source:
            learnt["pairs"] = source | {"systems": pairs[SYSTEM].drop_duplicates().values.tolist()}
    generator.prepare(examples)
    return RecipeModel(generator, codec, design, data.source | learnt)
