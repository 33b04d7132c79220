"""The Gather page: the size of one Gather's buffer, every Gather that is open, and a calculator."""

from functools import partial

import msgspec
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.wording import Explanation, explain
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.definitions.gather import (
    GatherTable,
    Site,
    for_window,
    gather_table,
    graphs_gather_table,
)
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.gather.form import EXAMPLE, GatherForm
from ascend_viewer.ui.pages.gather.inspector import selected_gather
from ascend_viewer.ui.pages.gather.plot import SizePlot
from ascend_viewer.ui.pages.gather.result import Answer, Workings
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, column, row, scrolling, splitter
from ascend_viewer.ui.widgets.data_table import DataTable


class _Choices(msgspec.Struct):
    form: dict[str, str | bool] = {}
    """Empty unless the calculator holds the user's own input."""


class _GraphChoices(msgspec.Struct):
    """The values of symbols, out of what the Graph page keeps for workspaces."""

    symbols: dict[str, int] = {}


class GatherPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._estimating = state.channel(self, outlives_scope=True)
        self._is_users_own = False
        """Whether the calculator holds the user's own input, which a new table must keep."""
        self._values: dict[str, int] = {}
        """The values of the graphs' symbols that the table was built with."""
        self.table = DataTable(state, "gather", title=_("Gathers"))
        self.form, self.plot = GatherForm(), SizePlot()
        self.answer, self.workings = Answer("figure"), Workings()
        self.subject = ElidedLabel(role="muted")
        calculator = QWidget()
        cards = row(
            Card(_("How it adds up"), scrolling(column(self.workings, None))),
            Card(_("From floor to ceiling"), self.plot),
            Card(_("Calculator"), scrolling(column(self.form, None))),
        )
        for index, share in enumerate((4, 3, 4)):
            cards.setStretch(index, share)
        calculator.setLayout(cards)
        self.body.addWidget(Card("", self.subject, self.answer))
        panes = ((calculator, 5), (self.table, 3))
        self.body.addWidget(splitter(state.settings, "gather-panes", *panes, vertical=True), 1)
        self.form.edited.connect(self._on_edit)
        self.table.row_selected.connect(self._choose)
        self.table.row_activated.connect(self._jump)
        self._calculate(EXAMPLE)

    @property
    def _found(self) -> GatherTable | None:
        return self.table.table if isinstance(self.table.table, GatherTable) else None

    def refresh(self) -> None:
        scope, profile = self.state.scope, self.state.profile
        if profile is None:
            self.table.show_message(
                _("Open a profile or a graph dump to list its Gathers, or use the calculator.")
            )
            self._show_example()
            return
        self.table.show_message(_("Loading…"))
        values = self._values = self._graph_values()

        def work() -> GatherTable:
            found = (
                gather_table(scope, values) if scope else graphs_gather_table(profile, None, values)
            )
            return for_window(found)

        self.query(work, self._show, "table")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.state.profile and self._values != self._graph_values():
            self.invalidate()

    def _graph_values(self) -> dict[str, int]:
        try:
            return msgspec.convert(self.state.page_states.get("graph", {}), _GraphChoices).symbols
        except msgspec.ValidationError:
            return {}

    def restore(self) -> None:
        if typed := self.recall(_Choices).form:
            self.form.set_typed(typed)
            self._on_edit()

    def reveal(self, selection: Selection) -> None:
        def show(found: tuple | None) -> None:
            if found:
                self._is_users_own = True
                self.form.set_gather(*found)
                self.remember(_Choices(self.form.typed))
                self._calculate(found[0])
                self._select_row_of(found[0])

        self.query(partial(selected_gather, self.state.scope, selection), show, "reveal")

    def _show(self, found: GatherTable) -> None:
        self.table.set_table(found)
        if self._is_users_own:
            self._select_row_of(self.form.given)
        elif found.sites:
            self._load(found.sites[0])
            self.table.select_row(0)
        else:
            self._show_example()

    def _show_example(self) -> None:
        """Shows the example, unless the calculator holds the user's own input."""
        if not self._is_users_own and self.form.given is not EXAMPLE:
            self.form.show_example()
            self._calculate(EXAMPLE)

    def _select_row_of(self, gather: Gather) -> None:
        sites = self._found.sites if self._found else ()
        rows = (index for index, site in enumerate(sites) if site.gather == gather)
        self.table.select_row(next(rows, None))

    def _load(self, site: Site) -> None:
        assert self._found is not None and self._found.chip is not None
        self._is_users_own = False
        self.remember(_Choices())
        self.form.set_gather(site.gather, self._found.chip)
        self._calculate(site.gather, site.name)

    def _choose(self, data_row: int) -> None:
        if self._found:
            self._load(self._found.sites[data_row])

    def _jump(self, data_row: int) -> None:
        if self._found is None:
            return
        site = self._found.sites[data_row]
        if site.node:
            self.state.reveal("graph", Selection(None, subject=site.node))
        elif self.state.scope:
            self.state.reveal("operators", Selection(self.state.scope.rank, site.operator_row))

    def _on_edit(self) -> None:
        self._is_users_own = True
        self.remember(_Choices(self.form.typed))
        try:
            self._calculate(self.form.gather())
        except UsageError as error:
            self._estimating.drop()
            why = _("There is no size to plot.")
            self._present(Explanation(_("No estimate"), warning=str(error), why_no_curve=why))

    def _calculate(self, gather: Gather, name: str | None = None) -> None:
        """Estimates the buffer and shows it. `name` is that of the operator or node."""
        subject = _("Buffer of an example") if gather is EXAMPLE else _("Buffer of {name}")
        self.subject.setText(subject.format(name=name or _("the Gather in the calculator")))
        self._estimating.run(partial(explain, gather, self.form.chip), self._present)

    def _present(self, said: Explanation) -> None:
        self.answer.set_explanation(said)
        self.workings.set_explanation(said)
        self.plot.set_curve(said.curve, said.why_no_curve)


PAGE = GatherPage
