"""The tabs under the drawing, and what they may ask of the page."""

from importlib import import_module
from pathlib import Path
from typing import Protocol

from PySide6.QtWidgets import QWidget

from ascend_viewer.model.graph import Graph
from ascend_viewer.ui.pages.graph.listing import Opened
from ascend_viewer.ui.pages.graph.overlay import Overlay
from ascend_viewer.ui.state import AppState

PANELS: tuple[str, ...] = (
    # Modules of this package that define `PANEL`, in the order of their tabs.
    "time_panel",
    "passes_panel",
    "history_panel",
)


class PanelOwner(Protocol):
    """What a panel may ask of the Graph page."""

    def open_dump(self, file: Path, name: str | None, position: int | None = None) -> None:
        """Show the graph of that name, or the file's main one, and select a node in it."""

    def select_node(self, position: int | None) -> None:
        """Select it in the drawing, the list and the inspector."""

    def set_overlay(self, panel: "Panel", overlay: Overlay | None) -> None:
        """Set a panel's overlay. That of the current tab is drawn, or else the latest."""

    def draw_instead(self, graph: Graph | None) -> None:
        """Draw a graph that has the open one's nodes at their positions, and more after them."""

    def show_panel(self, panel: "Panel") -> None:
        """Bring its tab to the front."""


class Panel(QWidget):
    """The base of the tabs. Their overlays are dropped whenever another graph is shown."""

    title = ""
    """Marked with `N_`."""

    def __init__(self, state: AppState, owner: PanelOwner) -> None:
        super().__init__()
        self.state, self.owner = state, owner
        self.is_in_front = False
        """Whether its tab is chosen and open, even while another page is shown."""

    def front_changed(self) -> None:
        """`is_in_front` has changed."""

    def applies(self, opened: Opened) -> bool:
        """Whether it gets a tab. This runs on the UI thread."""
        return True

    def suits(self, opened: Opened) -> bool:
        """Whether newly opened dumps should start with this tab open."""
        return False

    def show_graph(self, opened: Opened | None) -> None:
        """Another graph is open, or the scope has changed. None: let go of everything."""

    def show_node(self, position: int | None) -> None:
        """The selection has changed. Past the open graph's nodes, it is one of `draw_instead`."""


def panel_classes() -> list[type[Panel]]:
    return [import_module(f"{__package__}.{name}").PANEL for name in PANELS]
