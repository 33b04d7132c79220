"""The pages. Each is the class `PAGE` of `NAME/page.py`, imported when it is first shown."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from ascend_viewer.i18n import N_
from ascend_viewer.tables import why_empty

if TYPE_CHECKING:
    from ascend_viewer.ui.state import AppState


class Input(Enum):
    """What a page shows."""

    RANK = auto()
    ALL_RANKS = auto()
    GRAPH_FILES = auto()
    NOTHING = auto()


class PageEntry(NamedTuple):
    title: str
    tables: tuple[str, ...] = ()
    """Tables of `model.schema`, any of which can fill the page. Without any, every rank can."""
    why_empty: str = ""
    """Marked with `N_`: which files or capture options give those tables."""
    input: Input = Input.RANK
    has_inspector: bool = False

    def can_be_filled(self, state: AppState) -> bool:
        """Judged without reading anything, so a page may still turn out empty."""
        if self.input is Input.GRAPH_FILES:
            return bool(state.graph_files)
        if state.scope is None or not self.tables:
            return state.scope is not None or self.input is Input.NOTHING
        ranks = state.scope.ranks if self.input is Input.ALL_RANKS else [state.scope.rank]
        return any(rank.provides(table) for rank in ranks for table in self.tables)


_STATISTICS = ("operators", "reported_operators")
_TIMED = (
    "operators", "tasks", "transfers", "calls", "framework_calls", "events", "steps", "samples",
)  # fmt: skip
_HOST = ("operators", "calls", "framework_calls", "reported_calls", "reported_framework")
_RANK_TIMES = ("operators", "reported_steps", "transfers", "collective_times")

PAGES = {
    "overview": PageEntry(N_("Overview")),
    "operators": PageEntry(
        N_("Operators"), _STATISTICS, why_empty.NO_OPERATORS, has_inspector=True
    ),
    "timeline": PageEntry(N_("Timeline"), _TIMED, why_empty.NO_START_TIMES, has_inspector=True),
    "host": PageEntry(N_("Host"), _HOST, why_empty.NO_HOST),
    "findings": PageEntry(N_("Findings"), ("operators",), why_empty.NO_OPERATORS),
    "efficiency": PageEntry(
        N_("Efficiency"), ("operators",), why_empty.NO_OPERATORS, has_inspector=True
    ),
    "compare": PageEntry(N_("Compare"), _STATISTICS, why_empty.NO_OPERATORS),
    "ranks": PageEntry(N_("Ranks"), _RANK_TIMES, why_empty.NO_RANK_TIMES, Input.ALL_RANKS),
    "memory": PageEntry(N_("Memory"), ("samples", "allocations"), why_empty.NO_MEMORY),
    "graph": PageEntry(N_("Graph"), (), why_empty.NO_GRAPHS, Input.GRAPH_FILES, has_inspector=True),
    "gather": PageEntry(N_("Gather"), input=Input.NOTHING),
    "query": PageEntry(N_("Query"), has_inspector=True),
    "capture": PageEntry(N_("Capture")),
}
