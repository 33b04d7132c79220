"""Where the marks of the waterfall and of the aligned layers lie, as shares of the width."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.compare.alignment import SAME
from ascend_viewer.analysis.compare.layers import AlignedLayer
from ascend_viewer.analysis.compare.verdict import Outcome
from ascend_viewer.analysis.compare.waterfall import Part
from ascend_viewer.i18n import _
from ascend_viewer.model.demangling import demangled
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.wording import bar_title, signed_duration

_CUT_BELOW = 0.25
"""If the changes span less of the longer time than this, the axis does not start at zero."""


class WaterfallEntry(NamedTuple):
    """One line of the waterfall. Texts are translated."""

    title: str
    start: float
    end: float
    text: str
    detail: str
    tone: str
    """`total`, `cut` (a total drawn without its start), `better`, `worse`, `noise` or `unequal`."""
    type: str | None = None


class Box(NamedTuple):
    type: str
    start: float
    end: float
    time_ns: float
    band: int

    @property
    def label(self) -> str:
        return demangled(self.type)


class LayerPicture(NamedTuple):
    """Two rows of kernels on one scale, in the order of their bands."""

    rows: tuple[list[Box], list[Box]]
    spans: list[tuple[float, float, float, float]]
    """For each band, its start and end in the upper row and in the lower."""
    changes: list[str | None]
    """For each band what happened, translated; None if it stayed the same."""
    titles: tuple[str, str]


def waterfall_entries(change: Change, by_block: bool) -> list[WaterfallEntry]:
    if (verdict := change.verdict) is None:
        return []
    bars = change.by_block if by_block else change.by_type
    levels_ns = verdict.before_ns + np.cumsum([0, *(bar.difference_ns for bar in bars)])
    low_ns, high_ns = levels_ns.min(), levels_ns.max()
    # Noise is not magnified.
    is_cut = np.nan_to_num(verdict.noise_ns) < high_ns - low_ns < _CUT_BELOW * high_ns
    zero_ns = max(2 * low_ns - high_ns, 0) if is_cut else min(low_ns, 0)
    places = ((levels_ns - zero_ns) / (high_ns - zero_ns)).tolist()

    def total(title: str, place: float, time_ns: float) -> WaterfallEntry:
        return WaterfallEntry(
            title, 0, place, duration_text(time_ns), "", "cut" if is_cut else "total"
        )

    entries = [total(_("Baseline"), places[0], verdict.before_ns)]
    has_names = any(bar.name for bar in bars)
    for bar, start, end in zip(bars, places, places[1:], strict=False):
        is_all = bar.part is Part.COMPUTING and not has_names
        tone = "noise" if not bar.stands_out else "worse" if end > start else "better"
        entries.append(
            WaterfallEntry(
                _("Computing") if is_all else bar_title(bar, by_block),
                start,
                end,
                signed_duration(bar.difference_ns),
                f"{duration_text(round(bar.before_ns))} → {duration_text(round(bar.after_ns))}",
                "unequal" if verdict.outcome is Outcome.UNEQUAL_WORK else tone,
                None if by_block else bar.name,
            )
        )
    return [*entries, total(_("Candidate"), places[-1], verdict.after_ns)]


def layer_picture(layer: AlignedLayer) -> LayerPicture:
    patterns = layer.before, layer.after
    full_ns = max(pattern.time_ns for pattern in patterns) or 1
    rows: tuple[list[Box], list[Box]] = [], []
    spans, reached = [], [0.0, 0.0]
    for number, band in enumerate(layer.bands):
        starts = list(reached)
        for side, places in enumerate((band.before, band.after)):
            for kernel in map(patterns[side].kernels.row, places):
                time_ns, start = kernel["time_ns"] or 0, reached[side]
                reached[side] += time_ns / full_ns
                rows[side].append(Box(kernel["type"] or "", start, reached[side], time_ns, number))
        spans.append((starts[0], reached[0], starts[1], reached[1]))
    changes = [
        None
        if band.change == SAME
        else _(band.change)
        + f" {len(band.before)} → {len(band.after)}" * (len(band.before) + len(band.after) > 2)
        for band in layer.bands
    ]
    before, after = (
        f"{title} · {duration_text(pattern.time_ns)}"
        for title, pattern in zip((_("Baseline"), _("Candidate")), patterns, strict=True)
    )
    return LayerPicture(rows, spans, changes, (before, after))
