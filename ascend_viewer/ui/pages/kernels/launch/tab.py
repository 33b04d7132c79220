"""What the tabs of a launch have in common."""

from typing import Any

from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.kernels.launch import Launch
from ascend_viewer.i18n import N_
from ascend_viewer.model.scope import Scope
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import column

SIDE_TITLES = {"cube": N_("Cube cores"), "vector": N_("Vector cores"), "core": N_("Cores")}


class LaunchTab(QWidget):
    """The base of the tabs. Build widgets into `body`; it is left out if `describe` gives None."""

    title = ""
    """Marked with `N_`."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.body = column(spacing=6)
        self.setLayout(self.body)

    def describe(self, scope: Scope, launch: Launch) -> Any:
        """Gather what to show, in a background thread. The scope names the launch."""
        raise NotImplementedError

    def present(self, description: Any) -> None:
        raise NotImplementedError

    def release(self) -> None:
        """Let go of the rank's data: its profile may be closed."""
