"""The table of what the chosen range holds."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from ascend_viewer.analysis.timeline.lanes import Origin
from ascend_viewer.analysis.timeline.ranges import Chosen, RangeStatistics, range_statistics
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.table import Column, Kind, Table
from ascend_viewer.ui.pages.timeline.wording import style_title
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel
from ascend_viewer.ui.widgets.data_table import DataTable

_TIMES = {
    "total_ns": Column(
        "wallTime", N_("Wall Time"), Kind.MICROSECONDS, help=N_("The sum of time inside the range.")
    ),
    "self_ns": Column(
        "selfTime", N_("Self Time"), Kind.MICROSECONDS, help=N_("Without the calls nested inside.")
    ),
    "union_ns": Column(
        "unionTime", N_("Union"), Kind.MICROSECONDS, help=N_("Overlapping time is counted once.")
    ),
    "mean_ns": Column("avgTime", N_("Avg Time"), Kind.MICROSECONDS),
    "max_ns": Column("maxTime", N_("Max Time"), Kind.MICROSECONDS),
    "min_ns": Column("minTime", N_("Min Time"), Kind.MICROSECONDS),
}
_COLUMNS = (Column("name", N_("Name")), Column("count", N_("Count"), Kind.COUNT), *_TIMES.values())


class RangePanel(DataTable):
    name_chosen = Signal(str)

    def __init__(self, state: AppState) -> None:
        super().__init__(state, "timeline-range", filters=False)
        self._counting = state.channel(self)
        self.totals = ElidedLabel()
        self.all_lanes = QCheckBox(_("All lanes"))
        self.all_lanes.setToolTip(_("Count every lane, not only those that were dragged over."))
        self.bar.insertWidget(0, self.totals)
        self.bar.insertWidget(self.bar.count() - 1, self.all_lanes)
        self.row_activated.connect(self._choose_name)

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
        self.totals.setText(
            _("Slices: {count:,}  ·  Sum: {sum}  ·  Union: {union}").format(
                count=statistics.slice_count,
                sum=duration_text(statistics.sum_ns),
                union=duration_text(statistics.union_ns),
            )
        )
        if statistics.slice_count:
            self.set_table(table)
        else:
            self.show_message(_("No slice of these lanes lies in the range."))

    def _choose_name(self, row: int) -> None:
        if self.table is not None and (name := self.table.data["searchedName"][row]):
            self.name_chosen.emit(name)


def _table(by_name: Frame) -> Table:
    if not by_name:
        return Table((), Frame())
    names, origins = by_name["name"], by_name["origin"]
    # Only these few need a translated title; the many others keep their names.
    is_worded = np.isin(origins, (Origin.STEP, Origin.OVERLAP, Origin.UNATTRIBUTED)) | ~names.known
    titles = [style_title(origins[row], names[row]) for row in np.flatnonzero(is_worded).tolist()]
    worded = Text.coded(np.where(is_worded, np.cumsum(is_worded) - 1, -1), titles)
    data = Frame(
        {column.key: by_name[name] for name, column in _TIMES.items()},
        name=worded.fill(names),
        count=by_name["count"],
        searchedName=names,
    )
    return Table(_COLUMNS, data, sort="wallTime", descending=True)
