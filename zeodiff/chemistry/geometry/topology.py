"""What surrounds each T site in the net: coordination sequence, circuits and double rings."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from zeodiff.chemistry.geometry.net import Net

SHELLS = 12
LONGEST_CIRCUIT = 16
DOUBLE_RINGS = (3, 4, 6, 8)
ENDLESS_LADDER = 19  # More four-rings in a row than any double ring has.


@dataclass(frozen=True)
class Site:
    """`circuits` is the point symbol: the size and number of shortest circuits at each angle."""

    sequence: tuple[int, ...]
    circuits: tuple[tuple[int, int], ...]


def describe_sites(net: Net, shells: int = SHELLS) -> dict[Site, Fraction]:
    """The topologically distinct T sites, with their shares of the T atoms."""
    sites: dict[Site, Fraction] = {}
    for atom, share in zip(net.sites, net.shares, strict=True):
        site = Site(net.sequence(atom, shells), net.circuits(atom, LONGEST_CIRCUIT))
        sites[site] = sites.get(site, 0) + Fraction(round(share * net.size), net.size)
    return sites


def topology_key(sites: dict[Site, Fraction]) -> str:
    """The same for any cell and geometry of one net, and different for every known framework."""
    listing = sorted((site.sequence, site.circuits, str(share)) for site, share in sites.items())
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:16]


def site_statistics(sites: dict[Site, Fraction]) -> dict[str, float]:
    """Means over the T atoms."""
    shares = np.array([float(share) for share in sites.values()])
    sequences = np.array([site.sequence for site in sites])
    angles = [Counter(min(size, 9) for size, _ in site.circuits) for site in sites]
    totals = 1 + sequences[:, :10].sum(axis=1)
    td10 = shares @ totals
    columns = {f"shell_{n}": sequences[:, n - 1] for n in range(2, 7)}
    for size in range(3, 10):
        name = "9_or_more" if size == 9 else size
        columns[f"angles_in_circuit_{name}"] = np.array([count[size] / 6 for count in angles])
    for size, most in ((4, 3), (5, 5), (6, 4)):
        capped = np.array([min(count[size], most) for count in angles])
        for number in range(most + 1):
            columns[f"t_with_{number}_angles_in_circuit_{size}"] = capped == number
    columns["t_in_circuits_4_and_5"] = np.array([count[4] * count[5] > 0 for count in angles])
    columns["t_in_odd_circuit"] = np.array([any(n % 2 for n, _ in s.circuits) for s in sites])
    columns["t_interrupted"] = sequences[:, 0] < 4
    return {name: float(shares @ values) for name, values in columns.items()} | {
        "td10": float(td10),
        "td10_spread": float(np.sqrt(shares @ (totals - td10) ** 2) / td10),
        "site_entropy": float(-shares @ np.log(shares)),
    }


def ladder_shares(net: Net) -> dict[str, float]:
    """The share of T atoms in each kind of ladder of four-rings.

    A ladder that closes is a double ring, such as d4r. One that never ends is a double chain: the
    crankshaft, zigzag or sawtooth.
    """
    kinds = [
        set().union(*(_ladders(net, [(atom, other)]) for other in net.neighbours(atom)))
        for atom in net.sites
    ]
    names = [*(f"d{size}r" for size in DOUBLE_RINGS), "double_chain", "ladder_2", "ladder_3"]
    return {f"t_in_{n}": float(net.shares @ [n in found for found in kinds]) for n in names}


def _ladders(net: Net, rungs: list[tuple[int, int]]) -> set[str]:
    """The kinds of ladder that begin with these rungs."""
    if len(rungs) > ENDLESS_LADDER:
        return {"double_chain"}
    kinds = {f"ladder_{len(rungs) - 1}"}
    used = {node for rung in rungs for node in rung}
    left, right = rungs[-1]
    for next_left in net.neighbours(left):
        for next_right in set(net.neighbours(right)) & set(net.neighbours(next_left)):
            if (next_left, next_right) == rungs[0]:
                kinds.add(f"d{len(rungs)}r")
            elif used.isdisjoint((next_left, next_right)):
                kinds |= _ladders(net, [*rungs, (next_left, next_right)])
    return kinds
