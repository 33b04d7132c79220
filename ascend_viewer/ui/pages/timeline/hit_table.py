"""The table of a search's hits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal, SignalInstance

from ascend_viewer.analysis.timeline.search import Hits
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.table import Column, Kind, Table
from ascend_viewer.ui.pages.timeline.shown import ShownRank, Spot
from ascend_viewer.ui.pages.timeline.wording import lane_title, style_titles
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.data_table import DataTable

MOST_ROWS = 100_000
"""The most hits that are listed for each rank."""

_RANK = Column("rank", N_("Rank"))
_COLUMNS = (
    Column("name", N_("Name")),
    Column("lane", N_("Lane")),
    Column(
        "startTime",
        N_("Start Time"),
        Kind.MILLISECONDS,
        help=N_("The time as the timeline's axis shows it."),
    ),
    Column("duration", N_("Duration"), Kind.MICROSECONDS, adds_up=True),
)


class _Listed(NamedTuple):
    ranks: list[ShownRank]
    table: Table
    total: int
    total_ns: int


class HitTable(DataTable):
    hit_selected = Signal(object)
    hit_activated = Signal(object)
    """Both carry a `Spot`."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state, "timeline-hits", filters=False)
        self._listing = state.channel(self, outlives_scope=True)
        self._ranks: list[ShownRank] = []
        self.count.hide()  # the title has it
        self.row_selected.connect(lambda row: self._emit(self.hit_selected, row))
        self.row_activated.connect(lambda row: self._emit(self.hit_activated, row))

    def list_hits(self, ranks: Sequence[ShownRank]) -> None:
        found = {shown: shown.hits for shown in ranks if shown.hits is not None}
        self._listing.run(lambda: _listed(found), self._present)

    def follow(self, spot: Spot | None) -> None:
        """Select the row of the selected slice."""
        if self.table is None:
            return
        place = self._ranks.index(spot.shown) if spot and spot.shown in self._ranks else -1
        is_it = self.table.data["place"] == place
        rows = np.flatnonzero(is_it & (self.table.data["number"] == (spot and spot.slice.number)))
        if not np.isin(rows, self.selected_rows).any():
            self.select_row(int(rows[0]) if len(rows) else None)

    def forget(self) -> None:
        self._listing.drop()
        self._ranks = []
        self.set_title("")
        self.show_message("")

    def _present(self, listed: _Listed) -> None:
        self._ranks, total = listed.ranks, listed.total
        title = ngettext("{count:,} hit, {time} in total", "{count:,} hits, {time} in total", total)
        if len(listed.table) < total:
            title = _("{count:,} hits, {time} in total; the longest are listed")
        self.set_title(title.format(count=total, time=duration_text(listed.total_ns)))
        self.set_table(listed.table)

    def _emit(self, signal: SignalInstance, row: int) -> None:
        if self.table is not None:
            shown = self._ranks[self.table.data["place"][row]]
            signal.emit(Spot(shown, shown.timeline.numbered(self.table.data["number"][row])))


def _listed(found: dict[ShownRank, Hits]) -> _Listed:
    parts, total_ns = [], 0
    for place, (shown, hits) in enumerate(found.items()):
        numbers, own_ns = hits.longest(MOST_ROWS)
        parts.append(_rows(shown, numbers).assign(place=np.full(len(numbers), place)))
        total_ns += own_ns
    columns = (_COLUMNS[0], *[_RANK] * (len(found) > 1), *_COLUMNS[1:])
    table = Table(columns, Frame.concat(parts), sort="startTime")
    return _Listed(list(found), table, sum(map(len, found.values())), total_ns)


def _rows(shown: ShownRank, numbers: np.ndarray) -> Frame:
    timeline = shown.timeline
    slices, lanes = timeline.slices.take(numbers), timeline.lanes_of_slices(numbers)
    used = group_rows(lanes)
    titles = Text.of(lane_title(timeline.track_of_lane[lane]) for lane in lanes[used.first_rows])
    return Frame(
        name=style_titles(timeline.styles)[slices["style"]],
        rank=Text.repeat(shown.title, len(numbers)),
        lane=titles[used.ids],
        startTime=slices["start_ns"] - shown.zero_ns,
        duration=slices["end_ns"] - slices["start_ns"],
        number=numbers,
    )
