"""Where a user states the FLOPs, bytes or shapes of a kernel."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from ascend_viewer.analysis.kernels.typed_work import stated_work
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.tensors import plain_type
from ascend_viewer.model.typed_work import TypedWork
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.ui.widgets.basics import button, column, label, row, text_block

_FIELDS = {
    "flops": (N_("FLOPs"), "2*512*1024*256"),
    "bytes": (N_("Bytes Moved"), "6 MiB"),
    "inputs": (N_("Input Shapes"), "512x1024; 1024x256"),
    "outputs": (N_("Output Shapes"), "512x256"),
}
_DATA_TYPES = ("FLOAT16", "BF16", "FLOAT", "INT8", "INT4", "FLOAT8_E4M3FN", "INT32", "INT64")


class WorkForm(QWidget):
    changed = Signal(object)
    """A `TypedWork` that can be read, or None once the form is empty."""

    def __init__(self) -> None:
        super().__init__()
        self.fields = {name: QLineEdit() for name in _FIELDS}
        self.data_type = QComboBox()
        self.data_type.setAccessibleName(_("Data Type"))
        self.data_type.addItems(_DATA_TYPES)
        self.data_type.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.data_type.setMinimumContentsLength(6)
        self.is_product = QCheckBox(_("Matrix product"))
        self.problem = text_block(role="error")
        self.forget = button(_("Clear"), lambda: self.changed.emit(None), "link")
        form = QFormLayout(verticalSpacing=4, horizontalSpacing=8)
        for name, field in self.fields.items():
            form.addRow(label(_(_FIELDS[name][0]), "muted"), field)
            field.setAccessibleName(_(_FIELDS[name][0]))
            field.editingFinished.connect(self._submit)
        form.addRow(label(_("Data Type"), "muted"), row(self.data_type, self.is_product))
        heading = row(label(_("Work of one execution"), "heading"), None, self.forget)
        self.setLayout(column(heading, form, self.problem, spacing=4))
        self.setContentsMargins(0, 8, 0, 0)
        self.data_type.activated.connect(self._submit)
        self.is_product.clicked.connect(self._submit)
        self._kept = TypedWork()

    def show_work(self, typed: TypedWork | None, cells: dict[str, Any]) -> None:
        """Shows what was typed. Empty fields show the estimate in use, or else an example."""
        data_type = plain_type((cells["inputType"] or "").partition(";")[0])
        self._kept = typed or TypedWork(
            data_type=data_type if data_type in _DATA_TYPES else "FLOAT16"
        )
        estimates = {
            "flops": cells["flops"] and f"{cells['flops']:.4g}",
            "bytes": cells["bytes"] and bytes_text(cells["bytes"]),
        }
        for name, field in self.fields.items():
            example = _("e.g. {example}").format(example=_FIELDS[name][1])
            field.setPlaceholderText(estimates.get(name) or example)
            if not (field.hasFocus() and field.isModified()):
                field.setText(getattr(self._kept, name))
        self.data_type.setCurrentText(self._kept.data_type)
        self.is_product.setChecked(self._kept.is_product)
        self.forget.setVisible(typed is not None)
        self.problem.hide()

    def _submit(self) -> None:
        texts: dict[str, Any] = {name: field.text().strip() for name, field in self.fields.items()}
        typed = TypedWork(
            **texts, data_type=self.data_type.currentText(), is_product=self.is_product.isChecked()
        )
        for field in self.fields.values():
            field.setModified(False)
        try:
            stated_work(typed)
        except UsageError as error:
            self.problem.setText(str(error))
            self.problem.show()
            return
        self.problem.hide()
        if typed != self._kept and (any(texts.values()) or not self.forget.isHidden()):
            self._kept = typed
            self.changed.emit(typed if any(texts.values()) else None)
