"""One frame of lanes: sampled a column of pixels at a time, never a slice at a time."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QBrush, QColor, QImage, QPainter

from ascend_viewer.analysis.timeline.lanes import Origin, Timeline, Track, TrackKind
from ascend_viewer.analysis.timeline.pixels import NO_SLICE, Columns, sample_curve, sample_lanes
from ascend_viewer.i18n import ngettext
from ascend_viewer.model.demangling import demangled
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.time_axis import tick_step_ns, ticks_ns
from ascend_viewer.ui.charts.time_range import Span
from ascend_viewer.ui.pages.timeline.colours import is_dark, packed
from ascend_viewer.ui.pages.timeline.labels import Labels
from ascend_viewer.ui.pages.timeline.layout import Pane, Placed
from ascend_viewer.ui.pages.timeline.rows import LANE_PX, Row, RowKind, Strip
from ascend_viewer.ui.pages.timeline.shown import ShownRank
from ascend_viewer.ui.pages.timeline.wording import shift_text, style_title

_FAINTEST = 64  # the opacity of a pixel that is nearly all gap
_FAINTEST_SHARE = 16  # the same in the overlap lanes, which are read as shares of time
_LONE = 210  # the least opacity of a slice with nothing beside it, outside those lanes
_TWO_LINES_PX = 34
_DIMMED = 45
_SEAM = 70
_NARROWEST_LABELLED_PX = 36
_LABEL_INSET_PX = 4
_MOST_LABELS = 250
_INKS = (QColor("#141a24"), QColor("#f4f6fa"))


class Sampled(NamedTuple):
    """A row per strip and a column per pixel."""

    slices: np.ndarray
    styles: np.ndarray
    argb: np.ndarray


def sample_strips(shown: ShownRank, lanes: Sequence[int], columns: Columns) -> Sampled:
    slices, busy = sample_lanes([shown.timeline.lanes[lane] for lane in lanes], columns)
    if (hits := shown.hits) is None:
        opacity = _shades(shown.timeline, lanes, slices != NO_SLICE, busy)
    else:
        lit = hits.sample(lanes, slices, columns)
        is_lit = lit != NO_SLICE
        # Arithmetic, because choosing pixel by pixel is slow where hits are scattered.
        opacity = is_lit * np.uint32(255 - _DIMMED) + np.uint32(_DIMMED)
        slices += is_lit * (lit - slices)
    # The last pixel of a slice wider than three is a seam, or equal neighbours would merge.
    is_last = (slices[:, 3:-1] != slices[:, 4:]) & (slices[:, 3:-1] == slices[:, :-4])
    np.minimum(opacity[:, 3:-1], _SEAM, out=opacity[:, 3:-1], where=is_last)
    opacity *= slices != NO_SLICE
    styles = shown.timeline.slices["style"].take(slices, mode="clip")
    return Sampled(slices, styles, shown.colours.take(styles) | opacity << 24)


def _shades(
    timeline: Timeline, lanes: Sequence[int], is_drawn: np.ndarray, busy: np.ndarray
) -> np.ndarray:
    is_share = np.array([[timeline.track_of_lane[n].kind is TrackKind.OVERLAP] for n in lanes])
    faintest = np.where(is_share, _FAINTEST_SHARE, _FAINTEST).astype(np.float32)
    opacity = (busy * (255 - faintest) + (faintest + 0.5)).astype(np.uint32)
    has_neighbour = is_drawn[:, :-4] | is_drawn[:, 4:] | is_drawn[:, 1:-3] | is_drawn[:, 3:-1]
    is_lone = is_drawn[:, 2:-2] & ~has_neighbour & ~is_share
    np.maximum(opacity[:, 2:-2], _LONE, out=opacity[:, 2:-2], where=is_lone)
    return opacity


def image_of(argb: np.ndarray) -> QImage:
    height, width = argb.shape
    image = QImage(np.ascontiguousarray(argb).data, width, height, QImage.Format.Format_ARGB32)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


class LanePainter:
    """Paints the frames of one set of ranks."""

    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._titles = lru_cache(8192)(_titles)

    def paint(self, painter: QPainter, pane: Pane, span: Span, width_px: int) -> None:
        painter.setClipRect(0, pane.top_px, width_px, pane.bottom_px - pane.top_px)
        painter.setFont(self._labels.font)
        _paint_background(painter, pane, span, width_px)
        for shown, group in groupby(pane.rows, lambda placed: placed.row.shown):
            rows, columns = list(group), Columns(shown.zero_ns, *span, width_px)
            strips = [
                Strip(lane, placed.top_px + top_px, height_px)
                for placed in rows
                for lane, top_px, height_px in placed.row.strips
                if pane.top_px - height_px < placed.top_px + top_px < pane.bottom_px
            ]
            if strips:
                self._paint_strips(painter, shown, strips, columns)
            for placed in rows:
                if track := placed.row.curve:
                    _paint_curve(painter, placed, track, columns)

    def _paint_strips(
        self, painter: QPainter, shown: ShownRank, strips: list[Strip], columns: Columns
    ) -> None:
        sampled = sample_strips(shown, [strip.lane for strip in strips], columns)
        scale, width_px = painter.device().devicePixelRatioF(), columns.width_px
        image = image_of(sampled.argb).scaled(round(width_px * scale), len(strips))
        image.setDevicePixelRatio(scale)
        for index in np.flatnonzero((sampled.slices != NO_SLICE).any(axis=1)).tolist():
            _lane, top_px, height_px = strips[index]
            # Tiling a line of the screen's own pixels is several times faster than stretching it.
            line = QBrush(image.copy(0, index, image.width(), 1))
            painter.fillRect(0, top_px, width_px, height_px - (height_px >= LANE_PX), line)
        self._paint_labels(painter, shown.timeline, strips, sampled)

    def _paint_labels(
        self, painter: QPainter, timeline: Timeline, strips: list[Strip], sampled: Sampled
    ) -> None:
        is_tall = np.array([strip.height_px >= LANE_PX for strip in strips])
        rows, lefts_px, widths_px = _wide_runs(sampled.slices, is_tall)
        argb, styles = sampled.argb[rows, lefts_px + 1], sampled.styles[rows, lefts_px]
        inks = np.where(argb >> 24 == _DIMMED, len(_INKS), is_dark(argb))
        line_px = self._labels.height_px
        runs = np.column_stack([rows, lefts_px, widths_px, styles])
        for ink, colour in enumerate((*_INKS, QColor(theme.current().muted))):
            painter.setPen(colour)
            for row, left_px, width_px, style in runs[inks == ink].tolist():
                _lane, top_px, height_px = strips[row]
                lines = [self._titles(timeline, style)]
                if height_px >= _TWO_LINES_PX:
                    found = timeline.numbered(sampled.slices[row, left_px])
                    lines.append([duration_text(found.duration_ns), ""])  # whole, or not at all
                y_px = top_px + (height_px - 1 - len(lines) * line_px) / 2
                for titles in lines:
                    if text := self._labels.fitted(titles, width_px - 2 * _LABEL_INSET_PX):
                        painter.drawStaticText(left_px + _LABEL_INSET_PX, round(y_px), text)
                    y_px += line_px


def _titles(timeline: Timeline, style: int) -> list[str]:
    """Labels to try in turn: the name, its last part, and an operator's type."""
    origin = int(timeline.styles["origin"][style])
    titles = [style_title(origin, timeline.styles["name"][style])]
    if origin in (Origin.OPERATOR, Origin.COLLECTIVE) and (
        kind := timeline.styles["colour_key"][style]
    ):
        titles.append(kind)
    titles = [demangled(title) for title in titles]
    return [*dict.fromkeys(part for t in titles for part in (t, t.rpartition("/")[2]) if part)]


