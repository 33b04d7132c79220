"""Times as colours on the drawing."""

import numpy as np

from ascend_viewer.analysis.graphs.times import GraphTimes
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui.pages.graph.overlay import Overlay

RAMP = ("#f7e6a6", "#f6c96b", "#f3a351", "#ec7a48", "#dc4f45")
"""From short to long. Each is darker than the last, so the order needs no sense of colour."""
MARKED = "#6c9ee8"


def heat_overlay(times: GraphTimes, figure: str, marked: np.ndarray, title: str) -> Overlay | None:
    """Colours nodes by time, in equal steps from 0 to the longest. None if no node ran."""
    time_ns, counts = times.of_nodes(figure), times.of_nodes("count")
    if not len(positions := np.flatnonzero(time_ns > 0)):
        return None
    step_ns = float(time_ns[positions].max()) / len(RAMP)
    steps = np.ceil(time_ns[positions] / step_ns).clip(1, len(RAMP)).astype(int) - 1
    colours = dict(zip(positions.tolist(), map(RAMP.__getitem__, steps.tolist()), strict=True))
    # One badge for each group, since a time on every node would read as that node's own.
    leading = positions[np.unique(times.groups[positions], return_index=True)[1]]
    badges = {position: duration_text(time_ns[position]) for position in leading.tolist()}
    if figure == "total_ns":
        badges = {
            n: f"{text} · {counts[n]:,.0f}×" if counts[n] > 1 else text
            for n, text in badges.items()
        }
    limits = [f"≤ {duration_text(step_ns * (n + 1))}" for n in range(len(RAMP))]
    legend = list(zip(RAMP, (f"{title} {limits[0]}", *limits[1:]), strict=True))
    legend += [(MARKED, _("Selected"))] if len(marked) else []
    colours |= dict.fromkeys(marked.tolist(), MARKED)
    return Overlay(colours, badges, legend, np.nan_to_num(time_ns))
