"""One finding in full: what was seen, what to do, and the evidence."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.diagnosis.rule import Finding, State
from ascend_viewer.i18n import _, paragraph
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.findings import (
    evidence_table,
    operators_behind,
    verdict_of,
    words,
)
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import (
    Card,
    ElidedLabel,
    button,
    column,
    label,
    row,
    text_block,
)
from ascend_viewer.ui.widgets.span_table import SpanTable


class FindingDetail(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._tabulating = state, state.channel(self)
        self.finding: Finding | None = None
        self.title, self.bound = ElidedLabel(role="title"), label(role="heading")
        self.observed, self.advice = text_block(), text_block(role="heading")
        self.threshold = label(role="muted", wrap=True)
        self.evidence = SpanTable(state, "evidence", title=_("Evidence"))
        self.to_operators = button(_("Show in table"), self._show_operators, "link")
        self.evidence.bar.insertWidget(self.evidence.bar.count() - 1, self.to_operators)
        self.to_ranks = button(_("Show the Ranks page"), lambda: state.reveal("ranks"), "link")
        self.to_host = button(_("Show the Host page"), lambda: state.reveal("host"), "link")
        card = Card(padding=12)
        card.body.addLayout(row(self.title, None, self.bound))
        card.body.addWidget(self.observed)
        card.body.addWidget(self.advice)
        card.body.addLayout(last_line := row(self.threshold, self.to_ranks, self.to_host))
        last_line.setStretch(0, 1)
        layout = column(card, self.evidence)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_finding(self, scope: Scope, finding: Finding) -> None:
        if finding is self.finding:
            return
        self.release()
        self.finding = finding
        self.title.setText(_(finding.rule.title))
        self.bound.setText(verdict_of(finding))
        self.observed.setText(words(*finding.observed))
        self.observed.setVisible(bool(finding.observed))
        self.advice.setText(words(finding.advice))
        threshold = _("Rule {id}: {threshold}")
        rule = [threshold.format(id=finding.rule.id, threshold=_(finding.rule.threshold))]
        if finding.parent:
            rule.append(_("Its saving is a part of {id}'s.").format(id=finding.parent))
        if finding.holds_up_others:
            rule.append(_("It comes first because it makes ranks wait for each other."))
        if finding.is_aside:
            rule.append(_("It comes last because a benchmark's pauses do not slow its kernels."))
        self.threshold.setText(paragraph(*rule))
        is_found = finding.state is State.FOUND
        self.to_operators.setEnabled(is_found and bool((finding.evidence["operator"] >= 0).any()))
        is_about_communication = finding.rule.id.startswith("C")
        self.to_ranks.setVisible(is_about_communication and len(scope.profile.ranks) > 1)
        self.to_host.setVisible(finding.rule.id.startswith("H"))
        if is_found:
            self._tabulating.run(partial(evidence_table, scope, finding), self.evidence.set_table)
        else:
            self.evidence.show_message(_("Only a rule that found something has evidence."))

    def show_text(self, title: str, figure: str, text: str) -> None:
        """Shows a cause that has no finding."""
        self.release()
        self.title.setText(title)
        self.bound.setText(figure)
        self.observed.setText(text)
        self.observed.show()
        self.evidence.show_message(_("Only a rule that found something has evidence."))

    def release(self) -> None:
        self.finding = None
        for text in (self.title, self.bound, self.observed, self.advice, self.threshold):
            text.setText("")
        self.to_operators.setEnabled(False)
        self.to_ranks.hide()
        self.to_host.hide()
        self._tabulating.drop()
        self.evidence.show_message("")

    def _show_operators(self) -> None:
        if self.finding and (scope := self.evidence.scope):
            rows, title = operators_behind(self.finding), _(self.finding.rule.title)
            self._state.reveal("operators", Selection(scope.rank, None, rows, title))
