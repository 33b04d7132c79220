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
    key: str = ""
    needs: str = ""
    """Marked with `N_`: `why_empty` in a few words, for the list under More."""
    compares_ranks: bool = False

    def is_of_use(self, state: AppState) -> bool:
        """Whether the page list shows it."""
        if self.compares_ranks and state.scope and not state.scope.baseline:
            profiles = [state.scope.profile] if self.input is Input.ALL_RANKS else state.profiles
            if sum(len(profile.ranks) for profile in profiles) < 2:
                # A lone rank may still have links to the others.
                return self.input is Input.ALL_RANKS and state.scope.rank.provides("transfers")
        return self.can_be_filled(state)

    def can_be_filled(self, state: AppState) -> bool:
        """Whether the sources offer its tables. Nothing is read, so it may still be empty."""
        if self.input is Input.GRAPH_FILES:
            return bool(state.graph_files)
        if state.scope is None or not self.tables:
            return state.scope is not None or self.input is Input.NOTHING
        ranks = state.scope.ranks if self.input is Input.ALL_RANKS else [state.scope.rank]
        return any(rank.provides(table) for rank in ranks for table in self.tables)


_STATISTICS = ("operators", "reported_operators")
_TIMED = (
    "operators", "tasks", "transfers", "calls", "framework_calls", "events", "steps", "samples",
    "collective_times", "pypto_tasks", "instruction_runs",
)  # fmt: skip
_HOST = ("operators", "calls", "framework_calls", "reported_calls", "reported_framework")
_RANK_TIMES = ("operators", "reported_steps", "transfers", "collective_times")

_NEEDS_OPERATORS = N_("needs op_summary.csv or kernel_details.csv")

PAGES = {
    "overview": PageEntry(N_("Overview"), key="Ctrl+1"),
    "model": PageEntry(
        N_("Model"), ("operators",), why_empty.NO_OPERATORS,
        key="Ctrl+Shift+M", needs=N_("needs a transformer, a training step or modules"),
    ),
    "operators": PageEntry(
        N_("Operators"), _STATISTICS, why_empty.NO_OPERATORS,
        has_inspector=True, key="Ctrl+2", needs=_NEEDS_OPERATORS,
    ),
    "timeline": PageEntry(
        N_("Timeline"), _TIMED, why_empty.NO_START_TIMES,
        has_inspector=True, key="Ctrl+3", needs=N_("needs a trace, or operators with start times"),
    ),
    "tasks": PageEntry(
        N_("Tasks"), ("pypto_tasks",), why_empty.NO_PYPTO_TASKS,
        has_inspector=True, key="Ctrl+Shift+T", needs=N_("needs a PyPTO run"),
    ),
    "host": PageEntry(
        N_("Host"), _HOST, why_empty.NO_HOST,
        key="Ctrl+Shift+H", needs=N_("needs a trace or api_statistic.csv"),
    ),
    "path": PageEntry(
        N_("Critical Path"), ("operators",), why_empty.NO_OPERATORS,
        key="Ctrl+Shift+P", needs=N_("needs a trace, or operators with start times"),
    ),
    "findings": PageEntry(
        N_("Findings"), ("operators",), why_empty.NO_OPERATORS,
        key="Ctrl+4", needs=_NEEDS_OPERATORS,
    ),
    "kernels": PageEntry(
        N_("Kernels"), ("operators",), why_empty.NO_OPERATORS,
        key="Ctrl+5", needs=_NEEDS_OPERATORS,
    ),
    "compare": PageEntry(
        N_("Compare"), _STATISTICS, why_empty.NO_OPERATORS,
        key="Ctrl+6", needs=N_("needs a second profile, rank or step"), compares_ranks=True,
    ),
    "ranks": PageEntry(
        N_("Ranks"), _RANK_TIMES, why_empty.NO_RANK_TIMES, Input.ALL_RANKS,
        key="Ctrl+7", needs=N_("needs the folder that holds all ranks"), compares_ranks=True,
    ),
    "memory": PageEntry(
        N_("Memory"), ("samples", "allocations"), why_empty.NO_MEMORY,
        key="Ctrl+8", needs=N_("needs profile_memory=True or --task-memory=on"),
    ),
    "graph": PageEntry(
        N_("Graph"), (), why_empty.NO_GRAPHS, Input.GRAPH_FILES,
        has_inspector=True, key="Ctrl+9", needs=N_("needs a GE or PyPTO dump, or an .om model"),
    ),
    "gather": PageEntry(N_("Gather"), input=Input.NOTHING, key="Ctrl+Shift+G"),
    "query": PageEntry(N_("Query"), has_inspector=True, key="Ctrl+Shift+S"),
    "capture": PageEntry(N_("Capture"), key="Ctrl+Shift+C"),
}  # fmt: skip

_FORMER_NAMES = {"efficiency": "kernels"}


def page_named(name: str) -> str:
    """Today's name of a page that a script or a workspace may know by an earlier one."""
    return _FORMER_NAMES.get(name, name)