def _wide_runs(slices: np.ndarray, wanted_rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """The row, left edge and width of the slices that have room for a name."""
    begins = np.ones(slices.shape, bool)
    np.not_equal(slices[:, 1:], slices[:, :-1], out=begins[:, 1:])
    firsts = np.flatnonzero(begins)
    widths_px = np.diff(firsts, append=slices.size)
    wide = np.flatnonzero(widths_px >= _NARROWEST_LABELLED_PX)
    rows, lefts_px = np.divmod(firsts[wide], slices.shape[1])
    kept = np.flatnonzero(wanted_rows[rows] & (slices[rows, lefts_px] != NO_SLICE))
    kept = kept[np.argsort(-widths_px[wide[kept]], kind="stable")[:_MOST_LABELS]]
    return rows[kept], lefts_px[kept], widths_px[wide[kept]]


def row_background(kind: RowKind) -> QColor | None:
    colours = theme.current()
    colour = {RowKind.RANK: colours.selection, RowKind.SECTION: colours.window}.get(kind)
    return QColor(colour) if colour else None


def _paint_background(painter: QPainter, pane: Pane, span: Span, width_px: int) -> None:
    rule = QColor(theme.current().hover)
    for time_ns in ticks_ns(*span, tick_step_ns(*span, width_px)):
        x_px = int((time_ns - span[0]) / (span[1] - span[0]) * width_px)
        painter.fillRect(x_px, pane.top_px, 1, pane.bottom_px - pane.top_px, rule)
    for placed in pane.rows:
        if background := row_background(placed.row.kind):
            painter.fillRect(0, placed.top_px, width_px, placed.row.height_px, background)
        painter.fillRect(0, placed.bottom_px - 1, width_px, 1, rule)
        if remark := _remark(placed.row):
            painter.setPen(QColor(theme.current().muted))
            painter.drawText(2 * _LABEL_INSET_PX, placed.top_px + 15, remark)


def _remark(row: Row) -> str:
    """What a heading says where it has no thumbnail."""
    if row.kind is RowKind.TRACK or row.strips:
        return ""
    if row.kind is RowKind.RANK:
        shift_ns, notices = row.shown.shift_ns, row.shown.notices
        remarks = [notice.message for notice in notices if notice.severity == "info"]
        return " ".join([shift_text(shift_ns), *remarks] if shift_ns else remarks)
    count = len(row.tracks)
    text = ngettext("{count:,} counter", "{count:,} counters", count).format(count=count)
    return text if row.is_folded else ""


def _paint_curve(painter: QPainter, placed: Placed, track: Track, columns: Columns) -> None:
    """An area from the lowest value, or zero, to the curve; the row's height is its whole range."""
    shown, height_px = placed.row.shown, placed.row.height_px - 4
    low, high = shown.curve_ranges[track]
    values = sample_curve(*shown.curve(track), columns)
    tops = np.nan_to_num((high - values) / (high - low) if high > low else values * 0 + 1, nan=2)
    tops_px = (tops * (height_px - 1)).astype(np.int16)
    depths_px = np.arange(height_px, dtype=np.int16)[:, None] - tops_px
    colour = packed(theme.current().accent)
    inks = np.array([0, colour | 230 << 24, colour | 50 << 24], np.uint32)
    painter.drawImage(0, placed.top_px + 3, image_of(inks.take(depths_px + 1, mode="clip")))
