"""Every rank's time, as a chart and as a table."""

from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QWidget

from ascend_viewer.analysis.communication import Job
from ascend_viewer.columns.frame import UNKNOWN, cell
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import DASH
from ascend_viewer.tables.definitions.ranks.breakdown import in_window_order
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.charts.stacks import StackChart
from ascend_viewer.ui.pages.ranks.series import delay_parts, exposed_parts, time_parts
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, button, column, row, splitter
from ascend_viewer.ui.widgets.data_table import DataTable


class BreakdownTab(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._place = 0
        self._job: Job | None = None
        self.measure = QComboBox()
        self.measure.setAccessibleName(_("What the chart shows"))
        self.measure.addItems(
            [_("Where the time went"), _("Exposed communication"), _("Delay caused")]
        )
        self.chart = StackChart(_("Ranks"))
        self.table = DataTable(state, "ranks")
        self.open_button = button(_("Open this rank"), lambda: self._open(self._place), "link")
        self.compare_button = button(_("Compare it with another rank"), self._compare, "link")
        self._chosen = ElidedLabel(role="muted")
        card = Card()
        card.body.addLayout(
            row(self.measure, None, self._chosen, self.open_button, self.compare_button)
        )
        card.body.addWidget(self.chart, 1)
        panes = splitter(state.settings, "ranks", (card, 1), (self.table, 1), vertical=True)
        self.setLayout(column(panes))
        self.measure.currentIndexChanged.connect(self._draw)
        self.chart.clicked.connect(self._choose)
        self.chart.clicked.connect(self.table.select_row)
        self.chart.double_clicked.connect(self._open)
        self.table.row_selected.connect(self._choose)
        self.table.row_activated.connect(self._open)

    def show_ranks(self, scope: Scope, job: Job, table: Table, late_place: int | None) -> None:
        """Shows the ranks. The limiting one is chosen, unless the user has switched rank."""
        self._job, before = job, self.table.scope
        has_switched = before and before.profile is scope.profile and before.rank is not scope.rank
        own_place = scope.ranks.index(scope.rank) if scope.rank in scope.ranks else 0
        self.table.set_table(in_window_order(table))
        self.compare_button.setVisible(len(scope.ranks) > 1)
        self._choose(own_place if has_switched or late_place is None else late_place)
        self.table.select_row(self._place)
        self._draw()

    def _choose(self, place: int) -> None:
        if self.table.scope:
            self._place = place
            self.chart.mark(place)
            self._chosen.setText(self.table.scope.ranks[place].label)

    def _open(self, place: int) -> None:
        if self.table.scope:
            rank = self.table.scope.ranks[place]
            self._state.reveal("overview")
            self._state.show_rank(rank)

    def _compare(self) -> None:
        if (scope := self.table.scope) and self._job:
            rank = scope.ranks[self._place]
            peer = scope.ranks[self._job.peer_of(self._place)]
            baseline = Scope(scope.profile, peer, step=scope.step)
            self._state.reveal("compare")
            self._state.set_scope(
                replace(scope, rank=rank, baseline=baseline, model=None, range_ns=None)
            )

    def _draw(self) -> None:
        if self.table.scope and self.table.table is not None:
            ranks = self.table.table.data
            ids = (cell(ranks["rank"], place) for place in range(len(ranks)))
            numbers = [DASH if rank_id is None else str(rank_id) for rank_id in ids]
            names = [
                rank.label
                if stage == UNKNOWN
                else _("stage {0}").format(stage) + " · " + rank.label
                for rank, stage in zip(self.table.scope.ranks, ranks["stage"].tolist(), strict=True)
            ]
            parts = (time_parts, exposed_parts, delay_parts)[self.measure.currentIndex()]
            self.chart.set_stacks(names, numbers, parts(ranks))
