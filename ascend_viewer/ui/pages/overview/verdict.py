"""The sentences on the whole job that the Overview opens with."""

from PySide6.QtCore import Qt

from ascend_viewer.i18n import _
from ascend_viewer.tables.definitions.diagnosis import Verdict
from ascend_viewer.ui.pages.findings.loading import selection_of
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, button, row, text_block


class VerdictCard(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__(padding=12)
        self._state = state
        self._verdict: Verdict | None = None
        self.text, self.basis = text_block(role="lead"), ElidedLabel(role="muted")
        self.to_ranks = button(_("Read all ranks"), lambda: state.reveal("ranks"), "link")
        self.to_evidence = button(_("Show me"), self._show_evidence, "link")
        last_line = row(self.basis, self.to_ranks, None, self.to_evidence)
        last_line.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self.body.setContentsMargins(12, 9, 8, 5)
        self.body.setSpacing(2)
        self.body.addWidget(self.text)
        self.body.addLayout(last_line)
        self.release()

    def release(self) -> None:
        self._verdict = None
        self.text.setText(_("Looking for what limits this run…"))
        self.basis.setText("")
        self.to_ranks.hide()
        self.to_evidence.setEnabled(False)

    def set_verdict(self, verdict: Verdict) -> None:
        self._verdict = verdict
        self.text.setText(verdict.text)
        self.basis.setText(verdict.basis)
        self.to_ranks.setVisible(verdict.lacks_ranks)
        self.to_evidence.setEnabled(True)
        self.setVisible(bool(verdict.text))

    def _show_evidence(self) -> None:
        """Opens the Findings page on the rank and step that the verdict is about."""
        if verdict := self._verdict:
            self._state.reveal("findings", selection_of(verdict.scope.rank, verdict.rule))
            self._state.change_scope(step=verdict.scope.step)
