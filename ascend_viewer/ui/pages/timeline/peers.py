"""A collective on the other ranks: finding it among those shown, and adding those that are not."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject

from ascend_viewer.analysis.communication.fused import names_fused_kernel
from ascend_viewer.analysis.communication.peers import peers_of
from ascend_viewer.analysis.communication.summary import timing_summary
from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.ui.pages.ranks.summaries import summarise_ranks
from ascend_viewer.ui.pages.timeline.rank_choice import MOST_RANKS, RankChoice
from ascend_viewer.ui.pages.timeline.rows import track_key
from ascend_viewer.ui.pages.timeline.shown import ShownRank, Spot
from ascend_viewer.ui.pages.timeline.view import TimelineView
from ascend_viewer.ui.state import AppState

_SHARE = 0.6  # of the view, so that what led up to the collective shows too


class _Execution(NamedTuple):
    start_ns: int
    name: str


def is_collective(spot: Spot | None) -> bool:
    """Whether it is a collective, or a kernel fused with one, outside the baseline."""
    if spot is not None and spot.shown.is_baseline:
        return False
    if spot is not None and spot.slice.track.kind is TrackKind.STREAM:
        return names_fused_kernel(spot.slice.name)
    return spot is not None and spot.slice.track.kind is TrackKind.COLLECTIVES


def shown_peers(ranks: Sequence[ShownRank], spot: Spot) -> list[Spot]:
    """A collective on each of these ranks that takes part, its own too. This waits for imports."""
    ranks = [shown for shown in ranks if not shown.is_baseline]
    if len(ranks) < 2 or not is_collective(spot):
        return []
    summaries = [timing_summary(shown.rank) for shown in ranks]
    found = peers_of(summaries, ranks.index(spot.shown), spot.slice.start_ns, spot.slice.name)
    return _spots(ranks, _executions(found, [shown.rank for shown in ranks]))


class PeerOpener(QObject):
    """Shows the ranks of a collective, with its lanes pinned one under another."""

    def __init__(self, state: AppState, view: TimelineView, choice: RankChoice) -> None:
        super().__init__(view)
        self._state, self._view, self._choice = state, view, choice
        self._finding = state.channel(self)
        self._wanted: dict[Rank, _Execution] = {}

    def open(self, spot: Spot) -> None:
        if (scope := self._state.scope) and len(scope.profile.ranks) > 1:
            self._finding.run(partial(self._find, scope.keeping(), spot), self._choose_ranks)

    def forget(self) -> None:
        self._finding.drop()
        self._wanted = {}

    def arrange(self) -> None:
        """Pins the collective's lanes and zooms to it. Call it when ranks have been loaded."""
        view, lanes = self._view, self._view.lanes
        if not self._wanted or not self._wanted.keys() <= {shown.rank for shown in lanes.ranks}:
            return
        spots, self._wanted = _spots(lanes.ranks, self._wanted), {}
        if not spots:
            return
        lanes.arrangement.pinned = [track_key(shown, found.track) for shown, found in spots]
        lanes.arrangement.hidden -= set(lanes.arrangement.pinned)
        lanes.rearrange()
        starts_ns, ends_ns = zip(*(spot.span_ns for spot in spots), strict=True)
        view.time_range.show(min(starts_ns), max(ends_ns), _SHARE)
        view.fit_depths()
        lanes.scroll_to_rank(min(spots, key=lambda spot: spot.slice.duration_ns).shown)

    def _find(self, scope: Scope, spot: Spot) -> tuple[dict[Rank, _Execution], int]:
        """The executions to show, and on how many ranks the collective ran."""
        summaries = summarise_ranks(self._state, scope)
        own = scope.ranks.index(spot.shown.rank)
        found = peers_of(summaries, own, spot.slice.start_ns, spot.slice.name)
        count = len(found)
        if count > MOST_RANKS:  # this rank, the one that came last, and those that waited longest
            is_kept = (found["rank"] == own) | (np.arange(count) == found["duration_ns"].argmin())
            found = found.take(stable_order(~is_kept * 1, -found["duration_ns"])[:MOST_RANKS])
        return _executions(found, scope.ranks), count

    def _choose_ranks(self, found: tuple[dict[Rank, _Execution], int]) -> None:
        self._wanted, count = found
        if not count:
            self._state.message_posted.emit(_("No other open rank has this collective."))
            return
        if count > len(self._wanted):
            message = _("Showing {shown} of the {count:,} ranks of this collective.")
            self._state.message_posted.emit(message.format(shown=len(self._wanted), count=count))
        if self._wanted.keys() == set(self._choice.ranks):
            self.arrange()
        else:
            self._choice.choose(list(self._wanted))


def _executions(found: Frame, ranks: Sequence[Rank]) -> dict[Rank, _Execution]:
    rows = map(found.row, range(len(found)))
    return {ranks[row["rank"]]: _Execution(row["start_ns"], row["name"]) for row in rows}


def _spots(ranks: Sequence[ShownRank], executions: dict[Rank, _Execution]) -> list[Spot]:
    return [
        Spot(shown, found)
        for shown in ranks
        if not shown.is_baseline
        and shown.rank in executions
        and (found := shown.timeline.collective_at(*executions[shown.rank]))
    ]
