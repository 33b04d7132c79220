"""Where each row lies on the screen. Pinned rows stay under the axis; the rest scroll."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from ascend_viewer.ui.charts.time_plot import AXIS_HEIGHT_PX
from ascend_viewer.ui.charts.time_range import Span
from ascend_viewer.ui.pages.timeline.rows import (
    LANE_PX,
    LINE_PX,
    Arrangement,
    Row,
    Strip,
    pinned_rows,
    scrolling_rows,
    section_key,
    track_key,
)
from ascend_viewer.ui.pages.timeline.shown import ShownRank, Spot

_MOST_PINNED_SHARE = 0.6


class Placed(NamedTuple):
    row: Row
    top_px: int

    @property
    def bottom_px(self) -> int:
        return self.top_px + self.row.height_px


class Pane(NamedTuple):
    """A band of the screen, to which its rows are clipped."""

    top_px: int
    bottom_px: int
    rows: list[Placed]


class LaneLayout(QObject):
    """Shared by the canvas and the headers beside it, whose y coordinates agree."""

    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.ranks: Sequence[ShownRank] = ()
        self.arrangement = Arrangement()
        self.pinned: list[Row] = []
        self.rows: list[Row] = []
        self.scroll_px = 0
        self._height_px = 0
        self._tops_px = [0]
        self._index_of: dict[str, int] = {}

    @property
    def pinned_bottom_px(self) -> int:
        wanted_px = sum(row.height_px for row in self.pinned)
        return AXIS_HEIGHT_PX + min(wanted_px, int(self._height_px * _MOST_PINNED_SHARE))

    @property
    def page_px(self) -> int:
        return max(self._height_px - self.pinned_bottom_px, 0)

    @property
    def most_scroll_px(self) -> int:
        return max(self._tops_px[-1] - self.page_px, 0)

    def set_ranks(self, ranks: Sequence[ShownRank]) -> None:
        self.ranks = ranks
        self.rearrange()

    def set_height(self, height_px: int) -> None:
        self._height_px = height_px
        self.scroll_to(self.scroll_px)

    def rearrange(self) -> None:
        """Call after changing `arrangement`."""
        self.pinned = pinned_rows(self.ranks, self.arrangement)
        self.rows = list(scrolling_rows(self.ranks, self.arrangement))
        self._tops_px = [0, *accumulate(row.height_px for row in self.rows)]
        self._index_of = {row.key: index for index, row in enumerate(self.rows)}
        self.scroll_to(self.scroll_px)

    def fit_depths(self, span: Span, anchor_px: float) -> None:
        """Give tracks only the lanes that a span needs. The row at `anchor_px` stays in place."""
        if any([shown.fit_depths(span) for shown in self.ranks]):  # noqa: C419, every rank
            anchor = self.row_at(max(anchor_px, self.pinned_bottom_px))
            self.rearrange()
            if anchor and (index := self._index_of.get(anchor.row.key)) is not None:
                self.scroll_by(self._placed(index).top_px - anchor.top_px)

    def scroll_to_rank(self, shown: ShownRank) -> None:
        self.scroll_to(self._tops_px[self._index_of.get(shown.key, 0)])

    def scroll_to(self, scroll_px: float) -> None:
        self.scroll_px = round(min(max(scroll_px, 0), self.most_scroll_px))
        self.changed.emit()

    def scroll_by(self, by_px: float) -> None:
        self.scroll_to(self.scroll_px + by_px)

    def toggle_fold(self, row: Row) -> None:
        self.arrangement.folded[row.key] = not row.is_folded
        self.rearrange()

    def toggle_pin(self, row: Row) -> None:
        pinned = self.arrangement.pinned
        (pinned.remove if row.key in pinned else pinned.append)(row.key)
        self.rearrange()

    def hide(self, row: Row) -> None:
        self.arrangement.hidden.add(row.key)
        self.arrangement.pinned = [key for key in self.arrangement.pinned if key != row.key]
        self.rearrange()

    def fold_all(self, is_folded: bool) -> None:
        for shown in self.ranks:
            keys = [section_key(shown, tracks[0]) for tracks in shown.sections]
            keys += [track_key(shown, t) for t in shown.deep_tracks]
            self.arrangement.folded |= dict.fromkeys(keys, is_folded)
            self.arrangement.folded[shown.key] = False
        self.rearrange()

    def reset(self, arrangement: Arrangement | None = None) -> None:
        self.arrangement = arrangement or Arrangement()
        self.rearrange()

    def panes(self) -> tuple[Pane, Pane]:
        """The pinned rows, and the others that are on the screen."""
        split_px = self.pinned_bottom_px
        first = bisect_right(self._tops_px, self.scroll_px) - 1
        last = min(bisect_right(self._tops_px, self.scroll_px + self.page_px), len(self.rows))
        return (
            Pane(AXIS_HEIGHT_PX, split_px, self._placed_pinned()),
            Pane(split_px, self._height_px, [self._placed(i) for i in range(first, last)]),
        )

    def rows_between(self, top_px: float, bottom_px: float) -> list[Placed]:
        return [
            placed
            for pane in self.panes()
            for placed in pane.rows
            if max(placed.top_px, pane.top_px) <= bottom_px
            and top_px < min(placed.bottom_px, pane.bottom_px)
        ]

    def row_at(self, y_px: float) -> Placed | None:
        return next(iter(self.rows_between(y_px, y_px)), None)

    def strip_of(self, spot: Spot) -> Strip | None:
        """Where a slice's lane is, on or off the screen; its row's line if it is folded away."""
        placed = self._find(spot)
        if placed is None:
            return None
        folded = Strip(spot.slice.lane, (LINE_PX - LANE_PX) // 2, LANE_PX)
        strip = next((s for s in placed.row.strips if s.lane == spot.slice.lane), folded)
        return strip._replace(top_px=placed.top_px + strip.top_px)

    def is_pinned(self, spot: Spot) -> bool:
        return track_key(spot.shown, spot.slice.track) in self.arrangement.pinned

    def bring_into_view(self, spot: Spot) -> None:
        placed = self._find(spot)
        if placed is None or placed.row.is_folded:
            self.arrangement.uncover(spot.shown, spot.slice.track)
            self.rearrange()
        strip, top_px = self.strip_of(spot), self.pinned_bottom_px
        if strip is None or self.is_pinned(spot):
            return
        # Scroll as little as possible, so that the slice selected before may stay in view.
        room_px = min(2 * LINE_PX, self.page_px // 3)
        if strip.top_px < top_px:
            self.scroll_by(strip.top_px - top_px - room_px)
        elif (below_px := strip.top_px + strip.height_px - self._height_px) > 0:
            self.scroll_by(below_px + room_px)

    def _find(self, spot: Spot) -> Placed | None:
        """The row of a slice's track, or the heading that it is folded into."""
        shown, track = spot.shown, spot.slice.track
        keys = track_key(shown, track), section_key(shown, track), shown.key
        if pinned := next((p for p in self._placed_pinned() if p.row.key == keys[0]), None):
            return pinned
        rows = (self._placed(self._index_of[key]) for key in keys if key in self._index_of)
        return next((placed for placed in rows if track in placed.row.tracks), None)

    def _placed(self, index: int) -> Placed:
        top_px = self.pinned_bottom_px + self._tops_px[index] - self.scroll_px
        return Placed(self.rows[index], top_px)

    def _placed_pinned(self) -> list[Placed]:
        tops_px = accumulate((row.height_px for row in self.pinned), initial=AXIS_HEIGHT_PX)
        return list(map(Placed, self.pinned, tops_px))
