"""The choices that decide the order: the rule, the targets, and what to make of self-edges."""

from collections.abc import Iterable

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from ascend_viewer.analysis.graphs.order import OrderOptions, parse_targets
from ascend_viewer.i18n import _
from ascend_viewer.model.graph import Node
from ascend_viewer.ui.widgets.basics import button, row

_LONGEST_TARGET_TEXT = 1 << 21


class OrderBar(QWidget):
    changed = Signal()
    selected_rows_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rule = QComboBox()
        self.rule.addItems([_("Compiler's order"), _("File order")])
        self.rule.setAccessibleName(_("Order"))
        self.rule.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.targets = QLineEdit(clearButtonEnabled=True)
        self.targets.setMinimumWidth(90)
        self.targets.setMaxLength(_LONGEST_TARGET_TEXT)
        self.targets.setPlaceholderText(_("Targets: all"))
        self.targets.setAccessibleName(_("Targets"))
        self.targets.setToolTip(
            _("Type ids or names, select rows, or Ctrl+click nodes in the drawing.")
        )
        self.use_rows = button(_("Target selected rows"), self.selected_rows_wanted.emit, "link")
        self.ignore_self_edges = QCheckBox(_("Ignore self-edges"))
        self.ignore_self_edges.hide()
        self.setLayout(
            row(self.rule, self.ignore_self_edges, self.targets, self.use_rows, spacing=4)
        )
        self.rule.currentIndexChanged.connect(self.changed)
        self.targets.textChanged.connect(self.changed)
        self.ignore_self_edges.toggled.connect(self.changed)

    @property
    def options(self) -> OrderOptions:
        return OrderOptions(
            targets=parse_targets(self.targets.text()) or None,
            file_order=self.rule.currentIndex() == 1,
            ignore_self_edges=self.ignore_self_edges.isChecked(),
        )

    def start_over(self, compiler: str, has_self_edges: bool) -> None:
        """Reset the choices for another graph, where the targets would name other nodes."""
        self.blockSignals(True)
        self.targets.clear()
        self.blockSignals(False)
        self.ignore_self_edges.setVisible(has_self_edges)
        if compiler == "GE":
            title, hint = _("Dependency order"), _("GE's own visiting order is not in its dumps.")
        else:
            title, hint = _("Compiler's order"), _("Newer compilers go in file order instead.")
        self.rule.setItemText(0, title)
        self.rule.setToolTip(hint)

    def set_choices(self, targets: str, file_order: bool, ignore_self_edges: bool) -> None:
        """Sets the controls without sending `changed`."""
        with QSignalBlocker(self):
            self.targets.setText(targets)
            self.rule.setCurrentIndex(int(file_order))
            self.ignore_self_edges.setChecked(ignore_self_edges)

    def set_targets(self, ids: Iterable[int | str]) -> None:
        self.targets.setText(", ".join(map(str, ids)))

    def toggle_target(self, node: Node) -> None:
        targets = self.options.targets or ()
        others = [target for target in targets if target not in (node.id, node.name)]
        self.set_targets(others if len(others) < len(targets) else [*others, node.id])
