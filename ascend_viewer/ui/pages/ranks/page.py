"""The page: it summarises every rank in the background, and fills its tabs."""

from dataclasses import dataclass
from functools import partial

import msgspec

from ascend_viewer.analysis.communication import Job
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import are_summaries_ready, job_of
from ascend_viewer.tables.cells import DASH
from ascend_viewer.tables.definitions.ranks.breakdown import ranks_table
from ascend_viewer.tables.definitions.ranks.late_collectives import (
    LateCollectives,
    late_collectives_table,
)
from ascend_viewer.tables.definitions.ranks.links import links_table
from ascend_viewer.tables.definitions.ranks.parallelism import groups_table, stages_table
from ascend_viewer.tables.definitions.ranks.verdict import Verdict, verdict_on_ranks
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.ranks.breakdown import BreakdownTab
from ascend_viewer.ui.pages.ranks.late import LateTab
from ascend_viewer.ui.pages.ranks.links import LinksTab
from ascend_viewer.ui.pages.ranks.matrix import LinkGrid, link_grid
from ascend_viewer.ui.pages.ranks.series import exposed_parts, stage_parts
from ascend_viewer.ui.pages.ranks.summaries import summarise_ranks
from ascend_viewer.ui.pages.ranks.sums import SumsTab
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import button, column, label, row, text_block
from ascend_viewer.ui.widgets.tabs import Tabs


@dataclass(frozen=True, eq=False)
class _Content:
    job: Job
    verdict: Verdict
    ranks: Table
    groups: Table
    stages: Table
    late: LateCollectives
    links: Table
    grid: LinkGrid | None


class _Choices(msgspec.Struct):
    tab: int = 0
    measure: int = 0


class RanksPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.headline, self.reason = text_block(role="title"), text_block()
        self.layout_line = label(role="muted")
        self.groups = SumsTab(state, "communication-groups", _("Groups"))
        self.stages = SumsTab(state, "stages", _("Stages"))
        self.breakdown, self.late, self.links = BreakdownTab(state), LateTab(state), LinksTab(state)
        self._panes = (
            (_("Breakdown"), self.breakdown),
            (_("Late ranks"), self.late),
            (_("Links"), self.links),
            (_("Groups"), self.groups),
            (_("Stages"), self.stages),
        )
        self.tabs = Tabs(*self._panes)
        self.to_timeline = button(_("Show the others waiting"), self.late.reveal_worst, "link")
        heading = row(self.headline, self.to_timeline)
        heading.setStretch(0, 1)
        self.body.addLayout(column(heading, self.reason, spacing=2))
        self.body.addLayout(row(self.tabs, None, self.layout_line))
        self.body.addWidget(self.tabs.stack, 1)
        self.tabs.currentChanged.connect(self._remember)
        self.breakdown.measure.currentIndexChanged.connect(self._remember)

    def restore(self) -> None:
        choices, measure = self.recall(_Choices), self.breakdown.measure
        self.tabs.setCurrentIndex(choices.tab if choices.tab in range(self.tabs.count()) else 0)
        measure.setCurrentIndex(choices.measure if choices.measure in range(measure.count()) else 0)

    def _remember(self) -> None:
        self.remember(_Choices(self.tabs.currentIndex(), self.breakdown.measure.currentIndex()))

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.query(partial(self._load, scope), partial(self._show, scope))

    def _load(self, scope: Scope) -> _Content:
        if not are_summaries_ready(scope):
            summarise_ranks(self.state, scope)
        links = links_table(scope)
        return _Content(
            job_of(scope),
            verdict_on_ranks(scope),
            ranks_table(scope),
            groups_table(scope),
            stages_table(scope),
            late_collectives_table(scope),
            links,
            link_grid(links),
        )

    def _show(self, scope: Scope, content: _Content) -> None:
        verdict = content.verdict
        self.headline.setText(verdict.headline)
        self.reason.setText(verdict.reason)
        self.reason.setVisible(bool(verdict.reason))
        self.layout_line.setText(verdict.layout)
        self.breakdown.show_ranks(scope, content.job, content.ranks, verdict.place)
        self.late.show_collectives(content.late, content.ranks.data["limiting"])
        self.to_timeline.setVisible(self.late.worst is not None)
        self.links.show_links(content.links, content.grid)
        groups, stages = content.groups.data, content.stages.data
        names = [name or DASH for name in groups["group"].tolist()]
        self.groups.show_sums(content.groups, names, exposed_parts(groups))
        names = [_("stage {0}").format(stage) for stage in stages["stage"].tolist()]
        self.stages.show_sums(content.stages, names, stage_parts(stages))
        panes, current = self._panes[: None if content.stages else -1], self.tabs.currentIndex()
        self.tabs.set_panes(panes, panes[current if current < len(panes) else 0][1])


PAGE = RanksPage
