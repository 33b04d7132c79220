"""The Gather page: every Gather that is open, above a calculator that needs nothing open."""

from functools import partial

import msgspec
from PySide6.QtWidgets import QScrollArea, QWidget

from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.definitions.gather import (
    GatherTable,
    Site,
    gather_table,
    graphs_gather_table,
)
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.gather.form import EXAMPLE, GatherForm
from ascend_viewer.ui.pages.gather.inspector import selected_gather
from ascend_viewer.ui.pages.gather.plot import SizePlot
from ascend_viewer.ui.pages.gather.result import Result, ResultView, result_of
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, column, row, splitter
from ascend_viewer.ui.widgets.data_table import DataTable


class _Choices(msgspec.Struct):
    form: dict[str, str | bool] = {}
    """Empty unless the calculator holds the user's own input."""


class GatherPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._estimating = state.channel(self, outlives_scope=True)
        self._is_users_own = False
        """The calculator holds the user's own input, which a new table must not replace."""
        self.table = DataTable(state, "gather", title=_("Gathers"))
        self.form, self.result, self.plot = GatherForm(), ResultView(), SizePlot()
        self.estimate = Card(_("Estimate"), _scrolling(self.result))
        calculator = QWidget()
        cards = row(
            Card(_("Calculator"), _scrolling(self.form)),
            self.estimate,
            Card(_("Size against tile length"), self.plot),
        )
        for index, share in enumerate((4, 4, 3)):
            cards.setStretch(index, share)
        calculator.setLayout(cards)
        panes = ((self.table, 2), (calculator, 3))
        self.body.addWidget(splitter(state.settings, "gather", *panes, vertical=True))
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
        work = partial(gather_table, scope) if scope else partial(graphs_gather_table, profile)
        self.query(work, self._show, "table")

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
        """The example replaces a Gather from a rank that is no longer shown."""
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
        self._calculate(site.gather)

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
            refusal = Result(_("No estimate"), str(error), [], None, _("There is no size to plot."))
            self._estimating.drop()
            self._present(refusal)

    def _calculate(self, gather: Gather) -> None:
        title = _("Estimate for an example") if gather is EXAMPLE else _("Estimate")
        self.estimate.heading.setText(title)
        self._estimating.run(partial(result_of, gather, self.form.chip), self._present)

    def _present(self, result: Result) -> None:
        self.result.set_result(result)
        self.plot.set_curve(result.curve, result.why_no_curve)


def _scrolling(widget: QWidget) -> QScrollArea:
    content = QWidget()
    content.setProperty("role", "panel")
    content.setLayout(column(widget, None))
    area = QScrollArea(widgetResizable=True)
    area.setWidget(content)
    return area


PAGE = GatherPage
