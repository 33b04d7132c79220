"""The controls above the drawing."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.ui.pages.graph.canvas import ZOOM_STEP, Canvas
from ascend_viewer.ui.widgets.basics import button, icon_button, label, row, search_box

Side = Literal["upstream", "downstream"]

_TRACES: dict[str, tuple[Side, ...]] = {
    N_("No tracing"): (),
    N_("Upstream"): ("upstream",),
    N_("Downstream"): ("downstream",),
    N_("Both ways"): ("upstream", "downstream"),
}
REACHES = (0, 1, 2, 3, 5)
"""The neighbourhoods on offer, in edges; 0 is the whole graph."""


class DrawingBar(QWidget):
    def __init__(self, canvas: Canvas, export: Callable[[], None]) -> None:
        super().__init__()
        self.search, self.found = search_box(_("Search")), label(role="muted")
        self.search.setToolTip(
            _("Finds ids, types, names, shapes and formats. Enter goes to the next.")
        )
        self.search.setMinimumWidth(90)
        self.search.setMaximumWidth(260)
        self.fold_weights = QCheckBox(_("Fold weights"))
        self.fold_weights.setToolTip(
            _("Draw constants, and the chains that prepare them, inside their consumer.")
        )
        self.scope_depth = _combo(
            _("Collapse by scope"), _("Double-click a collapsed scope to open it.")
        )
        self.reach = _combo(_("Neighbourhood"), _("Show only what is near the selected node."))
        self.reach.addItems([_("Whole graph"), *map(_reach_title, REACHES[1:])])
        self.trace = _combo(
            _("Trace from the selected node"),
            _("Highlight the nodes upstream or downstream of the selected node."),
        )
        self.trace.addItems([_(title) for title in _TRACES])
        self.export = icon_button("save-picture", _("Save the drawing as SVG or PNG…"), export)
        layout = row(
            *(self.search, self.found, None),
            *(self.fold_weights, self.scope_depth, self.reach, self.trace),
            button("−", partial(canvas.zoom_by, 1 / ZOOM_STEP), "link"),
            button("+", partial(canvas.zoom_by, ZOOM_STEP), "link"),
            button(_("Fit"), canvas.fit, "link"),
            self.export,
            spacing=4,
        )
        layout.setStretch(0, 100)
        layout.setContentsMargins(4, 3, 4, 0)
        self.setLayout(layout)

    @property
    def traced_sides(self) -> tuple[Side, ...]:
        return list(_TRACES.values())[self.trace.currentIndex()]

    def offer_depths(self, count: int) -> None:
        if self.scope_depth.count() != count + 1:
            titles = (_("Scopes to depth {depth}").format(depth=n + 1) for n in range(count))
            self.scope_depth.clear()
            self.scope_depth.addItems([_("All nodes"), *titles])
        self.scope_depth.setVisible(count > 0)


def _combo(name: str, hint: str) -> QComboBox:
    combo = QComboBox()
    combo.setToolTip(hint)
    combo.setAccessibleName(name)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    combo.setMinimumWidth(70)
    return combo


def _reach_title(count: int) -> str:
    return ngettext("Within {count} edge", "Within {count} edges", count).format(count=count)
