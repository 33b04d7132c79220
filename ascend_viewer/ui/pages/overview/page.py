"""The Overview page: where the time went, and what to fix first."""

from dataclasses import dataclass, replace
from functools import partial

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from ascend_viewer.analysis.diagnosis import Diagnosis
from ascend_viewer.analysis.diagnosis.rule import State
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import FEW_RANKS, are_summaries_ready
from ascend_viewer.tables.definitions.diagnosis import Verdict, job_verdict
from ascend_viewer.tables.definitions.findings import diagnosis_of, needs_other_ranks, words
from ascend_viewer.tables.definitions.headline import Headline, headline
from ascend_viewer.tables.definitions.overview import TimeSplit, time_split
from ascend_viewer.tables.definitions.ranks.breakdown import ranks_table
from ascend_viewer.tables.definitions.summary import scope_notices, summarise
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.findings.loading import load_diagnosis, selection_of
from ascend_viewer.ui.pages.host import GAPS
from ascend_viewer.ui.pages.overview.clickable import FindingCard, Tile
from ascend_viewer.ui.pages.overview.steps import StepsCard
from ascend_viewer.ui.pages.overview.top_operators import Top, TopOperators
from ascend_viewer.ui.pages.overview.verdict import VerdictCard
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, button, clear, column, label, row

_FINDINGS_SHOWN = 3
_OPERATORS_SHOWN = 40
_COLLECTIVES_SHOWN = 4
_GAP_PX = 10
_TILE_PAGES = {
    "time": "timeline",
    "computing": "operators",
    "tokens": "model",
    "use": "model",
    "memory": "memory",
}
_PART_PAGES = {"computing": "operators", "preparing": "timeline", "outside": "timeline"}
_NOTES_WORTH_SHOWING = ("no-operator-types", "reported-figures")


class _Choices(msgspec.Struct):
    by_rank: bool = False


@dataclass(frozen=True, eq=False)
class _Content:
    scope: Scope
    facts: str
    notice: str
    split: TimeSplit
    operators: Top
    collectives: Top


class OverviewPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.title, self.facts = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.notice = label(role="warning", wrap=True)
        self.verdict = VerdictCard(state)
        self._lacks_other_ranks = False
        self.tiles = {key: Tile() for key in _TILE_PAGES}
        self._shown: _Content | None = None
        self._ranks = Frame()
        self.steps = StepsCard(state)
        self.operators = TopOperators(state, _("Top operators"), "operator-types", _OPERATORS_SHOWN)
        self.collectives = TopOperators(
            state, _("Top communication"), "communication-types", _COLLECTIVES_SHOWN
        )
        self.all_findings = button("", lambda: state.reveal("findings"), "link")
        self._cards_title, self._cards = ElidedLabel(role="heading"), column(spacing=8)
        self._lay_out()
        for key, name in _TILE_PAGES.items():
            self.tiles[key].clicked.connect(partial(state.reveal, name))
        parts = self.steps.parts
        for key, name in _PART_PAGES.items():
            parts[key].clicked.connect(partial(state.reveal, name))
        parts["notOverlapped"].clicked.connect(lambda: self._open_findings("C1"))
        parts["free"].clicked.connect(self._open_gaps)
        self.steps.view_chosen.connect(self._choose_view)

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.title.setText(scope.profile.name)
        title = _("What to fix first")
        if len(scope.profile.ranks) > 1:
            title = _("What to fix first on {rank}").format(rank=scope.rank.label)
        self._cards_title.setText(title)
        self.verdict.release()
        self._show_findings_message(_("Looking for findings…"))
        self.query(partial(self._load, scope), partial(self._show, scope))

    def release(self) -> None:
        self._shown, self._ranks = None, Frame()
        self.operators.set_top(None)
        self.collectives.set_top(None)
        self.verdict.release()
        clear(self._cards)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        scope = self.state.scope
        if scope and self._lacks_other_ranks and not needs_other_ranks(scope):
            self.invalidate()  # the Ranks page has read them meanwhile

    def _lay_out(self) -> None:
        findings_title = row(self._cards_title, None, self.all_findings)
        findings_title.setContentsMargins(2, 2, 0, 0)
        left = column(self.steps, findings_title, self._cards, None)
        left.setStretch(0, 1000)  # the chart grows first, as far as it can
        right = column(self.operators, self.collectives, None, spacing=_GAP_PX)
        right.setStretch(0, 1000)
        halves = row(left, right, spacing=_GAP_PX)
        halves.setStretch(0, 3)
        halves.setStretch(1, 2)
        heading = row(self.title, None, self.facts, spacing=16)
        heading.setContentsMargins(2, 0, 2, 0)
        tiles = row(*self.tiles.values(), spacing=_GAP_PX)
        for place, stretch in enumerate((3, 3, 2, 2, 2)):
            tiles.setStretch(place, stretch)
        layout = column(heading, self.verdict, self.notice, tiles, halves, spacing=_GAP_PX)
        layout.setStretchFactor(halves, 1)
        layout.setContentsMargins(12, 10, 12, 12)
        sheet, scroll = QWidget(), QScrollArea(widgetResizable=True)
        sheet.setLayout(layout)
        scroll.setWidget(sheet)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # it follows the focus among the cards
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.addWidget(scroll)
        for at_first in (self.notice, self.collectives, *[*self.tiles.values()][1:]):
            at_first.hide()

    def _load(self, scope: Scope) -> _Content:
        split = time_split(scope)
        facts = summarise(scope).line
        if (rank_count := len(scope.profile.ranks)) > 1:
            among = _("{count:,} ranks, showing {rank}").format(
                count=rank_count, rank=scope.rank.label
            )
            facts = f"{among} · {facts}"
        notices = [*scope_notices(scope), *split.notices]
        important = (n for n in notices if n.severity != "info" or n.code in _NOTES_WORTH_SHOWING)
        return _Content(
            scope,
            facts,
            next((notice.message for notice in important), ""),
            split,
            self.operators.compute(scope),
            self.collectives.compute(scope),
        )

    def _show(self, scope: Scope, content: _Content) -> None:
        self.facts.setText(content.facts)
        self.notice.setText(content.notice)
        self.notice.setVisible(bool(content.notice))
        if not self._shown or self._shown.scope.profile is not scope.profile:
            self._ranks = Frame()
        self._shown = content
        self._show_split()
        self.operators.set_top(content.operators)
        self.collectives.set_top(content.collectives)
        self.collectives.setVisible(bool(content.collectives[1]))
        # These may have to read the trace or the other ranks, so the page does not wait for them.
        self.query(partial(headline, scope), self._show_headline, "headline")
        load_diagnosis(self, scope, diagnosis_of, self._show_findings, "findings")
        is_small = len(scope.profile.ranks) <= FEW_RANKS
        self.query(partial(job_verdict, scope, reads_ranks=is_small), self._show_verdict, "verdict")
        if len(scope.profile.ranks) > 1:
            self.query(partial(_rank_times, scope), self._show_ranks, "ranks")

    def _show_verdict(self, verdict: Verdict) -> None:
        self._lacks_other_ranks = verdict.lacks_ranks
        self.verdict.set_verdict(verdict)

    def _show_headline(self, found: Headline) -> None:
        for key, tile in self.tiles.items():
            tile.setVisible(key in found.figures)
            if key in found.figures:
                tile.set(found.figures[key])
        self.steps.set_headline(found, self._shown.split.step_count if self._shown else 0)

    def _show_ranks(self, ranks: Frame) -> None:
        self._ranks = ranks
        self._show_split()

    def _show_split(self) -> None:
        if content := self._shown:
            by_rank = self.recall(_Choices).by_rank
            self.steps.set_split(content.scope, content.split, self._ranks, by_rank)
            # A lone kernel has nothing to split.
            is_whole = content.split.parts_ns.get("computing") == content.split.total_ns
            self.steps.setVisible(not is_whole or len(content.split.steps) > 1 or bool(self._ranks))

    def _choose_view(self, by_rank: bool) -> None:
        self.remember(_Choices(by_rank))
        self._show_split()

    def _show_findings(self, diagnosis: Diagnosis) -> None:
        findings = diagnosis.findings
        found = [finding for finding in findings if finding.state is State.FOUND]
        if not found:
            checked = sum(finding.state is State.CLEAN for finding in findings)
            nothing = _("No problem was found. {checked} of the {count} rules could be checked.")
            nothing = nothing.format(checked=checked, count=len(findings))
            self._show_findings_message(nothing if checked else words(findings[0].advice))
            return
        clear(self._cards)
        title = ngettext("Show {count} finding", "Show {count} findings", len(found))
        self.all_findings.setText(title.format(count=len(found)))
        for finding in [one for one in found if not one.parent][:_FINDINGS_SHOWN]:
            card = FindingCard(finding)
            card.clicked.connect(partial(self._open_findings, finding.rule.id))
            self._cards.addWidget(card)

    def _show_findings_message(self, text: str) -> None:
        clear(self._cards)
        self.all_findings.setText(_("All rules"))
        self._cards.addWidget(Card("", label(text, "muted", wrap=True), padding=12))

    def _open_gaps(self) -> None:
        if self.state.scope:
            self.state.reveal("host", Selection(self.state.scope.rank, subject=GAPS))

    def _open_findings(self, topic: str) -> None:
        if self.state.scope:
            self.state.reveal("findings", selection_of(self.state.scope.rank, topic))


def _rank_times(scope: Scope) -> Frame:
    """The rows of the `ranks` table. Empty for a large job until another page has read it."""
    scope = replace(scope, only_ranks=None)
    if len(scope.ranks) > FEW_RANKS and not are_summaries_ready(scope):
        return Frame()
    return ranks_table(scope).data


PAGE = OverviewPage
