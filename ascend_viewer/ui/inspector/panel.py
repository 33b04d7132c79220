"""The pane that describes the selection, section by section."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import Cancelled
from ascend_viewer.ui import modules
from ascend_viewer.ui.background import Channel
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import clear, column, icon_button, label, row

# Each has `SECTIONS`, shown in this order; but the current page's come right after the headline.
_MODULES = (
    "inspector.operator",
    "pages.tasks.inspector",
    "inspector.tensors",
    "pages.gather.inspector",
    "pages.kernels.inspector",
    "pages.timeline.inspector",
    "pages.graph.inspector",
)


class Inspector(QFrame):
    """The pane of sections. The window shows it while it `has_content`."""

    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setMinimumWidth(240)
        self._state = state
        self._importing = state.channel(self)
        self._is_dismissed = False
        self.has_content = False
        self.sections: dict[Section, Channel] = {}
        self.close_button = icon_button("close", _("Close until the next selection"), self.dismiss)
        heading = row(label(_("Inspector"), "muted"), None, self.close_button)
        heading.setContentsMargins(12, 6, 6, 0)
        self._stack = column(spacing=16)
        content = QWidget()
        content.setProperty("role", "panel")
        # Long text gives way instead of widening the pane.
        content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        content.setLayout(layout := column(self._stack, None))
        layout.setContentsMargins(12, 2, 12, 12)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(content)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(heading, scroller, spacing=0))
        self.hide()
        state.selection_changed.connect(self._reopen)
        state.scope_changed.connect(self._update)
        state.page_changed.connect(self._reorder)
        state.page_changed.connect(self._update)

    @property
    def is_open(self) -> bool:
        """Whether the user wants it, with or without a selection."""
        return self._state.settings.show_inspector and not self._is_dismissed

    def set_open(self, is_open: bool) -> None:
        self._state.settings.show_inspector = is_open
        self._reopen()

    def dismiss(self) -> None:
        self._is_dismissed = True
        self._update()

    def forget_data(self) -> None:
        clear(self._stack)
        self.sections = {}
        self._update()

    def _reopen(self) -> None:
        self._is_dismissed = False
        self._update()

    def _belongs_here(self, selection: Selection) -> bool:
        """Whether this page describes it: operators on any page, a slice or node on its own."""
        state = self._state
        is_shared = selection.operator is not None or selection.group is not None
        return PAGES[state.page].has_inspector and (is_shared or state.selected_on == state.page)

    def _update(self) -> None:
        selection, scope = self._state.selection, self._state.scope
        if not (selection and self.is_open and self._belongs_here(selection)):
            self._importing.drop()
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
                channel.run(describe, partial(self._present, section), partial(self._fail, section))
        self._announce()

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
            sections[1:],
            key=lambda one: (not one.leads, not one.__module__.startswith(own_package)),
        )
        for section in sections:
            self._stack.removeWidget(section)
            self._stack.addWidget(section)

    def _present(self, section: Section, description: Any) -> None:
        if description is not None:
            section.present(description)
        section.setVisible(description is not None)
        self._announce()

    def _fail(self, section: Section, error: Exception) -> None:
        self._present(section, None)
        if not isinstance(error, Cancelled):
            self._state.background.failed.emit(error)

    def _announce(self) -> None:
        """Updates `has_content`, which stays true while the next description is on its way."""
        is_waiting = any(channel.is_busy for channel in self.sections.values())
        is_filled = any(not section.isHidden() for section in self.sections)
        self.has_content = is_filled or (self.has_content and is_waiting)
        self.changed.emit()


def _section_classes() -> list[type[Section]]:
    return [section for name in _MODULES for section in modules.load(name).SECTIONS]
