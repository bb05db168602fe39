"""Everything that is computed from a framework's structure, as plain data.

`python -m zeodiff.chemistry.framework_descriptors` rebuilds the shipped table of known frameworks.
"""

import json
from typing import Any

import numpy as np
from ase import Atoms

from zeodiff.chemistry.codes import TABLE_PATH
from zeodiff.chemistry.geometry.amd import average_minimum_distances
from zeodiff.chemistry.geometry.net import Net
from zeodiff.chemistry.geometry.pores import WATER_RADIUS_A, find_voids
from zeodiff.chemistry.geometry.rings import find_rings
from zeodiff.chemistry.geometry.topology import (
    describe_sites,
    ladder_shares,
    site_statistics,
    topology_key,
)
from zeodiff.chemistry.structure.bare import SILICON, bare_framework
from zeodiff.chemistry.structure.cell import reduce_cell
from zeodiff.chemistry.structure.files import iter_structures
from zeodiff.storage.atomic import write_text
from zeodiff.storage.datasets import data_path

RING_SIZES = range(3, 13)
PROBE_DIAMETERS_A = (4, 6, 8)
AMD_NEIGHBOURS = 100
DECIMALS = 4
# A code is read from the last of these that has it. PTY and SFS come from relaxed structures,
# which is what released models were trained on.
SOURCES = ("iza/recent", "iza/relaxed", "iza/cif")


def compute_descriptors(framework: Atoms) -> dict[str, Any]:
    """`topology_key`, `descriptors` and `blocks` (by block, then column) of a bare framework."""
    reduced = reduce_cell(framework)
    net, voids = Net(reduced), find_voids(reduced.atoms)
    rings, sites = find_rings(net), describe_sites(net)
    statistics = site_statistics(sites)
    free_a = voids.free_spheres_a()
    measures = {
        "framework_density": 1000 * net.size / voids.cell_volume_a3,
        "largest_included_sphere": voids.included_sphere_a(),
        "largest_free_sphere": free_a[0],
        "largest_free_sphere_2d": free_a[1],
        "largest_free_sphere_3d": free_a[2],
        "channel_dimensionality": rings.dimensionality,
        "accessible_volume_percent": 100 * voids.volume_share(WATER_RADIUS_A, reachable_only=True),
    }
    descriptors = {
        "t_atoms": int((framework.numbers == SILICON).sum()),
        "ring_sizes": sorted(rings.per_t_atom),
        **{name: round(value, 2) for name, value in measures.items()},
        "distinct_t_sites": len(sites),
        "td10": round(statistics["td10"], 1),
        "interrupted": statistics["t_interrupted"] > 0,
    }

    ring_counts = {str(size): rings.per_t_atom.get(size, 0.0) for size in RING_SIZES}
    ring_counts["larger"] = sum(n for size, n in rings.per_t_atom.items() if size > RING_SIZES[-1])
    amd = average_minimum_distances(reduced.atoms[: net.size], AMD_NEIGHBOURS)
    blocks = {
        "framework": {
            **measures,
            **{
                f"room_for_{d}a_percent": 100 * voids.volume_share(d / 2) for d in PROBE_DIAMETERS_A
            },
            "largest_ring": max(rings.per_t_atom, default=0),
            **{f"has_ring_{size}": count > 0 for size, count in ring_counts.items()},
        },
        "topology": {
            # A wide window can be drawn in hundreds of ways, hence the logarithm.
            **{f"log_rings_{size}_per_t": np.log1p(count) for size, count in ring_counts.items()},
            "has_odd_ring": any(size % 2 for size in rings.per_t_atom),
            **ladder_shares(net),
            **statistics,
        },
        "amd": {f"amd_{rank}": distance for rank, distance in enumerate(amd, 1)},
    }
    return {
        "topology_key": topology_key(sites),
        "descriptors": descriptors,
        "columns": {name: list(block) for name, block in blocks.items()},
        "blocks": {
            name: [round(float(value), DECIMALS) + 0.0 for value in block.values()]
            for name, block in blocks.items()
        },
    }


def compute_topology_key(framework: Atoms) -> str:
    return topology_key(describe_sites(Net(reduce_cell(framework))))


def rebuild_table() -> None:
    """From the IZA's idealised structures."""
    entries = iter_structures(map(data_path, SOURCES))
    lines = []
    for code, entry in sorted({entry.id: entry for entry in entries}.items()):
        record = compute_descriptors(bare_framework(entry.read()))
        columns = record.pop("columns")
        record["source"] = f"iza/{entry.source.parent.name}/{entry.source.name}"
        lines.append(f'"{code}": {json.dumps(record, separators=(",", ":"))}')
    frameworks = ",\n".join(lines)
    write_text(
        TABLE_PATH, f'{{"columns": {json.dumps(columns)},\n"frameworks": {{\n{frameworks}\n}}}}\n'
    )


if __name__ == "__main__":
    rebuild_table()
