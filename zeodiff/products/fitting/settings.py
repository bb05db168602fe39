"""What a fit of the model of products can be told."""

from dataclasses import dataclass

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt


@dataclass(frozen=True)
class FitSettings:
    """conf/fit_products.yaml explains each."""

    members: PositiveInt = 4
    steps: PositiveInt = 400
    hidden: PositiveInt = 96
    embedding: PositiveInt = 32
    weight_decay: NonNegativeFloat = 0.5
    gel_noise: NonNegativeFloat = 0.35
    osda_noise: NonNegativeFloat = 0.8
    own_penalty: NonNegativeFloat = 0.01
    ranking_weight: NonNegativeFloat = 0.5
    trees: PositiveInt = 120
    paper_evenness: NonNegativeFloat = 0.7
    failure_prior_spread: PositiveFloat = 0.3
    seed: NonNegativeInt = 0
