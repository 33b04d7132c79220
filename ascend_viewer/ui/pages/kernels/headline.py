"""The selected kernel's name, its verdict and what to try."""

from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.diagnosis.advice.kernels import verdict_on
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.demangling import demangled
from ascend_viewer.tables.cells import DASH, duration_text, shape_text
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.ui.pages.kernels.detail import Kernel
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, column, row, text_block


class Wording(NamedTuple):
    name: str
    subtitle: str
    verdict: str
    advice: str
    """Further remarks on the verdict, followed by what to try."""


def wording_of(kernel: Kernel) -> Wording:
    cells = kernel.cells
    # A range, or a share above the roofline, says nothing certain about the kernel.
    share, at_most = cells["ceilingShare"], cells["ceilingShareAtMost"]
    is_telling = share is not None and share <= 100 and (at_most or 0) < 1.2 * share
    answer, details, advice = verdict_on(kernel.judged, share / 100 if is_telling else None)
    executions = ngettext(
        "{count:,} execution of {time}", "{count:,} executions of {time}", cells["count"]
    )
    parts = (
        executions.format(count=cells["count"], time=duration_text(cells["avgTime"])),
        _("{share:.1f}% of kernel time").format(share=cells["share"])
        if len(kernel.table) > 1
        else "",
        shape_text(cells["inputShape"] or ""),
    )
    return Wording(
        demangled(cells["opType"] or DASH),
        " · ".join(filter(None, parts)),
        words(answer),
        words(*details, *filter(None, [advice])),
    )


class Headline(QWidget):
    opened = Signal()
    """The user wants to see the kernel's executions."""

    def __init__(self) -> None:
        super().__init__()
        self.name, self.subtitle = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.verdict, self.advice = text_block(role="heading"), text_block()
        self.to_executions = button(_("Show executions"), self.opened.emit, "link")
        title = row(self.name, self.subtitle, self.to_executions, spacing=12)
        title.setStretch(1, 1)
        self.setLayout(column(title, self.verdict, self.advice, spacing=3))

    def present(self, wording: Wording) -> None:
        labels = self.name, self.subtitle, self.verdict, self.advice
        for label, text in zip(labels, wording, strict=True):
            label.setText(text)
        self.advice.setVisible(bool(wording.advice))
