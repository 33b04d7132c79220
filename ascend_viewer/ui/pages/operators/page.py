"""The Operators page: one rank's operators, singly or grouped."""

from dataclasses import replace
from functools import partial

import msgspec
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QStackedWidget

from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operators import (
    GROUPINGS,
    TABLES,
    Statistics,
    executions,
    statistics,
)
from ascend_viewer.tables.definitions.shares import Cells, Shares, shares_of
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.table import Kind, Table
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.operators.charts import MOST_BARS
from ascend_viewer.ui.pages.operators.drill_down import DrillDown
from ascend_viewer.ui.pages.operators.operator_table import OperatorTable
from ascend_viewer.ui.pages.operators.top_box import TopBox
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import label, row, search_box, splitter

_SPECS = {spec.name: spec for spec in TABLES}
_SUMMED_BY = {"operators": "operator-types", "communication": "communication-types"}
_MEASURES = (Kind.NUMBER, Kind.PERCENT)
_TO_RESULTS = (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _Choices(msgspec.Struct):
    grouping: str = "operator-types"
    shows_charts: bool = False
    shows_counters: bool = False


class OperatorsPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.grouping = QComboBox()
        self.grouping.setAccessibleName(_("Group by"))
        for spec in TABLES:
            self.grouping.addItem(_(spec.title), spec.name)
        self.search = search_box(_("Search names, types and shapes"))
        self.top = TopBox()
        self.with_counters, self.with_charts = QCheckBox(_("Counters")), QCheckBox(_("Charts"))
        self.with_counters.setToolTip(_("Show the hardware counters and the rates of each kernel."))
        self.with_counters.hide()
        self.drill_down = DrillDown(state)
        self._tables: dict[str, OperatorTable] = {}
        self._table_stack = QStackedWidget()
        self._wants_first = False
        self._searched = ""
        """The search that the table on the screen was last brought in line with."""
        controls = row(
            *(label(_("Group by"), "muted"), self.grouping, self.search),
            *(label(_("Top"), "muted"), self.top, self.with_counters, self.with_charts),
        )
        self.body.addLayout(controls)
        panes = (self._table_stack, 3), (self.drill_down, 2)
        self.body.addWidget(splitter(state.settings, "operators", *panes, vertical=True), 1)
        self._connect()

    @property
    def table_name(self) -> str:
        return self.grouping.currentData()

    @property
    def table(self) -> OperatorTable:
        name = self.table_name
        if name not in self._tables:
            self._tables[name] = table = OperatorTable(self.state, name)
            table.group_selected.connect(self._drill)
            table.view_changed.connect(self._follow_query)
            self._table_stack.addWidget(table)
            table.tab_after(self.with_charts)
        return self._tables[name]

    def group_by(self, name: str) -> None:
        self.grouping.setCurrentIndex(max(self.grouping.findData(name), 0))

    def refresh(self) -> None:
        scope, name = self.state.scope, self.table_name
        assert scope is not None
        self._table_stack.setCurrentWidget(self.table)
        self._searched = self.table.query.search
        work = partial(_table_of, scope, name, self._searched, self.with_counters.isChecked())
        self.query(work, partial(self._show, scope))

    def restore(self) -> None:
        choices = self.recall(_Choices)
        self.group_by(choices.grouping)
        self.with_charts.setChecked(choices.shows_charts)
        self.with_counters.setChecked(choices.shows_counters)

    def showEvent(self, event: QShowEvent) -> None:
        """The table takes the focus, so that typing filters it."""
        super().showEvent(event)
        if self.shows_content and not event.spontaneous():
            self.table.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Down and Enter lead from the search to its first result."""
        is_press = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if is_press and event.key() in _TO_RESULTS:  # type: ignore[attr-defined]
            self.table.setFocus()
            self._wants_first = self.is_loading
            if not self._wants_first:
                self.table.select_first()
            return True
        return False

    def _connect(self) -> None:
        self.grouping.currentIndexChanged.connect(self._regroup)
        self.grouping.activated.connect(self._carry_search)
        self.search.textEdited.connect(self._search)
        self.search.installEventFilter(self)
        self.top.changed.connect(self._keep_top)
        self.with_counters.toggled.connect(self._regroup)
        self.with_charts.toggled.connect(self._toggle_charts)
        self.drill_down.charts.clicked.connect(self._filter_by)
        self.drill_down.closed.connect(self._close_drill_down)
        self.drill_down.group_activated.connect(lambda: self.table.activate_selected())
        self.state.theme_changed.connect(self.drill_down.charts.redraw)

    def _remember(self) -> None:
        shown = self.with_charts.isChecked(), self.with_counters.isChecked()
        self.remember(_Choices(self.table_name, *shown))

    def _regroup(self) -> None:
        self._remember()
        self.invalidate()

    def _carry_search(self) -> None:
        self._search(self.search.text())

    def _search(self, text: str) -> None:
        self.table.change_query(search=text.strip())
        self._follow_search()

    def _follow_search(self) -> None:
        """Follows a new search: rebuilds the groups from its matches, and clears the selection."""
        if self.table.query.search == self._searched:
            return
        self._searched = self.table.query.search
        if self.table_name in GROUPINGS:
            self.invalidate()
        if self._searched:
            self.drill_down.forget_group()
            self.table.select_row(None)
            self.state.select(None)

    def _toggle_charts(self) -> None:
        self._remember()
        self.drill_down.show_charts(self.with_charts.isChecked())
        self._load_charts()

    def _close_drill_down(self) -> None:
        self.with_charts.setChecked(False)
        self.drill_down.forget_group()

    def reveal(self, selection: Selection) -> None:
        scope = self.state.scope
        if scope is None or selection.rank is not scope.rank:
            return
        if (operator := selection.operator) is None:
            self._reveal_group(scope, selection)
        else:
            show = partial(self._reveal_operator, selection)
            self.query(partial(_table_listing, scope, operator), show, channel="reveal")

    def _reveal_operator(self, selection: Selection, name: str | None) -> None:
        if name is None:
            if scope := self.state.scope:
                self.state.set_scope(scope.keeping())
            self.request_reveal(selection)
        elif name != self.table_name:
            self.group_by(name)
            self.request_reveal(selection)
        else:
            self.table.change_query(filters=(), search="", top=None, grouped_by=None)
            self.table.select_operator(selection.operator or 0)

    def _reveal_group(self, scope: Scope, selection: Selection) -> None:
        if self._searched:
            self._search("")
            self.request_reveal(selection)
            return
        table, rows = self.table.table, selection.group
        group = table.group_of(rows) if isinstance(table, Statistics) and rows is not None else None
        if group is not None:
            self.table.change_query(filters=(), top=None, grouped_by=None)
        self.table.select_row(group)
        self.drill_down.show_group(
            scope, selection, by_shape=group is not None and self.table_name == "operator-types"
        )

    def _show(self, scope: Scope, table: Table) -> None:
        self.table.set_table(table)
        is_narrowed = self._searched and table.is_searched
        self.table.set_title(_("Only executions that match the search") if is_narrowed else "")
        self.with_counters.setVisible(self.table_name == "operators")
        self.drill_down.forget_group()
        if self._wants_first:
            self._wants_first = False
            self.table.select_first()
        self._load_charts()
        # Prefetch the slowest columns of the table of single executions.
        self.query(partial(executions, scope), lambda _table: None, channel="prefetch")

    def _load_charts(self) -> None:
        table = self.table.table
        if table is None or (scope := table.scope) is None or not self.with_charts.isChecked():
            return
        grouping = GROUPINGS.get(_SUMMED_BY.get(self.table_name, ""))

        def shares() -> Shares:
            return shares_of(table if grouping is None else statistics(scope, grouping), MOST_BARS)

        self.query(shares, self.drill_down.charts.set_shares, channel="charts")

    def _drill(self, scope: Scope, selection: Selection) -> None:
        self.drill_down.show_group(scope, selection, by_shape=self.table_name == "operator-types")
        grid = self.table.grid  # the pane may have opened over the row
        QTimer.singleShot(0, grid, lambda: grid.scrollTo(grid.currentIndex()))

    def _follow_query(self) -> None:
        query = self.table.query
        if self.search.text().strip() != query.search:
            self.search.setText(query.search)
        self.top.show_count(query.top)
        self._follow_search()

    def _keep_top(self, top: int | None) -> None:
        query = self.table.query
        if top and query.sort is None and self.table_name not in GROUPINGS:
            self.table.change_query(top=top, sort="duration", descending=True)
        elif top != query.top:
            self.table.change_query(top=top)

    def _filter_by(self, cells: Cells) -> None:
        """Filters the table by a bar. A second click takes the filter off again."""
        clicked = [Filter(key, value, is_exact=True) for key, value in cells]
        if self.table_name not in GROUPINGS:
            clicked = [self._on_executions(one) for one in clicked]
        before = self.table.query.filters
        others = [one for one in before if all(one.key != new.key for new in clicked)]
        self.table.change_query(filters=others if {*clicked} <= {*before} else others + clicked)

    def _on_executions(self, clicked: Filter) -> Filter:
        """Turns a filter on `opType` into one on an execution's type or, at level 0, its name."""
        table = self.table.table
        if clicked.key != "opType" or table is None:
            return clicked
        if clicked.text in table.data["type"].labels:
            return Filter("type", clicked.text, is_exact=True)
        return Filter("name", clicked.text)


def _table_of(scope: Scope, name: str, search: str, with_counters: bool) -> Table:
    if name in GROUPINGS:
        return statistics(scope, GROUPINGS[name], search=search)
    table = _SPECS[name].build(scope)
    if name != "operators":
        return table
    shown = table.columns
    if with_counters:  # only counters and rates are of these kinds
        shown = [replace(c, hidden=False) if c.kind in _MEASURES else c for c in shown]
    return replace(table, columns=hiding_unknown(shown, table.data))


def _table_listing(scope: Scope, operator: int) -> str | None:
    """The name of the table that has a row for the operator; None if it is out of scope."""
    if not operators_in(scope)[operator]:
        return None
    return "communication" if scope.rank.operators["is_communication"][operator] else "operators"


PAGE = OperatorsPage
