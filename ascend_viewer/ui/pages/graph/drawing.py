"""The drawing with its controls: folding, neighbourhoods, tracing and export."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QMenu

from ascend_viewer.analysis.graphs.boxes import (
    Folding,
    boxes_of,
    enclosing_scopes,
    reachable,
    scopes_by_depth,
)
from ascend_viewer.analysis.graphs.layout import lay_out
from ascend_viewer.i18n import _
from ascend_viewer.jobs.workers import WorkerDied
from ascend_viewer.model.errors import Cancelled
from ascend_viewer.model.graph import Graph
from ascend_viewer.ui.exporting import ask_for_file, save_in_background
from ascend_viewer.ui.pages.graph.canvas import Canvas
from ascend_viewer.ui.pages.graph.colouring import colouring_of
from ascend_viewer.ui.pages.graph.drawing_bar import REACHES, DrawingBar
from ascend_viewer.ui.pages.graph.painting import Artist
from ascend_viewer.ui.pages.graph.picture import save_picture
from ascend_viewer.ui.pages.graph.scene import Marks, Scene
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import column, literal

_MOST_CALLS_OFFERED = 20
_USUAL_REACH = 2


class Drawing(QFrame):
    """The canvas and its bar. Signals name a node by its position in the graph."""

    node_clicked = Signal(object)
    """None for a click beside the nodes."""
    target_toggled = Signal(int)
    call_opened = Signal(str)
    folding_changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state = state
        self._laying_out = state.channel(self, outlives_scope=True)
        self._tracing = state.channel(self, outlives_scope=True)
        self._graph: Graph | None = None
        self._levels: list[set[str]] = []
        self.folding = Folding(weights=True)
        self.scene: Scene | None = None
        self.marks = Marks()
        self.canvas = canvas = Canvas()
        self.bar = bar = DrawingBar(canvas, self.export)
        self.setLayout(layout := column(bar, canvas, spacing=3))
        layout.setStretch(1, 1)
        layout.setContentsMargins(2, 2, 2, 2)
        bar.scope_depth.activated.connect(self._collapse_level)
        bar.fold_weights.clicked.connect(self._fold_weights)
        bar.reach.activated.connect(self._choose_reach)
        bar.trace.currentIndexChanged.connect(self._retrace)
        canvas.clicked.connect(self._on_click)
        canvas.double_clicked.connect(self._on_double_click)
        canvas.menu_requested.connect(self._show_menu)

    def show_graph(
        self, graph: Graph | None, message: str = "", folding: Folding | None = None
    ) -> None:
        """Lays a graph out and draws it. Without one, or with an empty one, shows `message`."""
        self._laying_out.drop()
        self._tracing.drop()
        self._graph, self.scene, self.marks, self._levels = graph, None, Marks(), []
        self.folding = folding or Folding(weights=self.folding.weights)
        self.bar.offer_depths(0)
        self.bar.reach.setCurrentIndex(0)
        self.bar.fold_weights.hide()
        self.bar.export.setEnabled(False)
        self.canvas.show_artist(None, message)
        if graph and graph.nodes:
            self.canvas.show_artist(None, _("Laying out…"))
            self._lay_out(None)

    def redraw(self, graph: Graph) -> None:
        """Draws a graph that has the same nodes and perhaps more after them, keeping the marks."""
        if graph is self._graph or not graph.nodes:
            return
        self._graph, self.scene = graph, None
        if (self.marks.selected or 0) >= len(graph.nodes):
            self.mark(selected=None)
        if (self.folding.centre or 0) >= len(graph.nodes):
            self.folding = replace(self.folding, centre=None, reach=0)
        self._retrace()
        self._lay_out(None)

    def mark(self, **changes: Any) -> None:
        """Replace fields of `Marks`."""
        self.marks = marks = replace(self.marks, **changes)
        if scene := self.scene:
            old = self.canvas.artist
            is_same = old and old.scene is scene and old.marks.overlay is marks.overlay
            colouring = old.colouring if old and is_same else colouring_of(scene, marks.overlay)
            self.canvas.show_artist(Artist(scene, marks, colouring))

    def select(self, position: int | None) -> None:
        """Marks a node and brings it into view. A neighbourhood moves to it."""
        self.mark(selected=position, traced=None)
        self._retrace()
        if position is not None and self.folding.reach and position != self.folding.centre:
            self._refold(position, centre=position)
        elif self.scene and (box := self.scene.box_of(position)) is not None:
            self.canvas.bring_into_view(box)

    def export(self) -> None:
        if (artist := self.canvas.artist) is None:
            return
        name, kinds = f"{artist.scene.graph.name}.svg", "SVG (*.svg);;PNG (*.png)"
        if path := ask_for_file(self, _("Save the drawing"), name, kinds):
            save_in_background(self._state, path, partial(save_picture, artist, path))

    def _collapse_level(self, index: int) -> None:
        """Collapses the scopes of a depth and below, so that they open a level at a time."""
        self._refold(None, scopes=frozenset().union(*(self._levels[index - 1 :] if index else ())))

    def _fold_weights(self, folds: bool) -> None:
        middle = self.canvas.middle_box()
        anchor = None if middle is None else self._contents(middle)[0]
        self._refold(anchor, weights=folds, unfolded=frozenset())

    def _choose_reach(self, index: int) -> None:
        selected = self.folding.centre if self.marks.selected is None else self.marks.selected
        if index and selected is None:
            self.bar.reach.setCurrentIndex(0)
            self._state.message_posted.emit(_("Select a node first."))
        elif index:
            self._refold(None, centre=selected, reach=REACHES[index])
        else:
            self._refold(selected, centre=None, reach=0)

    def _show_neighbourhood(self, position: int) -> None:
        self.node_clicked.emit(position)
        self._refold(None, centre=position, reach=self.folding.reach or _USUAL_REACH)

    def _refold(self, anchor: int | None, **changes: Any) -> None:
        """Replace fields of `Folding`. The node at `anchor` keeps its place on the screen."""
        self.folding = replace(self.folding, **changes)
        self._lay_out(anchor)
        self.folding_changed.emit()

    def _lay_out(self, anchor: int | None) -> None:
        graph, folding, workers = self._graph, self.folding, self._state.workers
        if graph is None or not graph.nodes:
            return

        def build() -> tuple[Scene, list[set[str]]]:
            boxes = boxes_of(graph, folding)
            layout = workers(graph.name, lay_out, len(boxes), boxes.edges, boxes.port_offsets())
            return Scene(graph, boxes, layout), scopes_by_depth(graph)

        self.bar.fold_weights.setChecked(folding.weights)
        self.bar.reach.setCurrentIndex(REACHES.index(folding.reach))
        self._laying_out.run(build, lambda built: self._show_scene(*built, anchor), self._fail)

    def _show_scene(self, scene: Scene, levels: list[set[str]], anchor: int | None) -> None:
        before, canvas = self.scene, self.canvas
        self.scene, self._levels = scene, levels
        self.bar.offer_depths(len(levels))
        for depth in range(len(levels)):
            if self.folding.scopes == set().union(*levels[depth:]):
                self.bar.scope_depth.setCurrentIndex(depth + 1)
        self.bar.fold_weights.setVisible(scene.boxes.has_weights)
        self.bar.export.setEnabled(True)
        self.mark()
        old, new = before.box_of(anchor) if before else None, scene.box_of(anchor)
        if before and old is not None and new is not None and not self.folding.reach:
            shift = scene.rectangle(new).center() - before.rectangle(old).center()
            canvas.centre_on(canvas.centre + shift)
            return
        canvas.show_start()
        if (box := scene.box_of(self.marks.selected if anchor is None else anchor)) is not None:
            canvas.bring_into_view(box)

    def _fail(self, error: Exception) -> None:
        self.scene = None
        self.canvas.show_artist(None, _("The layout was stopped. The list still works."))
        if not isinstance(error, Cancelled | WorkerDied):
            self._state.background.failed.emit(error)

    def _retrace(self) -> None:
        graph, selected, sides = self._graph, self.marks.selected, self.bar.traced_sides
        self._tracing.drop()
        if graph is None or selected is None or not sides:
            if self.marks.traced is not None:
                self.mark(traced=None)
            return

        def trace() -> np.ndarray:
            return np.concatenate([[selected], *(reachable(graph, selected, s) for s in sides)])

        self._tracing.run(trace, lambda traced: self.mark(traced=traced))

    def _contents(self, box: int) -> tuple[int, str | None]:
        """The box's main node, and its scope if it is a collapsed one."""
        assert self.canvas.artist is not None
        boxes = self.canvas.artist.scene.boxes
        return int(boxes.main_nodes[box]), boxes.scopes[box]

    def _has_weights(self, box: int) -> bool:
        """Whether it holds folded weights, or did before the user unfolded them."""
        position, scope = self._contents(box)
        holds = self.scene is not None and self.scene.node_counts[box] > 1
        return scope is None and (holds or position in self.folding.unfolded)

    def _toggle_weights(self, position: int) -> None:
        self._refold(position, unfolded=self.folding.unfolded ^ {position})

    def _toggle_scope(self, scope: str, position: int) -> None:
        self._refold(position, scopes=self.folding.scopes ^ {scope})

    def _on_click(self, box: int | None, toggles_target: bool) -> None:
        if box is None:
            self.node_clicked.emit(None)
        elif self.scene and self._contents(box)[1] is None:
            signal = self.target_toggled if toggles_target else self.node_clicked
            signal.emit(self._contents(box)[0])

    def _on_double_click(self, box: int) -> None:
        if self.scene is None:
            return
        position, scope = self._contents(box)
        if scope is not None:
            self._toggle_scope(scope, position)
        elif calls := self.scene.graph.nodes[position].calls:
            self.call_opened.emit(calls[0])
        elif self._has_weights(box):
            self._toggle_weights(position)

    def _show_menu(self, box: int | None, at: QPoint) -> None:
        if self.scene is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if box is not None:
            self._offer_for_box(menu, self.scene.graph, box)
            menu.addSeparator()
        if self.folding.reach:
            menu.addAction(_("Show the whole graph"), partial(self._choose_reach, 0))
        menu.addAction(_("Fit"), self.canvas.fit)
        menu.addAction(_("Save the drawing as SVG or PNG…"), self.export)
        menu.popup(at)

    def _offer_for_box(self, menu: QMenu, graph: Graph, box: int) -> None:
        position, scope = self._contents(box)
        node = graph.nodes[position]
        if scope is None:
            menu.addAction(_("Show its neighbourhood"), partial(self._show_neighbourhood, position))
            if self._has_weights(box):
                is_open = position in self.folding.unfolded
                title = _("Fold its weights") if is_open else _("Unfold its weights")
                menu.addAction(title, partial(self._toggle_weights, position))
            toggle = partial(self.target_toggled.emit, position)
            menu.addAction(_("Add or remove as a target"), toggle)
            for name in node.calls[:_MOST_CALLS_OFFERED]:
                title = literal(_("Open {name}").format(name=name))
                menu.addAction(title, partial(self.call_opened.emit, name))
        for outer in enclosing_scopes(scope or node.scope):
            title = _("Expand {scope}") if outer == scope else _("Collapse {scope}")
            toggle = partial(self._toggle_scope, outer, position)
            menu.addAction(literal(title.format(scope=outer)), toggle)
        copy = partial(QGuiApplication.clipboard().setText, scope or node.label)
        menu.addAction(_("Copy name"), copy)
