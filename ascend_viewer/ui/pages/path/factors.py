"""The path's summary, with a box for a factor beside each row that can be made faster."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from ascend_viewer.analysis.critical.choosing import factor_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.table import Column, Table
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import mark_invalid, tooltip
from ascend_viewer.ui.widgets.data_table import DataTable

HOST = ""
"""Stands for the host among the operator types."""

_HINT = N_("Type 2 for twice as fast, or inf for no time at all.")
_FACTOR = Column("factor", N_("Times as Fast"), help=_HINT)
_SPARE_ROWS = 40


class FactorTable(DataTable):
    """A summary with boxes for factors. `key` is the column that names what each is for."""

    edited = Signal()

    def __init__(self, state: AppState, table_name: str, key: str) -> None:
        super().__init__(state, table_name)
        self.typed: dict[str, str] = {}
        """What is in the boxes, by that name or `HOST`."""
        self._key = key
        self._why_no_host = ""
        self.view_changed.connect(self._add_boxes)
        self.grid.verticalScrollBar().valueChanged.connect(self._add_boxes)
        self.grid.verticalScrollBar().rangeChanged.connect(self._add_boxes)
        self.grid.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A digit typed on a row starts its factor; other text filters, as in any table."""
        is_press = event.type() == QEvent.Type.KeyPress
        if not (is_press and isinstance(event, QKeyEvent) and event.text().isdecimal()):
            return False
        if _FACTOR not in self.grid.shown_columns or not len(self.selected_rows):
            return False
        cell = self.grid.currentIndex().siblingAtColumn(self.grid.columns.index(_FACTOR))
        if isinstance(box := self.grid.indexWidget(cell), _FactorBox) and box.isEnabled():
            box.setFocus()
            box.selectAll()
            box.insert(event.text())
        return True

    def show_summary(self, summary: Table, why_no_host: str = "") -> None:
        self._why_no_host = why_no_host
        blank = Text.coded(np.zeros(len(summary.data), np.int32), [""])
        data = summary.data.assign(factor=blank, **{self._key: summary.data[self._key].fill(blank)})
        place = [column.key for column in summary.columns].index(self._key) + 1
        columns = [*summary.columns[:place], _FACTOR, *summary.columns[place:]]
        self.set_table(replace(summary, columns=columns, data=data, notices=()))

    @property
    def factors(self) -> dict[str, str]:
        """The factors that were typed for rows of this table."""
        data = self.table.data if self.table else None
        names = set(data[self._key].tolist()) - {HOST} if data else set()
        if data and "kind" in data and data["kind"].isin("host").any() and not self._why_no_host:
            names.add(HOST)
        return {name: text for name, text in self.typed.items() if name in names}

    def box_of(self, name: str) -> QLineEdit | None:
        boxes = self.grid.viewport().findChildren(_FactorBox)
        return next((box for box in reversed(boxes) if box.name == name), None)

    def set_typed(self, typed: dict[str, str]) -> None:
        self.typed = dict(typed)
        for box in self.grid.viewport().findChildren(_FactorBox):
            box.setText(self.typed.get(box.name, "") if box.isEnabled() else "")

    def _add_boxes(self) -> None:
        """Adds boxes to the rows in view only, since there may be thousands of rows."""
        grid, model = self.grid, self.grid.table_model
        if self.groups is not None or _FACTOR not in grid.columns:
            return
        if filter_box := grid.header.boxes.get(_FACTOR.key):  # it would pass for a factor's
            filter_box.setEnabled(False)
            filter_box.setPlaceholderText("")
        first = max(grid.rowAt(0), 0)
        stop = first + grid.height() // grid.verticalHeader().defaultSectionSize() + _SPARE_ROWS
        for row in range(first, min(stop, model.rowCount())):
            index = model.index(row, grid.columns.index(_FACTOR))
            name = model.value(row, self._key)
            is_host = not name and model.value(row, "kind") == "host"
            if (name or is_host) and grid.indexWidget(index) is None:
                box = _FactorBox(name, self._why_no_host if is_host else "")
                box.setText(self.typed.get(name, "") if box.isEnabled() else "")
                box.textEdited.connect(partial(self._on_edit, name))
                grid.setIndexWidget(index, box)

    def _on_edit(self, name: str, text: str) -> None:
        self.typed.pop(name, None)
        if text.strip():
            self.typed[name] = text
        self.edited.emit()


class _FactorBox(QLineEdit):
    def __init__(self, name: str, refusal: str) -> None:
        super().__init__(placeholderText=_("cannot tell") if refusal else "1×")
        self.name = name
        self.setProperty("role", "factor")
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setAccessibleName(_("Factor for {name}").format(name=name or _("host")))
        self.setEnabled(not refusal)
        self.setToolTip(tooltip(refusal or _(_HINT)))
        self.textChanged.connect(self._mark)

    def _mark(self, text: str) -> None:
        try:
            is_invalid = not factor_of(text.strip() or 1)
        except UsageError:
            is_invalid = True
        mark_invalid(self, is_invalid)
