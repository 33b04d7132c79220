"""The page's cards. Each reports what was picked in it, and knows nothing of the others."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from ascend_viewer.analysis.structure.tree import Level
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import PART_FILTERS
from ascend_viewer.tables.definitions.overview import PARTS
from ascend_viewer.tables.definitions.structure.layer_map import MEASURES, LayerMap
from ascend_viewer.tables.definitions.structure.layer_strip import Strip
from ascend_viewer.tables.definitions.structure.step_bar import StepBar
from ascend_viewer.tables.definitions.structure.trees import TreeTable, label_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.charts.painting import draw_legend
from ascend_viewer.ui.pages.model.heat import HeatChart
from ascend_viewer.ui.pages.model.step_chart import StepChart
from ascend_viewer.ui.pages.model.strip import StripChart
from ascend_viewer.ui.pages.model.tree import TimeTree
from ascend_viewer.ui.widgets.basics import (
    Card,
    ElidedLabel,
    button,
    label,
    row,
    text_block,
    tooltip,
)
from ascend_viewer.ui.widgets.message import Message
from ascend_viewer.ui.widgets.tabs import Tabs

VIEWS = {"phases": N_("Phases"), "modules": N_("Modules"), "kernels": N_("Modules, bottom-up")}
_SHOWN = ("computing", "share", "notOverlapped", "free")
_BY_DIRECTION = ("count", "forwardTime", "backwardTime")
_KEYS = {
    "phases": _SHOWN,
    "modules": (*_SHOWN, *_BY_DIRECTION, "hostTime"),
    "kernels": (*_SHOWN, *_BY_DIRECTION),
}


class Pick(NamedTuple):
    title: str
    parts: dict[str, Any] | None
    """The phase, layer and block that it narrows the scope to; None leaves the scope alone."""
    operators: Callable[[], np.ndarray]
    """Finds its rows of the rank's operators. Called in a background thread."""
    span_ns: tuple[int, int] | None = None


class PickingCard(Card):
    picked = Signal(object)
    opened = Signal(object)
    """By a double click."""

    def pick_of(self, item: int) -> Pick:
        raise NotImplementedError

    def _pass_on(self, chart: Chart) -> None:
        chart.clicked.connect(lambda item: self.picked.emit(self.pick_of(item)))
        chart.double_clicked.connect(lambda item: self.opened.emit(self.pick_of(item)))


class StepCard(PickingCard):
    def __init__(self) -> None:
        super().__init__(padding=8)
        self.title, self.chart = ElidedLabel(role="heading"), StepChart()
        self.body.addLayout(row(self.title, None, _Legend()))
        self.body.addWidget(self.chart)
        self._pass_on(self.chart)

    def set_bar(self, bar: StepBar | None) -> None:
        self.title.setText(bar.title if bar else "")
        self.chart.set_bar(bar)
        self.setVisible(bar is not None)

    def pick_of(self, item: int) -> Pick:
        bar, box = self.chart.bar, self.chart.boxes[item]
        assert bar is not None
        return Pick(box.title, box.parts, partial(bar.operators_of, box), box.span_ns)


class TreeCard(PickingCard):
    kind_chosen = Signal(str, object)
    """The phase of the chosen node, and its kind of layer or None."""
    export_requested = Signal()

    def __init__(self) -> None:
        super().__init__(padding=4)
        self.tabs, self.tree, self.message = Tabs(), TimeTree(), Message()
        for title in VIEWS.values():
            self.tabs.addTab(_(title))
        self.note = ElidedLabel(role="muted")
        self.folds = QCheckBox(_("Fold like modules"))
        self.export = button(_("Export…"), self.export_requested.emit, "link")
        self.body.setSpacing(2)
        self.body.addLayout(row(self.tabs, None, self.note, self.folds, self.export))
        self.body.addWidget(self.tree, 1)
        self.body.addWidget(self.message, 1)
        self.tree.chosen.connect(self._choose)
        self.tree.opened.connect(lambda node: self.opened.emit(self.pick_of(node)))
        self.set_table(None)

    @property
    def view(self) -> str:
        return list(VIEWS)[self.tabs.currentIndex()]

    def set_view(self, view: str, *, folds: bool) -> None:
        with QSignalBlocker(self.tabs), QSignalBlocker(self.folds):
            self.tabs.setCurrentIndex(list(VIEWS).index(view))
            self.folds.setChecked(folds)

    def set_table(self, table: TreeTable | None) -> None:
        self.tree.set_table(table, _KEYS[self.view])
        self.message.set(_("Loading…") if table is None else table.why_empty)
        self.message.setVisible(not table)
        self.folds.setVisible(bool(table) and self.view != "phases")
        for widget in (self.tree, self.note, self.export):
            widget.setVisible(bool(table))

    def mark_parts(self, parts: dict[str, Any]) -> None:
        """Select the first node that stands for these, unless the selected one does."""
        if self.view != "phases" or (tree := self.tree.tree) is None:
            return
        if self.tree.node is None or self._parts_of(self.tree.node) != parts:
            nodes = (node for node in range(len(tree)) if self._parts_of(node) == parts)
            self.tree.mark(next(nodes, None) if parts else None)

    def pick_of(self, item: int) -> Pick:
        tree = self.tree.tree
        assert tree is not None
        parts = dict.fromkeys(PART_FILTERS) | self._parts_of(item)
        title = label_text(tree, item)
        return Pick(
            title, parts if self.view == "phases" else None, partial(tree.operators_of, item)
        )

    def _parts_of(self, node: int) -> dict[str, Any]:
        tree = self.tree.tree
        assert tree is not None
        levels = (Level.PHASE, Level.BLOCK)
        return {str(part.level): part.name for part in tree.paths[node] if part.level in levels}

    def _choose(self, node: int) -> None:
        tree = self.tree.tree
        assert tree is not None
        self.picked.emit(self.pick_of(node))
        names = {part.level: part.name for part in tree.paths[node]}
        if Level.PHASE in names:
            self.kind_chosen.emit(names[Level.PHASE], names.get(Level.KIND))


