"""Instructions by cost, and source lines beside their instructions."""

from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog

from ascend_viewer.analysis.kernels.code import cores_with_code, longest_execution
from ascend_viewer.analysis.kernels.launch import Launch
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.kernel_sources import source_texts
from ascend_viewer.store.timeline import timeline_of
from ascend_viewer.tables.definitions.kernels import code as kernel_code
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.kernels.launch.tab import LaunchTab
from ascend_viewer.ui.pages.timeline.shown import selection_of
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button, splitter
from ascend_viewer.ui.widgets.data_table import DataTable
from ascend_viewer.ui.widgets.message import Message


class _Description(NamedTuple):
    scope: Scope
    cores: list[str | None]


class _CodeTab(LaunchTab):
    """Shows one core at a time."""

    def __init__(self, state: AppState, instructions: DataTable) -> None:
        super().__init__(state)
        self._shown: _Description | None = None
        self._listing, self._locating = state.channel(self), state.channel(self)
        self.instructions, self.cores = instructions, QComboBox(maxVisibleItems=20)
        self.cores.setAccessibleName(_("Core"))
        self.cores.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.cores.activated.connect(lambda _place: self.list_rows())
        instructions.row_activated.connect(self._show_on_timeline)

    @property
    def core(self) -> str | None:
        return self._shown.cores[self.cores.currentIndex()] if self._shown else None

    def present(self, description: _Description) -> None:
        before, self._shown = self.core, description
        self.cores.clear()
        self.cores.addItems([core or "" for core in description.cores] or [""])
        self.cores.setCurrentIndex(
            description.cores.index(before) if before in description.cores else 0
        )
        self.cores.setVisible(len(description.cores) > 1)
        self.list_rows()

    def release(self) -> None:
        self._listing.drop()
        self._shown = None

    def list_rows(self) -> None:
        raise NotImplementedError

    def _show_on_timeline(self, row: int) -> None:
        table = self.instructions.table
        if self._shown is None or table is None:
            return
        scope, cells = self._shown.scope, table.data.row(row)

        def show(found: Selection | None) -> None:
            if found is None:
                self.state.message_posted.emit(_("The capture has no trace of this instruction."))
            else:
                self.state.reveal("timeline", found)

        self._locating.run(
            partial(_longest_slice, scope, self.core, cells["address"], self.state), show
        )


class InstructionsTab(_CodeTab):
    title = N_("Instructions")

    def __init__(self, state: AppState) -> None:
        super().__init__(state, DataTable(state, "instructions"))
        self.only_work = QCheckBox(_("Hide waits, flags and barriers"))
        self.instructions.bar.insertWidget(0, self.cores)
        self.instructions.bar.insertWidget(1, self.only_work)
        self.body.addWidget(self.instructions)
        self.only_work.toggled.connect(lambda _is_on: self.list_rows())

    def describe(self, scope: Scope, launch: Launch) -> _Description | None:
        return self.listing(scope)

    def listing(self, scope: Scope) -> _Description | None:
        cores = cores_with_code(scope, "instructions")
        return _Description(scope, cores) if cores else None

    def list_rows(self) -> None:
        if self._shown is not None:
            arguments = self._shown.scope, self.core, self.only_work.isChecked()
            self._listing.run(
                partial(kernel_code.core_instructions, *arguments), self.instructions.set_table
            )


class SourceTab(_CodeTab):
    title = N_("Source code")

    def __init__(self, state: AppState) -> None:
        super().__init__(state, DataTable(state, "line-instructions", filters=False))
        self._located: dict[str, Path] = {}
        self._selecting = state.channel(self)
        self.lines, self.no_lines = DataTable(state, "source-lines", filters=False), Message()
        self.no_lines.set(_(kernel_code.NO_LINES))
        self.library = QCheckBox(_("Library lines"))
        self.library.setToolTip(_("Their cost is already in the lines of yours that call them."))
        self.locate = button(_("Locate source…"), self._locate, "link")
        for place, control in enumerate((self.cores, self.library, self.locate)):
            self.lines.bar.insertWidget(place, control)
        self._panes = splitter(
            state.settings, "kernel-source", (self.lines, 3), (self.instructions, 2)
        )
        self.body.addWidget(self._panes)
        self.body.addWidget(self.no_lines)
        self.library.toggled.connect(lambda _is_on: self.list_rows())
        self.lines.row_selected.connect(self._show_line)

    def describe(self, scope: Scope, launch: Launch) -> _Description | None:
        cores = cores_with_code(scope, "source_lines")
        return (
            _Description(scope, cores or [None])
            if cores or cores_with_code(scope, "instructions")
            else None
        )

    def release(self) -> None:
        super().release()
        self._selecting.drop()

    def list_rows(self) -> None:
        if self._shown is None:
            return
        scope, core, located = self._shown.scope, self.core, dict(self._located)
        with_library = self.library.isChecked()
        self._listing.run(
            lambda: kernel_code.core_lines(scope, core, source_texts(scope, located), with_library),
            self._show_lines,
        )

    def locate_file(self, file: str, path: Path) -> None:
        """Take the text of a file that the capture names from `path`."""
        self._located[file] = path
        self.list_rows()

    def _show_lines(self, table: Table) -> None:
        self._panes.setVisible(bool(table))
        self.no_lines.setVisible(not table)
        self.lines.set_table(table)
        if table:
            self.lines.select_row(row := int(table.data["weight"].argmax()))
            self._show_line(row)

    def _show_line(self, row: int) -> None:
        if self._shown is None or self.lines.table is None:
            return
        cells = self.lines.table.data.row(row)
        self.locate.setVisible(cells["code"] is None or cells["path"] in self._located)
        self.instructions.set_title(f"{cells['file']}:{cells['line'] or '?'}")
        arguments = self._shown.scope, self.core, cells["path"], cells["line"]
        self._selecting.run(
            partial(kernel_code.line_instructions, *arguments), self.instructions.set_table
        )

    def _locate(self) -> None:
        if self.lines.table is not None and (row := self.lines.current_row) is not None:
            file = self.lines.table.data["path"][row]
            title = _("Locate {name}").format(name=PurePosixPath(file).name)
            if chosen := QFileDialog.getOpenFileName(self, title)[0]:
                self.locate_file(file, Path(chosen))


def _longest_slice(
    scope: Scope, core: str | None, address: str | None, state: AppState
) -> Selection | None:
    """The instruction's longest execution, as a slice of the timeline."""
    if not address or (row := longest_execution(scope, core, int(address, 0))) is None:
        return None
    start_ns = int(scope.rank.table("instruction_runs")["start_ns"][row])
    found = timeline_of(scope.rank, state.workers).slice_of_row("instruction_runs", row, start_ns)
    return found and selection_of(scope.rank, found)
