"""Where the names of gels stand on a phase map."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Annotation

_CORNERS_PT = [(6, 5), (-6, -10), (6, -10), (-6, 5), (6, 14), (-6, -19), (6, -19), (-6, 14)]


def spread_labels(figure: Figure) -> None:
    """Move each gel's name to a corner of its mark where it covers no other, if there is one."""
    axes = figure.axes[0]
    if not (labels := [text for text in axes.texts if isinstance(text, Annotation)]):
        return
    figure.draw_without_rendering()
    taken = [text.get_window_extent() for text in axes.texts if text not in labels]
    for label in labels:
        boxes = []
        for corner in (corners := [label.xyann, *_CORNERS_PT]):
            put_at(label, corner)
            boxes.append(label.get_window_extent())
        left, right = axes.bbox.x0 - 5, axes.bbox.x1 + 5
        faults = [box.count_overlaps(taken) + (box.x0 < left or box.x1 > right) for box in boxes]
        put_at(label, corners[best := int(np.argmin(faults))])
        taken.append(boxes[best])


def put_at(label: Annotation, offset_pt: tuple[float, float]) -> None:
    label.xyann = offset_pt
    label.set_horizontalalignment("left" if offset_pt[0] > 0 else "right")
