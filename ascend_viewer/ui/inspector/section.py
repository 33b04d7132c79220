"""One part of the inspector."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import column, label

if TYPE_CHECKING:
    from ascend_viewer.model.scope import Scope


class Section(QWidget):
    """The base of sections. Build widgets into `body`; it is hidden if `describe` gives None."""

    title = ""
    """Marked with `N_`."""
    leads = False
    """Whether it comes before the page's own sections, which may be long."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.body = column(spacing=5)
        if self.title:
            self.body.addWidget(label(_(self.title), "heading"))
        self.setLayout(self.body)

    def describe(self, scope: Scope | None, selection: Selection) -> Any:
        """Gather what to show, in a background thread. The scope's rank is the selection's."""
        raise NotImplementedError

    def present(self, description: Any) -> None:
        raise NotImplementedError
