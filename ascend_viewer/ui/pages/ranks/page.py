"""The page: it summarises every rank in the background, and fills three tabs."""

from dataclasses import dataclass
from functools import partial

import msgspec
import numpy as np

from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import are_summaries_ready, summaries_of
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.tables.definitions.ranks import (
    LateCollectives,
    late_collectives_table,
    links_table,
    ranks_table,
)
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.ranks.breakdown import BreakdownTab
from ascend_viewer.ui.pages.ranks.late import LateTab
from ascend_viewer.ui.pages.ranks.links import LinksTab
from ascend_viewer.ui.pages.ranks.matrix import LinkGrid, link_grid
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel, row
from ascend_viewer.ui.widgets.tabs import Tabs

_NOTABLE_SHARE = 0.01  # of the longest rank's time


@dataclass(frozen=True, eq=False)
class _Content:
    ranks: Table
    late: LateCollectives
    links: Table
    grid: LinkGrid | None


class _Choices(msgspec.Struct):
    tab: int = 0
    measure: int = 0


class RanksPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.headline = ElidedLabel(role="heading")
        self.breakdown, self.late, self.links = BreakdownTab(state), LateTab(state), LinksTab(state)
        self.tabs = Tabs(
            (_("Breakdown"), self.breakdown), (_("Late ranks"), self.late), (_("Links"), self.links)
        )
        self.body.addLayout(row(self.tabs, None, self.headline))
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
            self._summarise(scope)
        links = links_table(scope)
        return _Content(ranks_table(scope), late_collectives_table(scope), links, link_grid(links))

    def _summarise(self, scope: Scope) -> None:
        """Summarise every rank, with progress and Cancel in the status bar."""
        count = len(scope.ranks)
        label = ngettext("{count:,} rank", "{count:,} ranks", count).format(count=count)
        with self.state.job(label) as progress:
            summaries_of(scope, progress)

    def _show(self, scope: Scope, content: _Content) -> None:
        self.headline.setText(_headline(content))
        late_place = _late_place(content)
        self.breakdown.show_ranks(scope, content.ranks, late_place)
        self.late.show_collectives(content.late, late_place)
        self.links.show_links(content.links, content.grid)


def _late_place(content: _Content) -> int | None:
    """The index of the rank that kept the others waiting longest, if the delay is notable."""
    if not content.late:
        return None
    ranks = content.ranks.data
    place = int(np.argmax(ranks["delayCaused"]))
    longest_ns = cell(ranks["total"], int(np.argmax(ranks["total"]))) or 0
    return place if ranks["delayCaused"][place] > _NOTABLE_SHARE * longest_ns else None


def _headline(content: _Content) -> str:
    ranks = content.ranks.data
    if len(ranks) == 1:
        return _("Only one rank is open. Open the folder that holds all ranks to compare them.")
    if not content.late:
        return _("These ranks share no collective in scope, so none can be called late.")
    if (place := _late_place(content)) is None:
        return _("No rank keeps the others waiting for long.")
    worst = ranks.row(place)
    return ngettext(
        "Rank {rank} kept the other ranks waiting longest: {delay} in {count:,} collective.",
        "Rank {rank} kept the other ranks waiting longest: {delay} in {count:,} collectives.",
        worst["timesLast"],
    ).format(
        rank=DASH if worst["rank"] is None else worst["rank"],
        delay=duration_text(worst["delayCaused"]),
        count=worst["timesLast"],
    )


PAGE = RanksPage
