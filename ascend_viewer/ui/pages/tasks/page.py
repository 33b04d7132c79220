"""The Tasks page: what a PyPTO run's span is made of, and its time from every side."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from ascend_viewer.analysis.pypto.program import Line
from ascend_viewer.i18n import N_, _, paragraph
from ascend_viewer.model.notice import unique
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.cells import display
from ascend_viewer.tables.definitions.pypto.verdict import verdict
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.charts.stacks import Series, StackChart
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.tasks.selection import selected_task, task_selection
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, button, row, text_block, tooltip
from ascend_viewer.ui.widgets.data_table import DataTable
from ascend_viewer.ui.widgets.facts import FactList
from ascend_viewer.ui.widgets.tabs import Tabs

_TABS = {
    "pypto-path": N_("Critical Path"),
    "pypto-tasks": N_("Tasks"),
    "pypto-subgraphs": N_("Subgraphs"),
    "pypto-leaves": N_("Leaves"),
    "pypto-lines": N_("Source Lines"),
    "pypto-cores": N_("Cores"),
    "pypto-operations": N_("Operations"),
}
_OF_TASKS = ("pypto-path", "pypto-tasks")
_PARTS = {
    "pathTime": (N_("Running"), "computing"),
    "pathCoreBusy": (N_("Core Busy"), "warning"),
    "pathWait": (N_("Wait for the scheduler"), "idle"),
}
_FACTS = ("totalTime", "longestChain", "utilization", "cubeUtilization", "vectorUtilization")


class _Choices(msgspec.Struct):
    table: str = ""


class _Found(NamedTuple):
    run: Table
    tables: dict[str, Table]


class TasksPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.answer, self.remark, self.facts = text_block(), text_block(role="muted"), FactList()
        self.chart = StackChart(_("Critical Path"))
        self.tables = {name: DataTable(state, name) for name in _TABS}
        self.tabs = Tabs()
        self.to_timeline = button(_("Highlight on timeline"), self._highlight, "link")
        path = Card(_("What the run waits for"), self.answer, self.chart, self.remark)
        self._use = Card(" ", self.facts)
        for card in (path, self._use):
            card.body.addStretch()
        self.body.addLayout(cards := row(path, self._use))
        cards.setStretch(0, 5)
        cards.setStretch(1, 2)
        self.body.addLayout(row(self.tabs, None, self.to_timeline))
        self.body.addWidget(self.tabs.stack, 1)
        for table in self.tables.values():
            self.tabs.stack.addWidget(table)
            table.row_selected.connect(partial(self._select, table))
            table.row_activated.connect(partial(self._open, table))
        self.tabs.currentChanged.connect(self._remember)
        state.selection_changed.connect(self._follow_selection)

    def refresh(self) -> None:
        assert self.state.scope is not None
        self.query(partial(_find, self.state.scope), self._show)

    def restore(self) -> None:
        self.invalidate()

    def _show(self, found: _Found) -> None:
        if not found.run:
            self.show_message(found.run.why_empty)
            return
        self._show_run(found.run)
        notices = unique(notice for table in found.tables.values() for notice in table.notices)
        self.remark.setText(paragraph(*(notice.message for notice in notices)))
        self.remark.setVisible(bool(notices))
        for name, table in found.tables.items():
            self.tables[name].set_table(replace(table, notices=()))
        names = [name for name, table in found.tables.items() if table or name == "pypto-tasks"]
        chosen = self.recall(_Choices).table
        panes = [(_(_TABS[name]), self.tables[name]) for name in names]
        self.tabs.set_panes(panes, self.tables[chosen if chosen in names else names[0]])
        self._follow_selection()

    def _show_run(self, run: Table) -> None:
        figures = run.data.row(0)
        self.answer.setText(verdict(run))
        series = [
            Series(_(title), colour, np.array([round(figures[key])]))
            for key, (title, colour) in _PARTS.items()
            if (figures[key] or 0) >= 1
        ]
        self.chart.set_stacks([_("Critical Path")], [""], series)
        self.chart.setFixedHeight(self.chart.minimumHeight())
        for widget in (self.chart, self.to_timeline):
            widget.setVisible(bool(series))
        cores = _("{used:,} of {listed:,} cores")
        self._use.heading.setText(
            cores.format(used=figures["coresUsed"], listed=figures["coresListed"])
        )
        columns = map(run.column, _FACTS)
        self.facts.set_facts((_(c.title), display(c, figures[c.key])) for c in columns)
        hints = (run.column(key).help for key in _FACTS)
        self.facts.setToolTip(tooltip("\n".join(map(_, filter(None, hints)))))

    def _selection(self, table: DataTable, data_row: int) -> Selection | None:
        """The selection for a row. A row that adds up tasks stands for its longest."""
        cells = table.table.data.row(data_row) if table.table else {}
        if table.scope is None or cells.get("row", -1) < 0:
            return None
        line = Line(cells["file"], cells["line"]) if "line" in cells else None
        return task_selection(table.scope.rank, cells["row"], line)

    def _select(self, table: DataTable, data_row: int) -> None:
        self.state.select(self._selection(table, data_row))

    def _open(self, table: DataTable, data_row: int) -> None:
        if selection := self._selection(table, data_row):
            has_graph = table.name not in _OF_TASKS and self.state.graph_files
            self.state.reveal("graph" if has_graph else "timeline", selection)

    def _follow_selection(self) -> None:
        task = selected_task(self.state.selection)
        for table in map(self.tables.__getitem__, _OF_TASKS):
            if table.table and not table.grid.hasFocus():
                rows = np.flatnonzero(table.table.data["row"] == (task.row if task else -1))
                table.select_row(int(rows[0]) if len(rows) else None)

    def _remember(self) -> None:
        if isinstance(table := self.tabs.stack.currentWidget(), DataTable):
            self.remember(_Choices(table.name))

    def _highlight(self) -> None:
        self.state.highlight_path(True)
        self.state.reveal("timeline")


def _find(scope: Scope) -> _Found:
    tables = {name: find_table(name).build(scope) for name in _TABS}
    return _Found(find_table("pypto-run").build(scope), tables)


PAGE = TasksPage
