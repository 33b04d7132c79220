"""What the Overview and Findings pages share: getting findings, and pointing at one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ascend_viewer.analysis.diagnosis.rule import Finding
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import FEW_RANKS
from ascend_viewer.tables.definitions.findings import (
    all_findings,
    needs_other_ranks,
    quick_findings,
)
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.state import Selection


@dataclass(frozen=True)
class Topic:
    """A selection's subject on the Findings page."""

    name: str
    """A rule's id."""


def selection_of(rank: Rank, topic: str) -> Selection:
    return Selection(rank, subject=Topic(topic))


def load_findings(
    page: Page, scope: Scope, show: Callable[[Sequence[Finding]], None], channel: str = ""
) -> None:
    """Show this rank's findings at once and, in a small job, again with the other ranks read."""
    reads_others = needs_other_ranks(scope) and len(scope.profile.ranks) <= FEW_RANKS

    def deliver(findings: Sequence[Finding], is_last: bool = True) -> None:
        show(findings)
        if not is_last:
            page.query(partial(all_findings, scope), deliver, channel="other ranks")

    page.query(partial(quick_findings, scope), partial(deliver, is_last=not reads_others), channel)
