"""From a target and an OSDA to a few recipes, each with its weigh-out and its evidence."""

from pathlib import Path

from zeodiff.chemistry.target import TargetLike, find_target
from zeodiff.literature.published import load_literature
from zeodiff.models.gel_generator import GeneratorLike, as_generator
from zeodiff.planning.contents import Plan
from zeodiff.planning.planner import Planner
from zeodiff.planning.weigh_out import Bench
from zeodiff.planning.wishes import Wishes
from zeodiff.products.model import ProductModelLike


def suggest(
    target: TargetLike,
    osda: str,
    wishes: Wishes | None = None,
    bench: Bench | None = None,
    n: int = 10,
    model: GeneratorLike = None,
    seed: int = 0,
    literature: str | Path | None = None,
    insist: bool = False,
    product_model: ProductModelLike = None,
) -> Plan:
    """A few recipes to run, the best supported first, each with masses, cautions and precedents.

    Parameters
    ----------
    target
        A framework code, a material's name, a structure file, an `ase.Atoms` or a `Target`.
    osda
        A name or a SMILES, or "none". One that is given as a salt is weighed as that salt.
    wishes
        Components to require or exclude, and bounds on ratios, temperature (°C) and time (h).
    bench
        Your reagents, and the size of the batch. The default fills a 23 mL liner to 60%.
    n
        The most recipes to give, up to 100. There are fewer if fewer are worth running.
    model
        A model file or any `GelGenerator`, in place of the shipped model.
    seed
        The same seed gives the same plan.
    literature
        A table of routes in ZeoSyn's columns to take precedents from. The default is ZeoSyn, if
        it is on this machine.
    insist
        Give recipes even for an OSDA that cannot fit. Otherwise, unless the pair is published,
        an `InputError` gives the reason and better OSDAs.
    product_model
        A model of products, or its file, in place of the shipped one. The shipped one has seen
        every published pair, so it helps to choose only for the shipped generator.

    Examples
    --------
    >>> plan = suggest("SSZ-13", "TMAda", Wishes(without=["F"]), n=2)
    >>> [recipe.family for recipe in plan.recipes]
    ['aluminosilicate', 'aluminosilicate']
    >>> round(plan.recipes[0].weigh_out.volume_ml, 1)
    13.8
    """
    found, published = find_target(target), load_literature(literature)
    planner = Planner(
        as_generator(model), published, bench or Bench(), wishes or Wishes(), n, seed, insist
    )
    return planner.with_products(product_model).plan(found, osda)
