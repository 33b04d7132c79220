"""The table of operators, and the selected row's distributions and counters."""

from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from ascend_viewer.i18n import _, paragraph
from ascend_viewer.model.demangling import demangled
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.definitions.compare.kernels import (
    Distributions,
    row_counters,
    row_distributions,
)
from ascend_viewer.tables.definitions.compare.operators import DEFAULT_GROUPING, Comparison
from ascend_viewer.tables.definitions.operators import GROUPINGS
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.compare.distributions import DistributionChart
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, button, column, label, row, splitter
from ascend_viewer.ui.widgets.chooser import Chooser
from ascend_viewer.ui.widgets.data_table import DataTable
from ascend_viewer.ui.widgets.tabs import Tabs

_HIDDEN = ("accCore", "noise", "perCallDifference")


class Choices(msgspec.Struct):
    grouping: str = DEFAULT_GROUPING
    pairs: dict[str, str] = {}
    finds_pairs: bool = True


def for_window(table: Comparison) -> Comparison:
    """Hides a few columns, so that the table fits beside a row's details."""
    columns = [replace(c, hidden=c.hidden or c.key in _HIDDEN) for c in table.columns]
    return replace(table, columns=columns)


class OperatorsPane(QWidget):
    choices_changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._detailing, self._finding = (
            state,
            state.channel(self),
            state.channel(self),
        )
        self._pairs: dict[str, str] = {}
        self.grouping = Chooser(_("Group by"), 24)
        self.grouping.set_choices([(_(find_table(name).title), name) for name in GROUPINGS], None)
        self.finds_pairs = QCheckBox(_("Pair renamed kernels"))
        self.finds_pairs.setChecked(True)
        self.finds_pairs.setToolTip(
            _("By position and shape. To pair by hand, select a row that is gone and a new one.")
        )
        self.pair_button = button(_("Pair the two rows"), self._pair, "link")
        self.unpair_button = button(_("Undo my pairs"), self._unpair, "link")
        self.controls = QWidget()
        """The page shows these beside the tabs."""
        self.controls.setLayout(
            row(self.pair_button, self.unpair_button, self.finds_pairs, self.grouping)
        )
        self.table = DataTable(state, "compare")
        self.chart = DistributionChart()
        self.counters = DataTable(state, "compare-counters", filters=False)
        self.card = Card(" ", self.chart, padding=8)
        self.details = Tabs((_("Durations"), self.card), (_("Counters"), self.counters))
        side = QWidget()
        side.setLayout(column(row(self.details, None), self.details.stack, spacing=2))
        self.notices = label(role="muted", wrap=True)
        panes = splitter(state.settings, "compare", (self.table, 2), (side, 1))
        self.setLayout(layout := column(panes, self.notices, spacing=4))
        layout.setStretch(0, 1)
        self.pair_button.hide()
        self.grouping.box.activated.connect(self.choices_changed)
        self.finds_pairs.clicked.connect(self.choices_changed)
        self.table.row_selected.connect(self._detail)
        self.table.row_activated.connect(self._reveal_executions)
        self.table.view_changed.connect(self._follow_view)
        self.table.grid.selectionModel().selectionChanged.connect(self._offer_pair)

    @property
    def choices(self) -> Choices:
        return Choices(self.grouping.value, self._pairs, self.finds_pairs.isChecked())

    def set_choices(self, choices: Choices) -> None:
        names, self._pairs = list(GROUPINGS), choices.pairs
        place = names.index(choices.grouping) if choices.grouping in names else 0
        self.grouping.box.setCurrentIndex(place)
        self.finds_pairs.setChecked(choices.finds_pairs)

    def set_table(self, table: Comparison) -> None:
        self.unpair_button.setVisible(bool(self._pairs))
        self.notices.setText(paragraph(*(notice.message for notice in table.notices)))
        self.notices.setVisible(bool(table.notices))
        self.table.set_table(replace(table, notices=()))

    def select_type(self, name: str) -> None:
        if (table := self.table.table) and "opType" in table.data:
            for index in np.flatnonzero(table.data["opType"].isin(name))[:1].tolist():
                self.table.select_row(index)
                self._detail(index)

    def _follow_view(self) -> None:
        self._offer_pair()
        if (index := self.table.current_row) is not None:
            self._detail(index)
        else:
            self._detailing.drop()
            self.card.heading.setText("")
            self.chart.set_distributions(None)
            self.counters.show_message("")

    def _detail(self, index: int) -> None:
        if not isinstance(table := self.table.table, Comparison):
            return

        def show(name: str, found: tuple[Distributions | None, Table]) -> None:
            self.card.heading.setText(demangled(name))
            self.chart.set_distributions(found[0])
            self.counters.set_table(found[1])

        self._detailing.run(
            lambda: (row_distributions(table, index), row_counters(table, index)),
            partial(show, _name(table, index)),
        )

    def _selected_pair(self) -> tuple[str, str] | None:
        table, rows = self.table.table, self.table.selected_rows
        if table is None or len(rows) != 2 or rows.max() >= len(table.data):
            return None
        names = {table.data["change"][index]: _name(table, index) for index in rows.tolist()}
        return (names["gone"], names["new"]) if names.keys() == {"gone", "new"} else None

    def _offer_pair(self) -> None:
        self.pair_button.setVisible(self._selected_pair() is not None)

    def _pair(self) -> None:
        if pair := self._selected_pair():
            self._pairs = self._pairs | dict([pair])
            self.choices_changed.emit()

    def _unpair(self) -> None:
        self._pairs = {}
        self.choices_changed.emit()

    def _reveal_executions(self, index: int) -> None:
        """Shows a row's longest execution on the timeline, in the candidate if it is there."""
        if not isinstance(table := self.table.table, Comparison):
            return

        def find() -> Selection | None:
            for side in (table.candidate, table.baseline):
                if len(rows := side.operators_of(np.array([index]))):
                    longest = rows[side.scope.rank.operators["duration_ns"][rows].argmax()]
                    return Selection(side.scope.rank, int(longest), rows, _name(table, index))
            return None

        def reveal(found: Selection | None) -> None:
            if found:
                self._state.reveal("timeline", found)

        self._finding.run(find, reveal)


def _name(table: Table, index: int) -> str:
    return table.data[table.columns[0].key][index] or ""
