"""The Overview page: where the time went, and what to fix first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from ascend_viewer.analysis.diagnosis.rule import Finding, State
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.tables.definitions.overview import PARTS, TimeSplit, time_split
from ascend_viewer.tables.definitions.summary import scope_notices, summarise
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.findings.loading import load_findings, selection_of
from ascend_viewer.ui.pages.host import GAPS
from ascend_viewer.ui.pages.overview.clickable import FindingCard, Tile
from ascend_viewer.ui.pages.overview.steps import PART_COLOURS, StepsCard
from ascend_viewer.ui.pages.overview.top_operators import Top, TopOperators
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, button, clear, column, label, row

_FINDINGS_SHOWN = 3
_OPERATORS_SHOWN = 40
_COLLECTIVES_SHOWN = 4
_GAP_PX = 10
_NOTES_WORTH_SHOWING = ("no-operator-types", "reported-figures")


@dataclass(frozen=True, eq=False)
class _Content:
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
        self.tiles = {
            "total": Tile(
                _("The time from the first operator to the last. Click for the timeline.")
            ),
            "computing": Tile(
                _("The time in which a compute kernel ran. Click for the operators.")
            ),
            "notOverlapped": Tile(
                _("The communication time that no computing overlaps. Click for details.")
            ),
            "free": Tile(
                _("The time with neither computing nor communication. Click for the gaps.")
            ),
        }
        self.steps = StepsCard(state)
        self.operators = TopOperators(state, _("Top operators"), "operator-types", _OPERATORS_SHOWN)
        self.collectives = TopOperators(
            state, _("Top communication"), "communication-types", _COLLECTIVES_SHOWN
        )
        self.all_findings = button("", lambda: state.reveal("findings"), "link")
        self._cards = column(spacing=8)
        self._lay_out()
        self.tiles["total"].clicked.connect(lambda: state.reveal("timeline"))
        self.tiles["computing"].clicked.connect(lambda: state.reveal("operators"))
        self.tiles["notOverlapped"].clicked.connect(lambda: self._open_findings("C1"))
        self.tiles["free"].clicked.connect(self._open_gaps)

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.title.setText(scope.profile.name)
        self._show_findings_message(_("Looking for findings…"))
        self.query(partial(self._load, scope), partial(self._show, scope))

    def release(self) -> None:
        self.operators.set_top(None)
        self.collectives.set_top(None)
        clear(self._cards)

    def _lay_out(self) -> None:
        findings_title = row(label(_("What to fix first"), "heading"), None, self.all_findings)
        findings_title.setContentsMargins(2, 2, 0, 0)
        left = column(self.steps, findings_title, self._cards, None)
        left.setStretch(0, 1000)  # the chart grows first, as far as it can
        right = column(self.operators, self.collectives, spacing=_GAP_PX)
        right.setStretch(0, 1)
        halves = row(left, right, spacing=_GAP_PX)
        halves.setStretch(0, 3)
        halves.setStretch(1, 2)
        heading = row(self.title, None, self.facts, spacing=16)
        heading.setContentsMargins(2, 0, 2, 0)
        tiles = row(*self.tiles.values(), spacing=_GAP_PX)
        layout = column(heading, self.notice, tiles, halves, spacing=_GAP_PX)
        layout.setContentsMargins(12, 10, 12, 12)
        sheet, scroll = QWidget(), QScrollArea(widgetResizable=True)
        sheet.setLayout(layout)
        scroll.setWidget(sheet)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # it follows the focus among the cards
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.addWidget(scroll)
        for at_first in (self.notice, self.collectives):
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
        self._show_tiles(content.split)
        self.steps.set_split(content.split, scope.step)
        self.operators.set_top(content.operators)
        self.collectives.set_top(content.collectives)
        self.collectives.setVisible(bool(content.collectives[1]))
        load_findings(self, scope, self._show_findings, channel="findings")

    def _show_tiles(self, split: TimeSplit) -> None:
        shares = {part: time_ns / split.total_ns for part, time_ns in split.parts_ns.items()}
        per_step = ""
        if split.step_count > 1 and shares:
            mean = duration_text(split.total_ns / split.step_count)
            per_step = _("{time} per step").format(time=mean)
        bar = {PART_COLOURS[part]: share for part, share in shares.items()}
        self.tiles["total"].set(_("End to end"), split.total_ns or None, per_step, bar)
        for part, title in PARTS.items():
            note = f"{shares[part]:.1%}" if shares else ""
            bar = {PART_COLOURS[part]: shares.get(part, 0)}
            self.tiles[part].set(_(title), split.parts_ns.get(part), note, bar)

    def _show_findings(self, findings: Sequence[Finding]) -> None:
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
        for finding in found[:_FINDINGS_SHOWN]:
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


PAGE = OverviewPage
