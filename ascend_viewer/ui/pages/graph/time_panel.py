"""The Time panel: it colours the graph, and links a task, its subgraph and its source line."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QComboBox, QFileDialog

from ascend_viewer.analysis.graphs.times import GraphTimes, Timed, operator_times, pypto_times
from ascend_viewer.analysis.pypto.program import Line, Program
from ascend_viewer.analysis.pypto.schedule import is_simulated
from ascend_viewer.i18n import N_, _, paragraph
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.kernel_sources import file_texts
from ascend_viewer.store.pypto import program_of
from ascend_viewer.tables.definitions.graphs.times import (
    brief_subgraphs,
    node_times_table,
    source_table,
)
from ascend_viewer.tables.definitions.pypto.tasks import lines_table
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.graph.heat import heat_overlay
from ascend_viewer.ui.pages.graph.listing import Opened, SelectedNode, timed_scope
from ascend_viewer.ui.pages.graph.panel import Panel, PanelOwner
from ascend_viewer.ui.pages.tasks.selection import selected_task, task_selection
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button, column, label, splitter, text_block
from ascend_viewer.ui.widgets.data_table import DataTable

_STATE = "graph-time"
_FIGURES = {
    "total_ns": N_("Total Time"),
    "mean_ns": N_("Mean"),
    "max_ns": N_("Max"),
    "path_ns": N_("On Critical Path"),
    "": N_("Type"),
}
_LEGENDS = {
    Timed.OPERATOR: N_("{figure} by operator"),
    Timed.SUBGRAPH: N_("{figure} by subgraph"),
    Timed.LINE: N_("{figure} of each line's subgraphs"),
    Timed.LEAF: N_("{figure} of the whole function"),
    Timed.OPERATION: N_("{figure} by operation"),
}
_NOT_RUN = N_("No task ran this function. Choose a subgraph below to open one that did.")


class _Found(NamedTuple):
    scope: Scope
    times: GraphTimes
    groups: Table
    """The operators of a GE graph, or all the subgraphs of a PyPTO run."""
    program: Program | None = None
    source: Table | None = None
    is_simulated: bool = False


class _Focus(NamedTuple):
    """What is marked: the nodes of a source line, or else those of the subgraphs."""

    subgraphs: Sequence[int] = ()
    line: Line | None = None
    is_line: bool = False


class TimePanel(Panel):
    title = N_("Time")

    def __init__(self, state: AppState, owner: PanelOwner) -> None:
        super().__init__(state, owner)
        self._opened: Opened | None = None
        self._found: _Found | None = None
        self._position: int | None = None
        self._focus = _Focus()
        self._wanted: _Focus | None = None
        """A focus that is waiting for its graph to be shown."""
        self._followed: int | None = None
        self._located: dict[str, Path] = {}
        self._finding = state.channel(self)
        self.figure, self.remark = QComboBox(), text_block(role="warning")
        self.figure.setAccessibleName(_("Colour by"))
        self.figure.setToolTip(_("Colour by"))
        self.figure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.simulated = label(_("Simulated"), "warning")
        self.groups = DataTable(state, "graph-times", filters=False)
        self.source = DataTable(state, "graph-source", filters=False)
        self.locate = button(_("Locate source…"), self._locate, "link")
        self.source.bar.insertWidget(0, self.locate)
        panes = splitter(state.settings, _STATE, (self.groups, 6), (self.source, 5))
        self.groups.bar.insertWidget(0, self.figure)
        self.groups.bar.insertWidget(1, self.simulated)
        self.setLayout(layout := column(self.remark, panes, spacing=4))
        layout.setStretch(1, 1)
        self.figure.activated.connect(self._choose_figure)
        self.groups.row_selected.connect(self._choose_group)
        self.source.row_selected.connect(self._choose_line)
        self.source.row_clicked.connect(self._choose_line)  # a subgraph may have selected it
        for table in (self.groups, self.source):
            table.row_activated.connect(partial(self._show_on_timeline, table))
        state.page_changed.connect(self._hand_over)
        state.revealed.connect(self._follow_task)

    def applies(self, opened: Opened) -> bool:
        scope, is_ge = timed_scope(self.state), opened.graph.compiler == "GE"
        return bool(scope and scope.rank.provides("operators" if is_ge else "pypto_tasks"))

    def show_graph(self, opened: Opened | None) -> None:
        self._finding.drop()
        self._opened, self._found = opened, None
        if opened is None or (scope := timed_scope(self.state)) is None:
            self._position, self._focus = None, _Focus()
            for table in (self.groups, self.source):
                table.show_message("")
            return
        profiles, located = self.state.graph_profiles, dict(self._located)
        self._finding.run(partial(_find, opened, scope, profiles, located), self._show)

    def show_node(self, position: int | None) -> None:
        is_own = position is not None and self._opened and position < len(self._opened.graph.nodes)
        before, self._position = self._position, position if is_own else None
        if self._found and (self._wanted or self._position != before):
            self._mark(self._wanted or self._focus_of_node())

    def locate_file(self, file: str, path: Path) -> None:
        """Take the text of a file that the graphs name from `path`."""
        self._located[file] = path
        self.show_graph(self._opened)

    def _show(self, found: _Found) -> None:
        self._found = found
        self.figure.clear()
        for key, title in _FIGURES.items():
            if not key or key in found.times.figures:
                self.figure.addItem(_(title), key)
        saved = self.state.page_states.get(_STATE, {}).get("figure")
        self.figure.setCurrentIndex(max(self.figure.findData(saved), 0))
        remarks = [notice.message for notice in found.program.notices] if found.program else []
        if found.program and not remarks and (found.times.groups < 0).all():
            remarks = [_(_NOT_RUN)]
        self.remark.setText(paragraph(*remarks))
        self.remark.setVisible(bool(remarks))
        self.simulated.setVisible(found.is_simulated)
        self.groups.set_table(found.groups)
        self.source.setVisible(bool(found.source))
        if found.source:
            self.source.set_table(found.source)
            self.locate.setVisible(not found.source.data["code"].known.all() or bool(self._located))
        self._mark(self._wanted or self._focus_of_node())
        self._follow_task()

    def _focus_of_node(self) -> _Focus:
        if self._found is None or self._opened is None or (position := self._position) is None:
            return _Focus()
        times = self._found.times
        line = Line.of(self._opened.graph.nodes[position])
        return _Focus(times.subgraphs_at(position), line, times.timed is Timed.LINE)

    def _positions(self, focus: _Focus) -> np.ndarray:
        assert self._found is not None and self._opened is not None
        positions, nodes = self._found.times.positions_of(focus.subgraphs), self._opened.graph.nodes
        if focus.is_line:
            return positions[[Line.of(nodes[n]) == focus.line for n in positions.tolist()]]
        return positions

    def _mark(self, focus: _Focus) -> None:
        """Shows the focus in both tables and on the drawing."""
        if (found := self._found) is None:
            return
        self._focus, self._wanted = focus, None
        indices, line = focus.subgraphs, focus.line
        if found.program is None and self._position is not None:
            indices = [found.times.groups[self._position]]
        elif found.program and line is None and indices:
            line = next(iter(found.program.subgraphs[indices[0]].lines), None)
        _select_first(self.groups, np.isin(found.groups.data["index"], indices))
        if found.source:
            file, number = line or ("", -1)
            lines = found.source.data
            _select_first(self.source, lines["file"].isin(file) & (lines["line"] == number))
        self._colour()

    def _colour(self) -> None:
        if (found := self._found) is None:
            return
        is_whole = found.times.timed in (Timed.LEAF, Timed.OPERATION)
        marked = self._positions(_Focus() if is_whole else self._focus)
        title = _(_LEGENDS[found.times.timed]).format(figure=self.figure.currentText())
        figure = self.figure.currentData()
        title = _("{title} (simulated)").format(title=title) if found.is_simulated else title
        self.owner.set_overlay(
            self, heat_overlay(found.times, figure, marked, title) if figure else None
        )

    def _go_to(self, focus: _Focus) -> None:
        """Selects the focus's first node, opening the tile graph if this graph has none."""
        if not (self._found and (program := self._found.program) and focus.subgraphs):
            return
        subgraph = program.subgraphs[focus.subgraphs[0]]
        is_whole = self._found.times.timed in (Timed.LEAF, Timed.OPERATION, Timed.LINE)
        positions = self._positions(focus).tolist()
        self._wanted = focus
        if positions and (focus.is_line or not is_whole):
            self.owner.select_node(self._position if self._position in positions else positions[0])
        elif address := subgraph.address(focus.line):
            self._found = None
            self.owner.open_dump(*address)
        else:
            self._mark(focus)

    def _choose_group(self, data_row: int) -> None:
        if self._found:
            cells = self._found.groups.data.row(data_row)
            if self._found.program:
                self._go_to(_Focus([cells["index"]]))
            else:
                self.owner.select_node(cells["position"])

    def _choose_line(self, data_row: int) -> None:
        if self._found and self._found.program and self._found.source:
            cells = self._found.source.data.row(data_row)
            line = Line(cells["file"], cells["line"])
            self._go_to(_Focus(self._found.program.lines.get(line, ()), line, is_line=True))

    def _choose_figure(self) -> None:
        self.state.page_states[_STATE] = {"figure": self.figure.currentData()}
        self._colour()

    def _follow_task(self) -> None:
        """Goes to the subgraph or source line of a task that another page selected."""
        selection, found = self.state.selection, self._found
        if not (selection and found and found.program and self.state.page == "graph"):
            return
        if (task := selected_task(selection)) and selection.rank is found.scope.rank:
            index = int(found.program.tasks.ids[task.row])
            if found.program.subgraphs[index].address():
                self._followed = task.row
                self.state.select(None)
                self.owner.show_panel(self)
                self._go_to(_Focus([index], task.line, task.line is not None))

    def _hand_over(self) -> None:
        """On a change of page, turns a selected node into one of its tasks, or the reverse."""
        selection, found = self.state.selection, self._found
        is_node = selection is not None and isinstance(selection.subject, SelectedNode)
        if self.state.page == "graph":
            self._follow_task()
        elif self.state.page in ("timeline", "tasks") and is_node and found and found.program:
            rows = found.groups.data["row"][
                np.isin(found.groups.data["index"], self._focus.subgraphs)
            ]
            ids, followed = found.program.tasks.ids, self._followed
            if (
                followed is not None
                and followed < len(ids)
                and ids[followed] in self._focus.subgraphs
            ):
                rows = [followed]
            if len(rows):
                self.state.select(task_selection(found.scope.rank, int(rows[0])))

    def _show_on_timeline(self, table: DataTable, data_row: int) -> None:
        if self._found is None or table.table is None:
            return
        rank, cells = self._found.scope.rank, table.table.data.row(data_row)
        if self._found.program is None:
            operator = int(self._found.times.figures["longest"][cells["index"]])
            self.state.reveal("timeline", Selection(rank, operator))
        elif cells["row"] is not None and cells["row"] >= 0:
            self.state.reveal("timeline", task_selection(rank, cells["row"]))

    def _locate(self) -> None:
        if self.source.table is not None and (data_row := self.source.current_row) is not None:
            file = self.source.table.data["file"][data_row]
            title = _("Locate {name}").format(name=Line(file, 0).file_name)
            if chosen := QFileDialog.getOpenFileName(self, title)[0]:
                self.locate_file(file, Path(chosen))


def _select_first(table: DataTable, is_wanted: np.ndarray) -> None:
    """Selects the first wanted row, unless a wanted row is selected already."""
    if not is_wanted[table.selected_rows[table.selected_rows < len(is_wanted)]].any():
        table.select_row(int(is_wanted.argmax()) if is_wanted.any() else None)


def _find(
    opened: Opened, scope: Scope, profiles: Sequence[Profile], located: Mapping[str, Path]
) -> _Found:
    if opened.graph.compiler == "GE":
        times = operator_times(opened.graph, scope)
        return _Found(scope, times, node_times_table(scope, times))
    program = program_of(scope.rank, profiles)
    lines = lines_table(scope, program)
    source = source_table(lines, file_texts(scope, lines.data["file"].labels, located))
    times, subgraphs = pypto_times(opened.graph, scope, program), brief_subgraphs(scope, program)
    return _Found(scope, times, subgraphs, program, source, is_simulated(scope.rank))


PANEL = TimePanel
