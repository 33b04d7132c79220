"""An estimate on the screen: the verdict first, then the figures."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.curve import Curve, size_curve
from ascend_viewer.analysis.gather.verdict import estimate
from ascend_viewer.analysis.gather.wording import estimate_lines
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.i18n import _
from ascend_viewer.ui.widgets.basics import clear, column, label
from ascend_viewer.ui.widgets.paragraph import paragraph


class Result(NamedTuple):
    verdict: str
    reason: str
    lines: list[tuple[str, str]]
    curve: Curve | None = None
    why_no_curve: str = ""


def result_of(gather: Gather, chip: Chip) -> Result:
    """Call it in a background thread, because a symbolic size imports sympy."""
    found = estimate(gather, chip)
    lines, buffer = estimate_lines(gather, found, chip), found.buffer
    if buffer is None:
        return Result(found.verdict, found.reason, lines, None, _("There is no size to plot."))
    why_no_curve = (
        _("V2 does not depend on the tile length.")
        if buffer.formula == "V2"
        else _("Give the table's last dimension a value to plot the size.")
    )
    return Result(found.verdict, found.reason, lines, size_curve(gather, buffer), why_no_curve)


class ResultView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.reason = paragraph(role="heading"), paragraph(role="muted")
        self.facts: dict[str, str] = {}
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(12)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(1, 1)
        self.setLayout(column(self.verdict, self.reason, self._grid, spacing=5))

    def set_result(self, result: Result) -> None:
        self.verdict.setText(result.verdict)
        self.reason.setText(result.reason)
        self.facts = dict(result.lines)
        clear(self._grid)
        for line, (title, value) in enumerate(result.lines):
            self._grid.addWidget(label(title, "muted"), line, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(paragraph(value), line, 1)
