"""The panes under the drawing: the list, and each panel that applies to the open graph."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui.pages.graph.listing import Opened
from ascend_viewer.ui.pages.graph.overlay import Overlay
from ascend_viewer.ui.pages.graph.panel import Panel
from ascend_viewer.ui.widgets.basics import button
from ascend_viewer.ui.widgets.tabs import Tabs


class Drawer(Tabs):
    """The tabs under the drawing. A click on the current tab shuts or opens the panes."""

    overlay_changed = Signal(object)
    toggled = Signal()

    def __init__(self, order_list: QWidget, panels: Sequence[Panel]) -> None:
        super().__init__((_("Order"), order_list))
        self.panels = panels
        self._order_list = order_list
        self._applying: list[Panel] = []
        self._overlays: dict[QWidget | None, Overlay] = {}
        for panel in panels:
            self.stack.addWidget(panel)
        self.toggle = button("", lambda: self._choose(not self.is_open), "link")
        self.currentChanged.connect(self._announce_front)
        self.currentChanged.connect(self._announce_overlay)
        self.tabBarClicked.connect(self._on_click)
        self.set_open(False)

    @property
    def is_open(self) -> bool:
        return not self.stack.isHidden()

    def set_open(self, is_open: bool) -> None:
        self.stack.setHidden(not is_open)
        self.toggle.setText(_("Hide") if is_open else _("Show"))
        self._announce_front()

    def show_graph(self, opened: Opened | None) -> None:
        """Lists the panels that apply to a graph. With None, the tabs stay as they are."""
        if opened is None:
            self._overlays.clear()
        else:
            self._applying = [panel for panel in self.panels if panel.applies(opened)]
            current = self.stack.currentWidget()
            self.set_panes(
                [(_("Order"), self._order_list), *((_(p.title), p) for p in self._applying)],
                current if current in self._applying else self._order_list,
            )
        for panel in self.panels:
            panel.show_graph(opened if panel in self._applying else None)

    def show_node(self, position: int | None) -> None:
        for panel in self._applying:
            panel.show_node(position)

    def show_panel(self, panel: Panel) -> None:
        if panel in self._applying:
            self.setCurrentIndex(1 + self._applying.index(panel))
            self._choose(True)

    def show_suited_panel(self, opened: Opened) -> None:
        if panel := next((panel for panel in self._applying if panel.suits(opened)), None):
            self.show_panel(panel)

    def set_overlay(self, panel: Panel, overlay: Overlay | None) -> None:
        self._overlays.pop(panel, None)
        if overlay is not None:
            self._overlays[panel] = overlay
        self._announce_overlay()

    def _on_click(self, index: int) -> None:
        if index >= 0:
            self._choose(index != self.currentIndex() or not self.is_open)

    def _choose(self, is_open: bool) -> None:
        self.set_open(is_open)
        self.toggled.emit()

    def _announce_front(self) -> None:
        for panel in self.panels:
            is_in_front = self.is_open and self.stack.currentWidget() is panel
            if is_in_front != panel.is_in_front:
                panel.is_in_front = is_in_front
                panel.front_changed()

    def _announce_overlay(self) -> None:
        latest = next(reversed(self._overlays.values()), None)
        self.overlay_changed.emit(self._overlays.get(self.stack.currentWidget(), latest))
