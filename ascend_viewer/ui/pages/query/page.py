"""A query, the tables that it can name, and its result."""

import re
import time
from functools import partial

import msgspec
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import Cancelled, ProfileError
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.sql.examples import EXAMPLES
from ascend_viewer.tables.sql.names import RANK, specs_by_sql_name
from ascend_viewer.tables.table import Table, TableSpec
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.query.editor import QueryEditor
from ascend_viewer.ui.pages.query.result import ResultTable
from ascend_viewer.ui.pages.query.table_list import TableList
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import (
    Card,
    ElidedLabel,
    button,
    label,
    literal,
    row,
    splitter,
    tooltip,
)

_LONGEST_MENU_TEXT = 90
_MOST_ERROR_LINES = 6


class _Typed(msgspec.Struct, frozen=True):
    """What a workspace keeps of the page."""

    query: str = ""
    all_ranks: bool = False


class QueryPage(Page):
    """A query runs when the user says so, and again when the scope changes. Nothing else runs."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._asked: _Typed | None = None
        self._running = state.channel(self)
        self.editor, self.tables, self.table = QueryEditor(), TableList(state), ResultTable(state)
        self.run_button = button(_("Run"), self.run, "primary")
        self.run_button.setToolTip(QKeySequence("Ctrl+Return").toString())
        self.cancel_button = button(_("Cancel"), self.cancel)
        self.all_ranks = QCheckBox(_("All ranks"))
        self.all_ranks.setToolTip(tooltip(_("Each table holds every rank, with a rank column.")))
        self.examples, self.history = QMenu(self), QMenu(self)
        self.status = ElidedLabel(role="muted")
        self.error = label(role="error", wrap=True)
        self.error.setFont(self.editor.font())
        self._lay_out()
        self._connect()
        self._show_state(_("Run a query with Ctrl+Enter."))

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.all_ranks.setVisible(len(scope.ranks) > 1 or self.all_ranks.isChecked())
        self.tables.show_tables(specs_by_sql_name(scope, with_records=False))
        self._find_columns()
        self.query(partial(specs_by_sql_name, scope), self._show_all_tables, "records")
        if self._asked:
            self._start(self._asked)

    def restore(self) -> None:
        """A workspace may come from someone else, so its query is shown and not run."""
        typed = self.recall(_Typed)
        self.release()
        self.editor.setPlainText(typed.query)
        self.all_ranks.setChecked(typed.all_ranks)

    def release(self) -> None:
        self._asked = None
        self._running.drop()
        self._show_state(_("Run a query with Ctrl+Enter."))

    def run(self) -> None:
        typed = self._typed
        if self._asked is None or typed.query != self._asked.query:
            self.table.forget_sort_and_filters()
        self._start(typed)

    def cancel(self) -> None:
        if self._running.is_busy:
            self._running.drop()
            self._asked = None
            self._show_state(_("The query was cancelled."))

    @property
    def _typed(self) -> _Typed:
        return _Typed(self.editor.toPlainText(), self.all_ranks.isChecked())

    def _lay_out(self) -> None:
        menus = []
        for title, menu in ((_("Examples"), self.examples), (_("History"), self.history)):
            menus.append(QPushButton(title))
            menus[-1].setMenu(menu)
        bar = row(self.run_button, self.cancel_button, *menus, self.all_ranks, self.status, None)
        top = Card("", self.editor, self.error, padding=8)
        top.body.insertLayout(1, bar)
        top.body.setStretchFactor(self.editor, 1)
        settings = self.state.settings
        work = splitter(settings, "query", (top, 1), (self.table, 2), vertical=True)
        tables = Card(_("Tables"), self.tables, padding=8)
        self.body.addWidget(splitter(settings, "query-tables", (work, 4), (tables, 1)))
        self.setFocusProxy(self.editor)

    def _connect(self) -> None:
        for example in EXAMPLES:
            typed = _Typed(example.query, example.all_ranks)
            self.examples.addAction(_(example.title), partial(self._run_from_menu, typed))
        self.history.aboutToShow.connect(self._fill_history)
        self.editor.submitted.connect(self.run)
        self.editor.textChanged.connect(self._on_edit)
        self.all_ranks.toggled.connect(self._on_edit)
        self.all_ranks.clicked.connect(lambda: self.run() if self._asked else None)
        self.tables.name_chosen.connect(self.editor.insert_name)
        self.tables.names_changed.connect(
            lambda: self.editor.set_names([*self.tables.names, RANK.key])
        )
        self.state.theme_changed.connect(self.editor.highlighter.rehighlight)
        self._escape = QShortcut(QKeySequence.StandardKey.Cancel, self, self.cancel)

    def _on_edit(self) -> None:
        self.remember(self._typed)
        self._find_columns()

    def _find_columns(self) -> None:
        """Finds the columns of the tables that the query names, and always those of `operators`."""
        if self.isVisible():
            words = re.findall(r"\w+", self.editor.toPlainText().lower())
            self.tables.find_columns(["operators", *words])

    def _show_all_tables(self, specs: dict[str, TableSpec]) -> None:
        if specs.keys() - set(self.tables.names):
            self.tables.show_tables(specs)
            self._find_columns()

    def _fill_history(self) -> None:
        self.history.clear()
        for query in self.state.settings.query_history:
            line = " ".join(query.split())
            line = line if len(line) <= _LONGEST_MENU_TEXT else line[:_LONGEST_MENU_TEXT] + "…"
            self.history.addAction(literal(line), partial(self._rerun, query))
        if self.history.isEmpty():
            self.history.addAction(_("No query has run yet")).setEnabled(False)

    def _rerun(self, query: str) -> None:
        self._run_from_menu(_Typed(query, self.all_ranks.isChecked()))

    def _run_from_menu(self, typed: _Typed) -> None:
        self.editor.replace_text(typed.query)
        self.all_ranks.setChecked(typed.all_ranks)
        self.run()

    def _start(self, typed: _Typed) -> None:
        if scope := self.state.scope:
            self._asked = typed
            self._running.run(partial(_timed, scope, typed), self._show_result, self._show_error)
            self._show_state(_("Running…"))

    def _show_result(self, result: tuple[Table, int]) -> None:
        table, elapsed_ns = result
        if self._asked:
            self.state.settings.add_query(self._asked.query)
        self._show_state("")
        self.status.setText(_("Took {time}").format(time=duration_text(elapsed_ns)))
        self.table.set_table(table)

    def _show_error(self, error: Exception) -> None:
        self._asked = None
        if isinstance(error, Cancelled):
            self._show_state(_("The query was cancelled."))
            return
        self._show_state(_("The query did not run."))
        if isinstance(error, ProfileError):
            lines = [line for line in str(error)[:2000].splitlines() if line]
            self.error.setText("\n".join(lines[:_MOST_ERROR_LINES]))
            self.error.show()
        else:
            self.state.background.failed.emit(error)

    def _show_state(self, message: str) -> None:
        """Shows `message` in place of the result, and enables Cancel while a query runs."""
        self.table.show_message(message)
        self.cancel_button.setEnabled(self._running.is_busy)
        self._escape.setEnabled(self._running.is_busy)
        self.status.setText("")
        self.error.hide()


def _timed(scope: Scope, typed: _Typed) -> tuple[Table, int]:
    from ascend_viewer.tables.sql.running import run_sql

    started_ns = time.perf_counter_ns()
    table = run_sql(scope, typed.query, typed.all_ranks)
    return table, time.perf_counter_ns() - started_ns


PAGE = QueryPage