class StripCard(PickingCard):
    def __init__(self) -> None:
        super().__init__(padding=8)
        self.strips: list[Strip] = []
        self.kinds, self.chart = _chooser(_("Kind of layer")), StripChart()
        self.summary = ElidedLabel(role="muted")
        self.body.addLayout(
            row(label(_("Typical layer"), "heading"), self.kinds, None, self.summary)
        )
        self.body.addWidget(self.chart, 1)
        self.kinds.currentIndexChanged.connect(self._show)
        self.chart.clicked.connect(self.chart.mark)
        self._pass_on(self.chart)

    def set_strips(self, strips: list[Strip]) -> None:
        before, self.strips = self.kinds.currentText(), strips
        with QSignalBlocker(self.kinds):
            self.kinds.clear()
            self.kinds.addItems([strip.title for strip in strips])
            self.kinds.setCurrentIndex(max(self.kinds.findText(before), 0))
        self.setVisible(bool(strips))
        self._show()

    def choose(self, phase: str, kind: str | None) -> None:
        """Shows the strip of this phase and kind. Without a kind, any of the phase will do."""
        fitting = [
            place
            for place, strip in enumerate(self.strips)
            if strip.phase == phase and kind in (None, strip.kind)
        ]
        if fitting and self.kinds.currentIndex() not in fitting:
            self.kinds.setCurrentIndex(fitting[0])

    def pick_of(self, item: int) -> Pick:
        strip = self.chart.strip
        assert strip is not None
        return Pick(strip.kernels["opType"][item] or "", None, partial(strip.operators_at, item))

    def _show(self) -> None:
        strip = self.strips[self.kinds.currentIndex()] if self.strips else None
        self.chart.set_strip(strip)
        self.summary.setText(strip.summary if strip else "")


class HeatCard(PickingCard):
    def __init__(self) -> None:
        super().__init__(padding=8)
        self.measure, self.chart = _chooser(_("What the colours compare")), HeatChart()
        for key, title in MEASURES.items():
            self.measure.addItem(_(title), key)
        self.key, self.verdict = ElidedLabel(role="muted"), text_block()
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.body.addLayout(
            row(label(_("Layers by pass"), "heading"), self.measure, None, self.key)
        )
        self.body.addWidget(self.chart, 1)
        self.body.addWidget(self.verdict)
        self.chart.resized.connect(self._explain)
        self.chart.clicked.connect(self.chart.mark)
        self._pass_on(self.chart)

    def set_map(self, layer_map: LayerMap | None) -> None:
        self.chart.set_map(layer_map)
        self.setVisible(layer_map is not None)
        self.verdict.setText(layer_map.verdict if layer_map else "")
        self._explain()

    def _explain(self) -> None:
        if (layer_map := self.chart.map) is None:
            return
        count = -(-layer_map.pass_count // len(layer_map.lines))
        pooled = _("worst of {count:,} passes").format(count=count) if count > 1 else ""
        outlier = _("● outlier") if layer_map.outlier_count else ""
        parts = self.chart.shown_unit, pooled or _("red is slower"), outlier
        self.key.setText(" · ".join(filter(None, parts)))
        meaning = _("Each run is compared with the median of its phase and kind.")
        self.key.setToolTip(tooltip(f"{self.key.text()}\n{meaning}"))

    def pick_of(self, item: int) -> Pick:
        layer_map = self.chart.map
        assert layer_map is not None
        run = layer_map.cells.row(item)
        parts = {"phase": run["phase"], "layer": run["layer"], "block": None}
        span_ns = run["start_ns"], run["end_ns"]
        return Pick(
            layer_map.place_text(item), parts, partial(layer_map.operators_of, item), span_ns
        )


class _Legend(QWidget):
    """The colours of the activity lane and of the tree's bars."""

    def __init__(self) -> None:
        super().__init__()
        metrics = self.fontMetrics()
        width_px = sum(metrics.horizontalAdvance(_(title)) + 24 for title in PARTS.values())
        self.setFixedSize(width_px - 8, metrics.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        fills = colours.computing, colours.communication, colours.idle
        with QPainter(self) as painter:
            draw_legend(painter, zip(map(_, PARTS.values()), fills, strict=True))


def _chooser(name: str) -> QComboBox:
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.setAccessibleName(name)
    box.setProperty("role", "small")
    box.setMinimumWidth(80)
    return box
