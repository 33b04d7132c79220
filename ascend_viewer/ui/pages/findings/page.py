"""The Findings page: every rule with its evidence, and the tree of causes that they hang on."""

from typing import NamedTuple

import msgspec
from PySide6.QtGui import QShowEvent

from ascend_viewer.analysis.diagnosis.rule import Finding
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.diagnosis import tree_table
from ascend_viewer.tables.definitions.findings import (
    CAVEAT,
    diagnosis_of,
    findings_table,
    needs_other_ranks,
)
from ascend_viewer.tables.query import view_of
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.exporting import export_view
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.findings.cause_tree import CauseTree
from ascend_viewer.ui.pages.findings.detail import FindingDetail
from ascend_viewer.ui.pages.findings.loading import Topic, load_diagnosis
from ascend_viewer.ui.pages.findings.rule_list import RuleList
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, button, label, row, splitter
from ascend_viewer.ui.widgets.tabs import Tabs


class _Choices(msgspec.Struct):
    rule: str | None = None
    shows_tree: bool = False


class _Content(NamedTuple):
    findings: list[Finding]
    tree: Table


class FindingsPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._lacks_other_ranks = False
        self.rules, self.causes, self.detail = RuleList(), CauseTree(), FindingDetail(state)
        self.tabs = Tabs((_("By priority"), self.rules), (_("By cause"), self.causes))
        listing = Card(padding=2)
        heading = row(self.tabs, None, button(_("Export…"), self._export, "link"))
        heading.setContentsMargins(4, 3, 4, 0)
        listing.body.addLayout(heading)
        listing.body.addWidget(self.tabs.stack)
        listing.body.addWidget(note := label(_(CAVEAT), "muted", wrap=True))
        note.setContentsMargins(8, 0, 8, 6)
        self.body.addWidget(splitter(state.settings, "findings", (listing, 2), (self.detail, 3)))
        self.rules.chosen.connect(self._show_finding)
        self.causes.chosen.connect(self._show_cause)
        self.tabs.currentChanged.connect(self._switch)

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.release()
        load_diagnosis(self, scope, _load, self._show)

    def restore(self) -> None:
        choices = self.recall(_Choices)
        self.tabs.setCurrentIndex(choices.shows_tree)
        self._choose(choices.rule)

    def release(self) -> None:
        self.rules.set_findings(())
        self.causes.set_table(None)
        self.detail.release()

    def reveal(self, selection: Selection) -> None:
        if isinstance(topic := selection.subject, Topic):
            self.tabs.setCurrentIndex(topic.name is None and bool(self.causes.topLevelItemCount()))
            self._choose(topic.name)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        scope = self.state.scope
        if scope and self._lacks_other_ranks and not needs_other_ranks(scope):
            self.invalidate()  # the Ranks page has read them meanwhile

    @property
    def _shows_tree(self) -> bool:
        return self.tabs.stack.currentWidget() is self.causes

    def _show(self, content: _Content) -> None:
        assert self.state.scope is not None
        self._lacks_other_ranks = needs_other_ranks(self.state.scope)
        self.rules.set_findings(content.findings)
        self.causes.set_table(content.tree)
        self._choose(self.recall(_Choices).rule)

    def _switch(self) -> None:
        rule = self.recall(_Choices).rule
        self.remember(_Choices(rule, self._shows_tree))
        self._choose(rule)

    def _choose(self, rule: str | None) -> None:
        if not self._shows_tree:
            self.rules.choose(rule)
        elif self.causes.table is not None and not self.causes.topLevelItemCount():
            self.detail.show_text(_("By cause"), "", self.causes.table.why_empty)
        else:
            self.causes.choose_rule(rule)

    def _show_finding(self, finding: Finding) -> None:
        self.remember(_Choices(finding.rule.id, self._shows_tree))
        if self.state.scope:
            self.detail.show_finding(self.state.scope, finding)

    def _show_cause(self, row: int) -> None:
        """Shows the finding on that node, or else the largest below it."""
        assert self.causes.table is not None
        node = self.causes.table.data.row(row)
        finding = next((f for f in self.rules.findings if f.rule.id == node["main_rule"]), None)
        if finding:
            self._show_finding(finding)
        else:
            share = _("{share:.1f}% of the time").format(share=node["share"])
            self.detail.show_text(node["title"], share, _("No rule finds a way to shorten this."))

    def _export(self) -> None:
        if self._shows_tree and self.causes.table is not None:
            export_view(self.state, self, view_of(self.causes.table), "diagnosis")
        elif self.rules.findings:
            export_view(self.state, self, view_of(findings_table(self.rules.findings)), "findings")


def _load(scope: Scope, *, reads_ranks: bool) -> _Content:
    diagnosis = diagnosis_of(scope, reads_ranks=reads_ranks)
    return _Content(diagnosis.nested, tree_table(diagnosis))


PAGE = FindingsPage
