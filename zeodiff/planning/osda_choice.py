"""The OSDA's part in a plan: which to take, whether it can fit, and what else it is known for."""

from collections.abc import Collection
from functools import cache, lru_cache

from zeodiff.cautions import Caution, note, warning
from zeodiff.chemistry.composition_classes import possible_classes
from zeodiff.chemistry.names import osda_label
from zeodiff.chemistry.target import Target
from zeodiff.docking.ranking.answer import OsdaRanking, products_text
from zeodiff.docking.ranking.chooser import OsdaChooser
from zeodiff.docking.ranking.notes import strong_binders
from zeodiff.docking.ranking.precedent_features import kindred_classes
from zeodiff.docking.ranking.ranker import load_osda_ranker
from zeodiff.docking.ranking.verdict import why_it_cannot_fit
from zeodiff.errors import Misfit
from zeodiff.planning.wishes import Wishes

Pairs = Collection[tuple[str | None, str]]  # of framework code and OSDA key
_ALTERNATIVES = 3
# So few papers, when both the OSDA and the framework have many others, are no precedent to rely on.
_STRAY_PAPERS, _STRAY_SHARE = 2, 0.05
_why_not = lru_cache(maxsize=1024)(why_it_cannot_fit)


@cache
def _chooser() -> OsdaChooser:
    return OsdaChooser(progress=True)


def _classes(target: Target, wishes: Wishes) -> frozenset[str] | None:
    constraints = wishes.constraints(target.material)
    return possible_classes(constraints.present, constraints.absent) or None


def osdas_for(target: Target, wishes: Wishes, n: int = 10) -> OsdaRanking:
    """The ranking of the published OSDAs, for the composition that the wishes allow."""
    return _chooser().rank(target, n, classes=_classes(target, wishes))


def _label(key: str) -> str:
    return osda_label(key) or "This OSDA"


def _is_published(target: Target, key: str, at_hand: Pairs) -> bool:
    code = target.framework.code
    return code in load_osda_ranker().record.products(key) or (code, key) in at_hand


def _known_for(target: Target, key: str, at_hand: Pairs) -> list[str]:
    record, code = load_osda_ranker().record, target.framework.code
    products, name = record.products(key), code or target.title
    lead, listed = f"{_label(key)} is known for other frameworks", products_text(products)
    if not _is_published(target, key, at_hand):
        own = ", ".join(sorted(str(made) for made, osda in at_hand if osda == key))
        evidence = f"By papers: {listed}." if products else f"In your routes: {own}."
        return [f"{lead}, and not for {name}. {evidence}"] if products or own else []
    if code not in products:
        return []
    here, its_own = products[code], sum(products.values())
    targets_own = record.papers()[record.frameworks.index(code)].sum()
    if here <= _STRAY_PAPERS and here < _STRAY_SHARE * min(its_own, targets_own):
        return [f"{lead}: only {here} of its {its_own} papers gave {name}. By papers: {listed}."]
    return []


def refuse_misfit(target: Target, key: str, wishes: Wishes, at_hand: Pairs = ()) -> None:
    """Raise `Misfit` for a molecule that cannot fit, unless the pair has been made all the same.

    `at_hand` are pairs from the user's own routes and model, which count as published.
    """
    if not key or _is_published(target, key, at_hand):
        return
    if reason := _why_not(target.framework, key):
        better = osdas_for(target, wishes, _ALTERNATIVES).osdas
        instead = f"Better to try: {'; '.join(found.to_type for found in better)}."
        sentences = [
            *_known_for(target, key, at_hand),
            f"{_label(key)} does not fit {target.title}, so there are no recipes. {reason}",
            instead if better else "No published OSDA fits it either.",
        ]
        raise Misfit(" ".join(sentences))


def osda_cautions(target: Target, key: str, wishes: Wishes, at_hand: Pairs = ()) -> list[Caution]:
    """What to read before any recipe for this pair."""
    if not key:
        return []
    cautions = list(map(warning, _known_for(target, key, at_hand)))
    if reason := _why_not(target.framework, key):
        if _is_published(target, key, at_hand):
            lead = (
                f"This pair is published, but {osda_label(key) or 'the OSDA'} does not fit, so it "
                "is probably not occluded whole. It may be only a base, or break down in the gel."
            )
        else:
            lead = f"{_label(key)} does not fit {target.title}, so expect another product."
        cautions.append(warning(f"{lead} {reason}"))
    return cautions + _other_compositions(target, key, _classes(target, wishes))


def _other_compositions(target: Target, key: str, classes: frozenset[str] | None) -> list[Caution]:
    record, code = load_osda_ranker().record, target.framework.code
    made = record.compositions(key, code)
    if not made or record.reports(key, code, kindred_classes(classes)):
        return []
    text = f"{_label(key)} has made {code} only as {' or '.join(made[:3])}"
    return [warning(f"{text}, and may not make it in this composition.")]


def best_osda(target: Target, wishes: Wishes) -> tuple[str, Caution]:
    """The first strong binder of the ranking's first ten, or "none", with a word on the choice."""
    ranking = osdas_for(target, wishes)
    if not ranking.osdas:
        return "none", warning(f"No published OSDA fits {target.title}, so these gels have none.")
    best = strong_binders(list(ranking.osdas))[0]
    others = [found for found in ranking.osdas if found is not best][:_ALTERNATIVES]
    place = ranking.osdas.index(best) + 1
    text = (
        f"The OSDA is number {place} of the {ranking.fitting:,} published ones that fit, and binds "
        f"with {best.binding_kj_mol_si:.1f} kJ/mol Si."
    )
    if others:
        text += f" Others to try: {'; '.join(found.to_type for found in others)}."
    return best.to_type, note(text)
