"""The table of what the chosen range holds."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from ascend_viewer.analysis.timeline.ranges import Chosen, RangeStatistics, range_statistics
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.table import Column, Kind, Table
from ascend_viewer.ui.pages.timeline.lane_sets import LaneSet
from ascend_viewer.ui.pages.timeline.wording import style_titles
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel
from ascend_viewer.ui.widgets.data_table import DataTable

_TIMES = {
    "total_ns": Column(
        "wallTime",
        N_("Total Time"),
        Kind.MICROSECONDS,
        adds_up=True,
        help=N_("The total time that lies inside the range."),
    ),
    "self_ns": Column(
        "selfTime",
        N_("Self Time"),
        Kind.MICROSECONDS,
        adds_up=True,
        help=N_("The time without the calls nested inside."),
    ),
    "union_ns": Column(
        "unionTime",
        N_("Time Covered"),
        Kind.MICROSECONDS,
        help=N_("Overlapping time is counted once."),
    ),
    "mean_ns": Column("avgTime", N_("Avg Time"), Kind.MICROSECONDS),
    "max_ns": Column("maxTime", N_("Max Time"), Kind.MICROSECONDS),
    "min_ns": Column("minTime", N_("Min Time"), Kind.MICROSECONDS),
}
_COLUMNS = (
    Column("name", N_("Name")),
    Column("count", N_("Count"), Kind.COUNT, adds_up=True),
    *_TIMES.values(),
)


class RangePanel(DataTable):
    name_chosen = Signal(str)
    lanes_chosen = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(state, "timeline-range", filters=False)
        self._counting = state.channel(self)
        self.totals = ElidedLabel()
        self.lanes = QComboBox(maxVisibleItems=24)
        self.lanes.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.lanes.setMaximumWidth(300)
        self.lanes.setToolTip(_("Which lanes are counted"))
        self.lanes.setAccessibleName(self.lanes.toolTip())
        self.lanes_key = ""
        """The key of the `LaneSet` that the user chose, if any."""
        self.bar.insertWidget(0, self.lanes)
        self.bar.insertWidget(1, self.totals)
        self.lanes.activated.connect(self._choose_lanes)
        self.row_activated.connect(self._choose_name)

    def offer(self, sets: Sequence[LaneSet]) -> LaneSet:
        """List these, and return the one to count."""
        self.lanes.clear()
        for one in sets:
            self.lanes.addItem(one.title, one.key)
        self.lanes.setCurrentIndex(max(self.lanes.findData(self.lanes_key), 0))
        return sets[self.lanes.currentIndex()]

    def count_range(self, chosen: Sequence[Chosen], start_ns: int, end_ns: int) -> None:
        def work() -> tuple[RangeStatistics, Table]:
            statistics = range_statistics(chosen, start_ns, end_ns)
            return statistics, _table(statistics.by_name)

        self.totals.setText(_("Counting…"))
        self._counting.run(work, lambda result: self._present(*result))

    def forget(self) -> None:
        self._counting.drop()
        self.totals.setText("")
        self.show_message("")

    def _present(self, statistics: RangeStatistics, table: Table) -> None:
        if not (count := statistics.slice_count):
            self.totals.setText("")
            self.show_message(_("No slice of these lanes lies in the range."))
            return
        text = ngettext(
            "{count:,} slice, {sum} in total, covering {union}",
            "{count:,} slices, {sum} in total, covering {union}",
            count,
        )
        sum_ns, union_ns = statistics.sum_ns, statistics.union_ns
        self.totals.setText(
            text.format(count=count, sum=duration_text(sum_ns), union=duration_text(union_ns))
        )
        self.set_table(table)

    def _choose_lanes(self) -> None:
        self.lanes_key = self.lanes.currentData()
        self.lanes_chosen.emit()

    def _choose_name(self, row: int) -> None:
        if self.table is not None and (name := self.table.data["searchedName"][row]):
            self.name_chosen.emit(name)


def _table(by_name: Frame) -> Table:
    if not by_name:
        return Table((), Frame())
    data = Frame(
        {column.key: by_name[name] for name, column in _TIMES.items()},
        name=style_titles(by_name),
        count=by_name["count"],
        searchedName=by_name["name"],
    )
    return Table(_COLUMNS, data, sort="wallTime", descending=True)
