"""The calculator's inputs."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from ascend_viewer.analysis.gather.call import Gather, checked_axis, fitting_axes, gathered
from ascend_viewer.analysis.gather.parsing import parse_size, parse_sizes, parse_values, values_text
from ascend_viewer.analysis.gather.sites import GATHER_TYPES
from ascend_viewer.analysis.gather.sizes import Sizes, size_text, sizes_text
from ascend_viewer.analysis.kernels.chips import DEFAULT_FAMILY, Chip, chip_named, chip_names
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.ui.widgets.basics import label, mark_invalid, row

T = TypeVar("T")

_TABLE_TYPES = "FLOAT FLOAT16 BF16 INT8 UINT8 INT16 UINT16 INT32 UINT32 INT64 UINT64 DOUBLE BOOL"
_INDEX_TYPES = "INT64 INT32 UINT64 UINT32 INT16"
_INPUTS = (
    *("kind", "chips", "table", "table_type", "indices", "index_type", "axis", "output"),
    *("tile_length", "batch_dims", "high_performance", "variable_axis", "symbols"),
)
"""Attributes of the form. Workspaces keep them under these names."""
EXAMPLE = Gather((4000,), "FLOAT", (100, 100), "INT64", (100, 100), (0,))


class GatherForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.given = EXAMPLE
        self._chip = chip_named(DEFAULT_FAMILY)
        self.kind, self.chips = self._choice(GATHER_TYPES), self._choice(chip_names())
        self.table, self.table_type = self._box("4000"), self._choice(_TABLE_TYPES.split())
        self.indices, self.index_type = self._box(_("a scalar")), self._choice(_INDEX_TYPES.split())
        self.axis = self._box(_("from the output, or the last"))
        self.output = self._box(_("from table, indices and axis"))
        self.tile_length = self._box(_("the compiler's choice"))
        self.batch_dims = self._box("0")
        self.symbols = self._box(_("such as n=4000, m=1..64"))
        self.high_performance = QCheckBox(_("High-performance mode"))
        self.variable_axis = QCheckBox(_("The axis is not a constant"))
        form = QFormLayout(self)
        form.setVerticalSpacing(4)
        form.setContentsMargins(0, 0, 0, 0)
        for title, *widgets in (
            (_("Type and chip"), self.kind, self.chips),
            (_("Table"), self.table, self.table_type),
            (_("Indices"), self.indices, self.index_type),
            (_("Symbols"), self.symbols),
            (_("Axis"), self.axis),
            (_("Output"), self.output),
            (_("Tile length"), self.tile_length),
            ("batch_dims", self.batch_dims),
        ):
            form.addRow(label(title, "muted"), row(*widgets, spacing=4))
            for widget in widgets:
                widget.setAccessibleName(title)
        for check in (self.high_performance, self.variable_axis):
            form.addRow("", check)
            check.clicked.connect(self.edited)
        self.show_example()

    @property
    def chip(self) -> Chip:
        """The profile's chip with the user's corrections, unless another is chosen here."""
        name = self.chips.currentText()
        return self._chip if name == self._chip.name else chip_named(name)

    @property
    def typed(self) -> dict[str, str | bool]:
        """What each input shows, valid or not."""
        inputs = {name: getattr(self, name) for name in _INPUTS}
        return {name: widget.property(_shown_in(widget)) for name, widget in inputs.items()}

    def set_typed(self, typed: Mapping[str, str | bool]) -> None:
        self.symbols.clear()  # a workspace may have been saved without it
        for name in typed.keys() & {*_INPUTS}:
            widget, value = getattr(self, name), typed[name]
            is_new = isinstance(widget, QComboBox) and widget.findText(str(value)) < 0
            if is_new and value and widget is not self.chips:
                widget.addItem(str(value))
            widget.setProperty(_shown_in(widget), value)

    def show_example(self) -> None:
        self.set_gather(EXAMPLE, chip_named(DEFAULT_FAMILY))
        self.axis.clear()

    def set_gather(self, gather: Gather, chip: Chip) -> None:
        self.given, self._chip = gather, chip
        table, indices, axis = gather.table or (), gather.indices or (), gather.axis
        follows = axis is not None and gather.output == gathered(table, indices, axis)
        for box, value in (
            (self.table, sizes_text(table)),
            (self.indices, sizes_text(indices)),
            (self.axis, axis),
            (self.output, None if follows else sizes_text(gather.output)),
            (self.tile_length, gather.tile_length and size_text(gather.tile_length)),
            (self.symbols, values_text(gather.values)),
            (self.batch_dims, gather.batch_dims or None),
        ):
            box.setText("" if value is None else str(value))
            mark_invalid(box, is_invalid=False)
        for choice, name in (
            (self.kind, gather.type),
            (self.chips, chip.name),
            (self.table_type, gather.table_type),
            (self.index_type, gather.index_type),
        ):
            if name and choice.findText(name) < 0:
                choice.addItem(name)
            choice.setCurrentIndex(choice.findText(name or ""))
        self.high_performance.setChecked(gather.is_high_performance)
        self.variable_axis.setChecked(gather.has_variable_axis)

    def gather(self) -> Gather:
        """The Gather that the inputs describe. Raises `UsageError`, and marks the box at fault."""
        table = _read(self.table, parse_sizes) or ()
        indices = _read(self.indices, parse_sizes) or ()
        output = _read(self.output, parse_sizes)
        axis = _read(self.axis, lambda text: checked_axis(_integer(text), table))
        axes = _axes(table, indices, output) if axis is None else (axis,)
        gather = Gather(
            table=table,
            table_type=self.table_type.currentText() or None,
            indices=indices,
            index_type=self.index_type.currentText() or None,
            output=gathered(table, indices, axes[0]) if output is None else output,
            axes=axes,
            tile_length=_read(self.tile_length, parse_size),
            type=self.kind.currentText(),
            batch_dims=_read(self.batch_dims, _integer) or 0,
            is_high_performance=self.high_performance.isChecked(),
            has_variable_axis=self.variable_axis.isChecked(),
        )
        names = gather.symbols
        return replace(
            gather,
            ranges={name: span for name, span in self.given.ranges.items() if name in names},
            values=_read(self.symbols, lambda text: parse_values([text], names)) or {},
        )

    def _box(self, placeholder: str) -> QLineEdit:
        box = QLineEdit(placeholderText=placeholder)
        box.textEdited.connect(self.edited)
        return box

    def _choice(self, names: Iterable[str]) -> QComboBox:
        choice = QComboBox(maxVisibleItems=20)
        choice.addItems(list(names))
        choice.activated.connect(self.edited)
        return choice


def _shown_in(widget: QWidget) -> str:
    """The Qt property that holds what an input shows."""
    return {QLineEdit: "text", QComboBox: "currentText", QCheckBox: "checked"}[type(widget)]


def _axes(table: Sizes, indices: Sizes, output: Sizes | None) -> tuple[int, ...]:
    return (checked_axis(-1, table),) if output is None else fitting_axes(table, indices, output)


def _integer(text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,9}", text):
        raise UsageError(_("{text} is not a whole number").format(text=text[:80]))
    return int(text)


def _read(box: QLineEdit, parse: Callable[[str], T]) -> T | None:
    """Parses a box, and marks it if that fails. Returns None for an empty box."""
    text = box.text().strip()
    try:
        value = parse(text) if text else None
    except UsageError:
        mark_invalid(box, is_invalid=True)
        raise
    mark_invalid(box, is_invalid=False)
    return value
