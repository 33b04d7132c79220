"""The colour of each box: its family's, or the one that an overlay gives it."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.graphs.boxes import HIDDEN
from ascend_viewer.i18n import _
from ascend_viewer.tables.colour_keys import family_key
from ascend_viewer.ui import theme
from ascend_viewer.ui.pages.graph.overlay import Overlay
from ascend_viewer.ui.pages.graph.scene import FAMILIES, NO_FAMILY, Scene

_UNCOLOURED = "idle"
_SCOPE = "muted"


class Colouring(NamedTuple):
    """The colours of boxes, by name so that they follow the theme. See `colour_of`."""

    names: list[str]
    of_box: np.ndarray
    """Indices of `names`."""
    legend: list[tuple[str, str]]
    badges: dict[int, str]
    """By box."""


def colouring_of(scene: Scene, overlay: Overlay | None) -> Colouring:
    if overlay is not None:
        return _overlaid(scene, overlay)
    names = [*map(family_key, FAMILIES), _SCOPE]
    titles = [*map(_, FAMILIES), _("collapsed scope")]
    present = np.flatnonzero(np.bincount(scene.families, minlength=NO_FAMILY + 1)).tolist()
    return Colouring(names, scene.families, [(names[at], titles[at]) for at in present], {})


def colour_of(name: str) -> str:
    if name.startswith("<"):
        return theme.type_colour(name)
    return getattr(theme.current(), name, name)


def _overlaid(scene: Scene, overlay: Overlay) -> Colouring:
    boxes = scene.boxes
    of_node, is_folded = boxes.of_node.tolist(), boxes.is_folded.tolist()
    weights = np.zeros(len(of_node))
    if overlay.weights is not None:
        weights[: len(overlay.weights)] = np.nan_to_num(overlay.weights[: len(weights)])

    def by_box(positions: list[int]) -> dict[int, int]:
        """The node that stands for each box: the heaviest, then the first that is not folded."""
        drawn = (at for at in positions if at < len(of_node) and of_node[at] != HIDDEN)
        ranked = sorted(drawn, key=lambda at: (weights[at], -is_folded[at], -at))
        return {of_node[at]: at for at in ranked}

    numbers = {_UNCOLOURED: 0}
    of_box = np.zeros(len(boxes), np.int64)
    for box, position in by_box(list(overlay.colours)).items():
        of_box[box] = numbers.setdefault(overlay.colours[position], len(numbers))
    badges = {
        box: overlay.badges[position]
        for box, position in by_box(list(overlay.badges)).items()
        if not boxes.scopes[box]
    }
    return Colouring(list(numbers), of_box, list(overlay.legend), badges)
