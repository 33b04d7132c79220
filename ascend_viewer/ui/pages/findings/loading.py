"""What the Overview and Findings pages share: getting a diagnosis, and pointing at a finding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import FEW_RANKS
from ascend_viewer.tables.definitions.findings import needs_other_ranks
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.state import Selection

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Topic:
    """A selection's subject on the Findings page."""

    name: str | None
    """A rule's id, or None for the tree of causes."""


class Diagnoser(Protocol[T_co]):
    def __call__(self, scope: Scope, *, reads_ranks: bool) -> T_co: ...


def selection_of(rank: Rank, topic: str | None) -> Selection:
    return Selection(rank, subject=Topic(topic))


def load_diagnosis(
    page: Page, scope: Scope, diagnose: Diagnoser[T], show: Callable[[T], None], channel: str = ""
) -> None:
    """Show this rank's result at once and, in a small job, again with the other ranks read."""
    reads_others = needs_other_ranks(scope) and len(scope.profile.ranks) <= FEW_RANKS

    def deliver(result: T) -> None:
        show(result)
        if reads_others:
            page.query(partial(diagnose, scope, reads_ranks=True), show, f"{channel}, all ranks")

    page.query(partial(diagnose, scope, reads_ranks=False), deliver, channel)
