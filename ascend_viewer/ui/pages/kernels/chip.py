"""The chip's figures, which users can correct."""

import re
from functools import partial

from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit

from ascend_viewer.analysis.kernels.chips import Chip, chip_named, chip_names
from ascend_viewer.i18n import N_, _
from ascend_viewer.ui.pages.kernels.detail import DetailTab, Kernel
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import button, label, row

_FIGURES = {
    "cube_cores": N_("Cube cores"),
    "vector_cores": N_("Vector cores"),
    "core_mhz": N_("MHz"),
    "peak_tflops": N_("FP16 TFLOPS"),
    "memory_gbps": N_("Memory GB/s"),
}
_LARGEST = 1e7
_FIELD_PX = 180


class ChipTab(DetailTab):
    title = N_("Chip")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._chip: Chip | None = None
        self.names = QComboBox(maxVisibleItems=16)
        self.names.addItem("", None)
        for name in chip_names():
            self.names.addItem(name, name)
        self.fields = {figure: QLineEdit(placeholderText=_("unknown")) for figure in _FIGURES}
        self.origins = {key: label() for key in ("name", *_FIGURES)}
        self.reset = button(_("Reset"), lambda: self._choose(0), "link")
        grid = QGridLayout()
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(4)
        inputs, titles = {"name": self.names} | self.fields, {"name": N_("Chip")} | _FIGURES
        for line, (key, widget) in enumerate(inputs.items()):
            for place, part in enumerate(
                (label(_(titles[key]), "muted"), widget, self.origins[key])
            ):
                grid.addWidget(part, line, place)
            widget.setAccessibleName(_(titles[key]))
            widget.setFixedWidth(_FIELD_PX)
        grid.setColumnStretch(2, 1)
        hint = label(
            _("Every ceiling follows from these figures. Type over any that is wrong."), "muted"
        )
        self.body.addLayout(row(hint, self.reset, None))
        self.body.addLayout(grid)
        self.body.addStretch(1)
        self.names.activated.connect(self._choose)
        for figure, field in self.fields.items():
            field.editingFinished.connect(partial(self._override, figure))

    def describe(self, kernel: Kernel) -> Chip:
        return kernel.roofline.chip

    def present(self, description: Chip) -> None:
        self._chip = chip = description
        scope = self.state.scope
        assert scope is not None
        self.names.setItemText(0, _("Automatic") if scope.chip else chip.name)
        chosen = self.names.findData(chip_named(scope.chip).name) if scope.chip else 0
        self.names.setCurrentIndex(chosen)
        self._show_origin("name", _origin(is_typed=bool(scope.chip), is_assumed=chip.is_assumed))
        for figure, field in self.fields.items():
            value, is_typed = getattr(chip, figure), figure in scope.chip_overrides
            field.setText("" if value is None else f"{round(value, 1):g}")
            is_derived = bool(scope.chip) or figure == "peak_tflops"
            origin = _origin(is_typed, figure in chip.assumed, is_derived)
            if chip.is_assumed:  # the warning beside its name stands for all
                origin = origin[0], "muted"
            self._show_origin(figure, ("", "") if value is None else origin)
        self.reset.setEnabled(bool(scope.chip or scope.chip_overrides))

    def _show_origin(self, key: str, origin: tuple[str, str]) -> None:
        note = self.origins[key]
        note.setText(origin[0])
        note.setProperty("role", origin[1])
        note.style().polish(note)

    def _choose(self, index: int) -> None:
        self.state.change_scope(chip=self.names.itemData(index), chip_overrides={})

    def _override(self, figure: str) -> None:
        """Applies a typed figure. An empty field returns to the chip's own."""
        field, scope = self.fields[figure], self.state.scope
        if scope is None or not field.isModified():
            return
        field.setModified(False)
        overrides = {key: value for key, value in scope.chip_overrides.items() if key != figure}
        if text := field.text().strip():
            if (value := _number(text, is_count=figure.endswith("_cores"))) is None:
                self._show_origin(figure, (_("not a valid number"), "error"))
                return
            overrides[figure] = value
        if overrides == scope.chip_overrides and self._chip:
            self.present(self._chip)
        self.state.change_scope(chip_overrides=overrides)


def _origin(is_typed: bool, is_assumed: bool, is_derived: bool = False) -> tuple[str, str]:
    """Where a figure comes from, and the role of the label that says so."""
    if is_typed:
        return _("entered by you"), "muted"
    if is_assumed:
        return _("assumed"), "warning"
    return _("derived") if is_derived else _("from the capture"), "muted"


def _number(text: str, is_count: bool) -> float | None:
    """Parses a positive number. A comma before three digits separates thousands."""
    try:
        value = float(re.sub(r",(?=\d{3}(\D|$))", "", text).replace(",", "."))
    except ValueError:
        return None
    if not 0 < value < _LARGEST or (is_count and not value.is_integer()):
        return None
    return int(value) if is_count else value


TABS = (ChipTab,)
