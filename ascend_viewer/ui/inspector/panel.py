"""The pane that describes the selection, section by section."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import Cancelled
from ascend_viewer.ui import modules
from ascend_viewer.ui.background import Channel
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import clear, column, label

# Each has `SECTIONS`, shown in this order; but the current page's come right after the headline.
_MODULES = (
    "inspector.operator",
    "pages.gather.inspector",
    "inspector.tensors",
    "pages.efficiency.inspector",
    "pages.timeline.inspector",
    "pages.graph.inspector",
)


class Inspector(QScrollArea):
    def __init__(self, state: AppState) -> None:
        super().__init__(widgetResizable=True)
        self.setMinimumWidth(240)
        self._state = state
        self._importing = state.channel(self)
        self.sections: dict[Section, Channel] = {}
        self._hint = label(
            _("Select a row, a slice or a node to see its details here."), "muted", wrap=True
        )
        self._stack = column(spacing=16)
        content = QWidget()
        content.setProperty("role", "panel")
        # Long text gives way instead of widening the pane.
        content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = column(self._hint, self._stack, None)
        layout.setContentsMargins(12, 12, 12, 12)
        content.setLayout(layout)
        self.setWidget(content)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        state.selection_changed.connect(self._update)
        state.scope_changed.connect(self._update)
        state.page_changed.connect(self._reorder)
        state.page_changed.connect(self._update)

    def forget_data(self) -> None:
        clear(self._stack)
        self.sections = {}
        self._update()

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def _update(self) -> None:
        selection, scope = self._state.selection, self._state.scope
        self._hint.setVisible(selection is None)
        if selection is None or not self.isVisible():
            for section, channel in self.sections.items():
                channel.drop()
                section.hide()
        elif not self.sections:
            self._importing.run(_section_classes, self._build)
        else:
            if scope and selection.rank and selection.rank is not scope.rank:
                scope = replace(scope, rank=selection.rank, step=None, model=None, range_ns=None)
            for section, channel in self.sections.items():
                if channel.is_busy:  # while it waits, it would still describe the old selection
                    section.hide()
                describe = partial(section.describe, scope, selection)
                channel.run(describe, partial(_present, section), partial(self._fail, section))

    def _build(self, classes: list[type[Section]]) -> None:
        for section_class in classes:
            section = section_class(self._state)
            section.hide()
            self.sections[section] = self._state.channel(section)
        self._reorder()
        self._update()

    def _reorder(self) -> None:
        own_package = f"ascend_viewer.ui.pages.{self._state.page}."
        sections = list(self.sections)
        sections[1:] = sorted(
            sections[1:], key=lambda one: not one.__module__.startswith(own_package)
        )
        for section in sections:
            self._stack.removeWidget(section)
            self._stack.addWidget(section)

    def _fail(self, section: Section, error: Exception) -> None:
        section.hide()
        if not isinstance(error, Cancelled):
            self._state.background.failed.emit(error)


def _section_classes() -> list[type[Section]]:
    return [section for name in _MODULES for section in modules.load(name).SECTIONS]


def _present(section: Section, description: Any) -> None:
    if description is not None:
        section.present(description)
    section.setVisible(description is not None)
