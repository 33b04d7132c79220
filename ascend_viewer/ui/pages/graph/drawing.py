"""The drawing with its controls: collapsing scopes, tracing, and zoom."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QMenu

from ascend_viewer.analysis.graphs.boxes import (
    boxes_of,
    enclosing_scopes,
    reachable,
    scopes_by_depth,
)
from ascend_viewer.analysis.graphs.layout import lay_out
from ascend_viewer.i18n import N_, _
from ascend_viewer.jobs.workers import WorkerDied
from ascend_viewer.model.errors import Cancelled
from ascend_viewer.model.graph import Graph
from ascend_viewer.ui.pages.graph.canvas import ZOOM_STEP, Canvas
from ascend_viewer.ui.pages.graph.painting import Artist
from ascend_viewer.ui.pages.graph.scene import Marks, Scene
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import button, column, literal, row

_TRACES: dict[str, tuple[Any, ...]] = {
    N_("No tracing"): (),
    N_("Upstream"): ("upstream",),
    N_("Downstream"): ("downstream",),
    N_("Both ways"): ("upstream", "downstream"),
}
_MOST_CALLS_OFFERED = 20


class Drawing(QFrame):
    """Signals name a node by its position in the graph."""

    node_clicked = Signal(int)
    target_toggled = Signal(int)
    call_opened = Signal(str)

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state = state
        self._laying_out = state.channel(self, outlives_scope=True)
        self._tracing = state.channel(self, outlives_scope=True)
        self._graph: Graph | None = None
        self._levels: list[set[str]] = []
        self._collapsed: frozenset[str] = frozenset()
        self.scene: Scene | None = None
        self.marks = Marks()
        self.canvas = canvas = Canvas()
        self.scope_depth, self.trace = QComboBox(), QComboBox()
        self.scope_depth.setAccessibleName(_("Collapse by scope"))
        self.scope_depth.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.scope_depth.setToolTip(_("Double-click a collapsed scope to open it."))
        self.trace.setAccessibleName(_("Trace from the selected node"))
        self.trace.setToolTip(_("Highlight the nodes upstream or downstream of the selected node."))
        self.trace.addItems([_(title) for title in _TRACES])
        zooming = (
            button("−", partial(canvas.zoom_by, 1 / ZOOM_STEP), "link"),
            button("+", partial(canvas.zoom_by, ZOOM_STEP), "link"),
            button(_("Fit"), canvas.fit, "link"),
        )
        bar = row(self.scope_depth, self.trace, None, *zooming, spacing=4)
        bar.setContentsMargins(4, 3, 4, 0)
        self.setLayout(layout := column(bar, canvas, spacing=3))
        layout.setStretch(1, 1)
        layout.setContentsMargins(2, 2, 2, 2)
        self.scope_depth.activated.connect(self._collapse_level)
        self.trace.currentIndexChanged.connect(self._retrace)
        canvas.clicked.connect(self._on_click)
        canvas.double_clicked.connect(self._on_double_click)
        canvas.menu_requested.connect(self._show_menu)

    def show_graph(self, graph: Graph | None, message: str = "") -> None:
        """Without a graph, or with an empty one, `message` says why."""
        self._laying_out.drop()
        self._tracing.drop()
        self._graph, self.scene, self.marks, self._levels = graph, None, Marks(), []
        self._collapsed = frozenset()
        self.scope_depth.clear()
        self.scope_depth.hide()
        self.canvas.show_artist(None, message)
        if graph and graph.nodes:
            self.canvas.show_artist(None, _("Laying out…"))
            self._collapse(frozenset())

    def redraw(self, graph: Graph) -> None:
        """Keep the marks, for a graph that has the same nodes and perhaps more after them."""
        if graph is not self._graph and graph.nodes:
            self._graph, self.scene = graph, None
            if (self.marks.selected or 0) >= len(graph.nodes):
                self.mark(selected=None)
            self._retrace()
            self._collapse(self._collapsed)

    def mark(self, **changes: Any) -> None:
        """Replace fields of `Marks`."""
        self.marks = replace(self.marks, **changes)
        if self.scene:
            self.canvas.show_artist(Artist(self.scene, self.marks))

    def select(self, position: int | None) -> None:
        self.mark(selected=position, traced=None)
        self._show_node(position)
        self._retrace()

    def _show_node(self, position: int | None) -> None:
        if self.scene and position is not None:
            self.canvas.bring_into_view(int(self.scene.boxes.of_node[position]))

    def _collapse_level(self, index: int) -> None:
        """Deeper scopes are collapsed too, so that opening one shows a level at a time."""
        self._collapse(frozenset().union(*self._levels[index - 1 :]) if index else frozenset())

    def _collapse(self, scopes: frozenset[str], around: int | None = None) -> None:
        """Lay the graph out anew; the node at `around` stays in view."""
        graph, workers = self._graph, self._state.workers
        self._collapsed = scopes
        if graph is None:
            return

        def build() -> tuple[Scene, list[set[str]]]:
            boxes = boxes_of(graph, scopes)
            layout = workers(graph.name, lay_out, len(boxes), boxes.edges)
            return Scene(graph, boxes, layout), scopes_by_depth(graph)

        self._laying_out.run(build, lambda built: self._show_scene(*built, around), self._fail)

    def _show_scene(self, scene: Scene, levels: list[set[str]], around: int | None) -> None:
        self.scene, self._levels = scene, levels
        if levels and not self.scope_depth.count():
            titles = (_("Scopes to depth {depth}").format(depth=n + 1) for n in range(len(levels)))
            self.scope_depth.addItems([_("All nodes"), *titles])
            self.scope_depth.show()
        self.mark()
        self.canvas.show_start()
        self._show_node(self.marks.selected if around is None else around)

    def _fail(self, error: Exception) -> None:
        self.scene = None
        self.canvas.show_artist(None, _("The layout was stopped. The list still works."))
        if not isinstance(error, Cancelled | WorkerDied):
            self._state.background.failed.emit(error)

    def _retrace(self) -> None:
        graph, selected = self._graph, self.marks.selected
        sides = list(_TRACES.values())[self.trace.currentIndex()]
        self._tracing.drop()
        if graph is None or selected is None or not sides:
            self.mark(traced=None)
            return

        def trace() -> np.ndarray:
            return np.concatenate([[selected], *(reachable(graph, selected, s) for s in sides)])

        self._tracing.run(trace, lambda traced: self.mark(traced=traced))

    def _contents(self, box: int) -> tuple[int, str | None]:
        """The box's first node, and its scope if it is a collapsed one."""
        assert self.scene is not None
        return int(self.scene.boxes.first_nodes[box]), self.scene.boxes.scopes[box]

    def _on_click(self, box: int, toggles_target: bool) -> None:
        position, scope = self._contents(box)
        if scope is None:
            (self.target_toggled if toggles_target else self.node_clicked).emit(position)

    def _on_double_click(self, box: int) -> None:
        position, scope = self._contents(box)
        if scope is not None:
            self._collapse(self._collapsed - {scope}, position)
        elif self._graph and (calls := self._graph.nodes[position].calls):
            self.call_opened.emit(calls[0])

    def _show_menu(self, box: int, at: QPoint) -> None:
        assert self._graph is not None
        position, scope = self._contents(box)
        node = self._graph.nodes[position]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if scope is None:
            menu.addAction(
                _("Add or remove as a target"), lambda: self.target_toggled.emit(position)
            )
            for name in node.calls[:_MOST_CALLS_OFFERED]:
                title = literal(_("Open {name}").format(name=name))
                menu.addAction(title, partial(self.call_opened.emit, name))
        for outer in enclosing_scopes(scope or node.scope):
            title = _("Expand {scope}") if outer == scope else _("Collapse {scope}")
            toggle = partial(self._collapse, self._collapsed ^ {outer}, position)
            menu.addAction(literal(title.format(scope=outer)), toggle)
        menu.popup(at)
