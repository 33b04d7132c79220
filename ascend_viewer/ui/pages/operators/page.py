"""The Operators page: one rank's operators, singly or grouped."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QStackedWidget

from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.efficiency import efficiency_columns
from ascend_viewer.tables.definitions.operators import GROUPINGS, TABLES, Statistics, statistics
from ascend_viewer.tables.definitions.shares import Cells, Shares, shares_of
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.operators.charts import MOST_BARS
from ascend_viewer.ui.pages.operators.drill_down import DrillDown
from ascend_viewer.ui.pages.operators.operator_table import OperatorTable
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import label, row, splitter

_SPECS = {spec.name: spec for spec in TABLES}
_SUMMED_BY = {"operators": "operator-types", "communication": "communication-types"}
_TOP_CHOICES = ("15", "50", "100", "1000")


class OperatorsPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.grouping = QComboBox()
        self.grouping.setAccessibleName(_("Group by"))
        for spec in TABLES:
            self.grouping.addItem(_(spec.title), spec.name)
        self.search = QLineEdit(
            placeholderText=_("Search names, types and shapes"), clearButtonEnabled=True
        )
        self.top = QComboBox(editable=True, minimumContentsLength=5)
        self.top.setAccessibleName(_("Top"))
        self.top.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.top.addItems([_("all"), *_TOP_CHOICES])
        self.drill_down = DrillDown(state)
        self._tables: dict[str, OperatorTable] = {}
        self._table_stack = QStackedWidget()
        controls = row(
            label(_("Group by"), "muted"),
            self.grouping,
            self.search,
            label(_("Top"), "muted"),
            self.top,
        )
        self.body.addLayout(controls)
        halves = (self._table_stack, 11), (self.drill_down, 9)
        self.body.addWidget(splitter(state.settings, "operators", *halves, vertical=True), 1)
        self.grouping.currentIndexChanged.connect(self.invalidate)
        self.search.textEdited.connect(lambda text: self.table.change_query(search=text.strip()))
        self.top.currentTextChanged.connect(self._keep_top)
        self.drill_down.charts.clicked.connect(self._filter_by)
        state.theme_changed.connect(self.drill_down.charts.redraw)
        self.search.setProperty("role", "search")

    @property
    def table_name(self) -> str:
        return self.grouping.currentData()

    @property
    def table(self) -> OperatorTable:
        name = self.table_name
        if name not in self._tables:
            self._tables[name] = table = OperatorTable(self.state, name)
            table.group_selected.connect(self._drill)
            table.view_changed.connect(self._show_query)
            self._table_stack.addWidget(table)
            table.tab_after(self.top)
        return self._tables[name]

    def group_by(self, name: str) -> None:
        self.grouping.setCurrentIndex(self.grouping.findData(name))

    def refresh(self) -> None:
        scope, name = self.state.scope, self.table_name
        assert scope is not None
        self._table_stack.setCurrentWidget(self.table)
        self.query(partial(_SPECS[name].build, scope), partial(self._show, scope))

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
            self.state.change_scope(step=None, model=None, range_ns=None)
            self.request_reveal(selection)
        elif name != self.table_name:
            self.group_by(name)
            self.request_reveal(selection)
        else:
            self.table.change_query(filters=(), search="", top=None)
            self.table.select_row(selection.operator)

    def _reveal_group(self, scope: Scope, selection: Selection) -> None:
        table, rows = self.table.table, selection.group
        group = table.group_of(rows) if isinstance(table, Statistics) and rows is not None else None
        if group is not None:
            self.table.change_query(filters=(), search="", top=None)
        self.table.select_row(group)
        self.drill_down.show_group(
            scope, selection, by_shape=group is not None and self.table_name == "operator-types"
        )

    def _show(self, scope: Scope, table: Table) -> None:
        name = self.table_name
        self.table.set_table(table)
        self.drill_down.reset(has_shapes=name == "operator-types", has_executions=name in GROUPINGS)
        self.drill_down.setVisible(len(table) > 0)
        grouping = GROUPINGS.get(_SUMMED_BY.get(name, ""))

        def shares() -> Shares:
            return shares_of(table if grouping is None else statistics(scope, grouping), MOST_BARS)

        self.query(shares, self.drill_down.charts.set_shares, channel="charts")
        # Prefetch the slowest columns of the table of single executions.
        self.query(partial(efficiency_columns, scope), lambda _columns: None, channel="prefetch")

    def _drill(self, scope: Scope, selection: Selection) -> None:
        self.drill_down.show_group(scope, selection, by_shape=self.table_name == "operator-types")

    def _show_query(self) -> None:
        query = self.table.query
        if self.search.text().strip() != query.search:
            self.search.setText(query.search)
        if self._typed_top() != query.top:
            self.top.setCurrentText(_("all") if query.top is None else str(query.top))

    def _typed_top(self) -> int | None:
        text = self.top.currentText().strip()
        return int(text[:12]) or None if text.isdecimal() else None

    def _keep_top(self) -> None:
        top, query = self._typed_top(), self.table.query
        if top and query.sort is None and self.table_name not in GROUPINGS:
            self.table.change_query(top=top, sort="duration", descending=True)
        elif top != query.top:
            self.table.change_query(top=top)

    def _filter_by(self, cells: Cells) -> None:
        """A second click on the same bar takes its filter off again."""
        clicked = [Filter(key, value, is_exact=True) for key, value in cells]
        if self.table_name not in GROUPINGS:
            clicked = [self._on_executions(one) for one in clicked]
        before = self.table.query.filters
        others = [one for one in before if all(one.key != new.key for new in clicked)]
        self.table.change_query(filters=others if {*clicked} <= {*before} else others + clicked)

    def _on_executions(self, clicked: Filter) -> Filter:
        """Executions have a type where groups have an opType, and at level 0 only a name."""
        table = self.table.table
        if clicked.key != "opType" or table is None:
            return clicked
        if clicked.text in table.data["type"].labels:
            return Filter("type", clicked.text, is_exact=True)
        return Filter("name", clicked.text)


def _table_listing(scope: Scope, operator: int) -> str | None:
    """The name of the table that has a row for the operator; None if it is out of scope."""
    if not operators_in(scope)[operator]:
        return None
    return "communication" if scope.rank.operators["is_communication"][operator] else "operators"


PAGE = OperatorsPage
