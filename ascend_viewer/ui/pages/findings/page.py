"""The Findings page: every rule with its evidence."""

import msgspec
from PySide6.QtGui import QShowEvent

from ascend_viewer.analysis.diagnosis import Diagnosis
from ascend_viewer.analysis.diagnosis.rule import Finding
from ascend_viewer.i18n import _
from ascend_viewer.tables.definitions.findings import (
    diagnosis_of,
    findings_table,
    needs_other_ranks,
)
from ascend_viewer.tables.query import view_of
from ascend_viewer.ui.exporting import export_view
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.findings.detail import FindingDetail
from ascend_viewer.ui.pages.findings.loading import Topic, load_diagnosis
from ascend_viewer.ui.pages.findings.rule_list import RuleList
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, button, label, row, splitter


class _Choices(msgspec.Struct):
    rule: str | None = None


class FindingsPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._lacks_other_ranks = False
        self.rules, self.detail = RuleList(), FindingDetail(state)
        listing = Card(padding=2)
        heading = row(label(_("Max saving"), "heading"), None)
        heading.addWidget(button(_("Export…"), self._export, "link"))
        heading.setContentsMargins(8, 3, 4, 0)
        listing.body.addLayout(heading)
        listing.body.addWidget(self.rules)
        caveat = _("Savings are estimated upper bounds. They can overlap, so do not add them up.")
        listing.body.addWidget(note := label(caveat, "muted", wrap=True))
        note.setContentsMargins(8, 0, 8, 6)
        self.body.addWidget(splitter(state.settings, "findings", (listing, 1), (self.detail, 2)))
        self.rules.chosen.connect(self._show_finding)

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.release()
        load_diagnosis(self, scope, diagnosis_of, self._show)

    def restore(self) -> None:
        self.rules.choose(self.recall(_Choices).rule)

    def release(self) -> None:
        self.rules.set_findings(())
        self.detail.release()

    def reveal(self, selection: Selection) -> None:
        if isinstance(topic := selection.subject, Topic):
            self.rules.choose(topic.name)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        scope = self.state.scope
        if scope and self._lacks_other_ranks and not needs_other_ranks(scope):
            self.invalidate()  # the Ranks page has read them meanwhile

    def _show(self, diagnosis: Diagnosis) -> None:
        assert self.state.scope is not None
        self._lacks_other_ranks = needs_other_ranks(self.state.scope)
        self.rules.set_findings(diagnosis.findings)
        self.rules.choose(self.recall(_Choices).rule)

    def _show_finding(self, finding: Finding) -> None:
        self.remember(_Choices(finding.rule.id))
        if self.state.scope:
            self.detail.show_finding(self.state.scope, finding)

    def _export(self) -> None:
        if self.rules.findings:
            export_view(self.state, self, view_of(findings_table(self.rules.findings)), "findings")


PAGE = FindingsPage
