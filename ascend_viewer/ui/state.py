"""The window's one state object. Pages listen to it, and never to each other."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from ascend_viewer.store.settings import Settings
from ascend_viewer.ui.background import Background, Channel, WindowWorkers

if TYPE_CHECKING:  # the first window must not wait for NumPy and Arrow
    import numpy as np

    from ascend_viewer.model.profile import Profile, Rank
    from ascend_viewer.model.scope import Scope
    from ascend_viewer.model.typed_work import TypedWork, TypedWorks
    from ascend_viewer.tables.query import Query

_RANKS_KEPT = 3
_HISTORY_LENGTH = 100
_PRELOADED = ["ascend_viewer.store.profiles", "ascend_viewer.readers.raw.reading"]


@dataclass(frozen=True, eq=False)
class Selection:
    """The one thing that is selected, whichever page selected it."""

    rank: Rank | None
    operator: int | None = None
    """A row of the rank's operators."""
    group: np.ndarray | None = None
    """Rows of the rank's operators: those behind a statistics row, or a finding's evidence."""
    title: str = ""
    """Heads the inspector where there is no single operator."""
    span_ns: tuple[int, int] | None = None
    """Wall-clock time to bring into view, for what is not an operator: a gap, a block, a call."""
    subject: Any = None
    """A page's own object, such as a slice or a graph node, for its inspector section."""
    subtitle: str = ""
    """Under the title, such as a group's input shapes."""
    call_name: str | None = None
    """The host call running when `span_ns` starts, such as a block's allocator, to point out."""

    @property
    def operator_rows(self) -> np.ndarray | None:
        """The one operator, or else the group."""
        import numpy as np

        return self.group if self.operator is None else np.array([self.operator])


@dataclass(frozen=True)
class Marker:
    name: str
    time_ns: int
    """On the wall clock."""


@dataclass(frozen=True)
class _Place:
    page: str
    profile: Profile | None
    scope: Scope | None
    selection: Selection | None
    selected_on: str


class AppState(QObject):
    profiles_changed = Signal()
    scope_changed = Signal()
    """The profile or any field of the scope has changed."""
    selection_changed = Signal()
    markers_changed = Signal()
    path_highlight_changed = Signal()
    stacking_changed = Signal()
    theme_changed = Signal()
    page_changed = Signal()
    revealed = Signal()
    """The current page should bring the selection into view."""
    queries_restored = Signal()
    """A workspace has replaced `queries` and `page_states`."""
    filters_ended = Signal()
    """Filters and searches were cleared, because another profile is shown."""
    file_saved = Signal(object)
    """A file has been saved. Carries its `Path`, and follows the message that says so."""
    message_posted = Signal(str)
    """A passing message for the status bar."""
    job_progressed = Signal(int, str, object)
    """A job's number, its label, and its share done or None once it has ended. From any thread."""
    cancel_requested = Signal()

    def __init__(self, settings: Settings, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = settings
        self.background = Background(self)
        self.workers = WindowWorkers(self.job_progressed.emit, _PRELOADED)
        """`workers(label, job, *arguments)`, from a background thread, runs a job in a process."""
        self.profiles: list[Profile] = []
        self.profile: Profile | None = None
        self.scope: Scope | None = None
        """None with nothing open, and for a profile that holds only graphs."""
        self.selection: Selection | None = None
        self.selected_on = ""
        """The page that made the selection, or was last asked to reveal it."""
        self.ranks_on_timeline: list[Rank] = []
        self.highlights_path = False
        """Whether the timeline highlights the critical path."""
        self.stacks_baseline = False
        """Whether the timeline shows the baseline's step above the candidate's."""
        self.page = "overview"
        self.queries: dict[str, Query] = {}
        """Each table's sort and filters, by the name of its widget."""
        self.typed_work: TypedWorks = ()
        """The FLOPs and bytes that the user typed. Every scope gets them, so they outlast it."""
        self.page_states: dict[str, dict[str, Any]] = {}
        """What each page remembers for a workspace, by its name."""
        self.saves: list[threading.Event] = []
        """An event for each export, set once its file has been written or has failed."""
        self._markers: dict[Profile, tuple[Marker, ...]] = {}
        self._viewed: list[Rank] = []
        self._back: list[_Place] = []
        self._forward: list[_Place] = []
        self.cancel_requested.connect(self.background.cancel)
        self.cancel_requested.connect(self.workers.cancel)

    def channel(self, owner: QObject, *, outlives_scope: bool = False) -> Channel:
        return Channel(self.background, owner, outlives_scope)

    @contextmanager
    def job(self, label: str) -> Iterator[Callable[[float | None], None]]:
        """Shows work of a background thread in the status bar, with progress and Cancel.

        `label` names what is read: the status bar says "Reading" before it.
        """
        number = -threading.get_native_id()  # imports are numbered from 0
        progress = partial(self.job_progressed.emit, number, label)
        try:
            yield progress
        finally:
            progress(None)

    @property
    def graph_profiles(self) -> list[Profile]:
        """The current profile if it has dumps, or else the dumps that were opened beside it."""
        if self.profile and self.profile.graph_files:
            return [self.profile]
        return [profile for profile in self.profiles if profile.graph_files and not profile.ranks]

    @property
    def graph_files(self) -> tuple[Path, ...]:
        return tuple(file for profile in self.graph_profiles for file in profile.graph_files)

    def close(self) -> None:
        self.background.close()
        self.cancel_requested.emit()
        self.workers.close()

    def add_profiles(self, profiles: list[Profile]) -> None:
        """Open these and show the first."""
        self.profiles = [*self.profiles, *profiles]
        self.profiles_changed.emit()
        self.show_profile(profiles[0])

    def remove_profile(self, profile: Profile) -> None:
        self.profiles = [other for other in self.profiles if other is not profile]
        self._markers.pop(profile, None)
        self._back, self._forward = [], []
        self._viewed = [rank for rank in self._viewed if rank not in profile.ranks]
        if self.profile is profile:
            self.end_filters()
            self.show_profile(self.profiles[-1] if self.profiles else None)
        if self.scope and self.scope.baseline and self.scope.baseline.profile is profile:
            self.change_scope(baseline=None)
        self.profiles_changed.emit()

    def end_filters(self) -> None:
        """Clear every table's filters and every search; sorting and grouping stay."""
        self.queries = {
            name: replace(query, filters=(), search="") for name, query in self.queries.items()
        }
        self.filters_ended.emit()

    def show_profile(self, profile: Profile | None, rank: Rank | None = None) -> None:
        """Look at a whole rank; the baseline stays, unless it is that rank."""
        from ascend_viewer.model.scope import Scope

        scope = None
        if profile and profile.ranks:
            rank, baseline = rank or profile.ranks[0], self.scope and self.scope.baseline
            if baseline and baseline.rank is rank:
                baseline = None
            cluster = self.settings.cluster or None
            scope = Scope(profile, rank, baseline=baseline, cluster=cluster)
        self.set_scope(scope, profile)

    def show_rank(self, rank: Rank) -> None:
        """Move to another rank, keeping the step and the chip within one profile."""
        profile = next(profile for profile in self.profiles if rank in profile.ranks)
        if self.scope is None or profile is not self.profile:
            self.show_profile(profile, rank)
        elif rank is not self.scope.rank:
            self.change_scope(rank=rank, model=None, range_ns=None)

    def change_scope(self, **changes: Any) -> None:
        """Replace fields of `model.scope.Scope`."""
        if self.scope and (scope := replace(self.scope, **changes)) != self.scope:
            self.set_scope(scope)

    def set_typed_work(self, by_key: dict[str, TypedWork]) -> None:
        self.typed_work = tuple(by_key.items())
        self.change_scope(typed_work=self.typed_work)

    def set_scope(self, scope: Scope | None, profile: Profile | None = None) -> None:
        if scope and scope.typed_work != self.typed_work:
            scope = replace(scope, typed_work=self.typed_work)
        self.background.leave_scope()
        before, outdates_selection = self.profile, self._outdates_selection(scope)
        self.scope, self.profile = scope, scope.profile if scope else profile
        if self.profile is not before or outdates_selection:
            self.select(None)
        self.scope_changed.emit()
        if self.profile is not before:
            self.markers_changed.emit()
        self._release_ranks_out_of_view()

    def select(self, selection: Selection | None, page: str = "") -> None:
        """Sets the selection. Its rank need not be the scope's, as the timeline shows several."""
        self.selection, self.selected_on = selection, page or self.page
        self.selection_changed.emit()

    def show_page(self, page: str) -> None:
        if page != self.page:
            self.page = page
            self.page_changed.emit()

    def highlight_path(self, is_on: bool) -> None:
        if is_on != self.highlights_path:
            self.highlights_path = is_on
            self.path_highlight_changed.emit()

    def stack_baseline(self, is_on: bool) -> None:
        if is_on != self.stacks_baseline:
            self.stacks_baseline = is_on
            self.stacking_changed.emit()

    def reveal(self, page: str, selection: Selection | None = None) -> None:
        """Jump to a page, and to the selection in it. Back returns to where the jump began."""
        self._back = [*self._back[-_HISTORY_LENGTH:], self._place()]
        self._forward = []
        if selection and selection.rank:
            self.show_rank(selection.rank)
        if selection:
            self.select(selection, page)
        self.page = page
        self.page_changed.emit()
        if selection:
            self.revealed.emit()

    @property
    def can_go_back(self) -> bool:
        return bool(self._back)

    @property
    def can_go_forward(self) -> bool:
        return bool(self._forward)

    def go_back(self) -> None:
        self._retrace(self._back, self._forward)

    def go_forward(self) -> None:
        self._retrace(self._forward, self._back)

    @property
    def markers(self) -> tuple[Marker, ...]:
        return self.markers_of(self.profile) if self.profile else ()

    def markers_of(self, profile: Profile) -> tuple[Marker, ...]:
        return self._markers.get(profile, ())

    def set_markers(self, markers: tuple[Marker, ...], profile: Profile | None = None) -> None:
        if profile := profile or self.profile:
            self._markers[profile] = markers
            self.markers_changed.emit()

    def _release_ranks_out_of_view(self) -> None:
        """Frees the tables of all but the last few ranks that were viewed."""
        scope = self.scope
        shown = [s.rank for s in (scope and scope.baseline, scope) if s]
        self._viewed = [*(rank for rank in self._viewed if rank not in shown), *shown]
        for rank in self._viewed[:-_RANKS_KEPT]:
            if rank not in self.ranks_on_timeline:
                self._viewed.remove(rank)
                rank.release()

    def _outdates_selection(self, scope: Scope | None) -> bool:
        """Whether the selection belongs to another rank or other filters than the new scope."""
        before, selection = self.scope, self.selection
        if not (before and scope and selection and selection.rank):
            return False
        if scope.rank is not before.rank:
            return selection.rank is not scope.rank
        is_regrouped = scope.without("range_ns").filters != before.without("range_ns").filters
        return is_regrouped and selection.group is not None

    def _place(self) -> _Place:
        return _Place(self.page, self.profile, self.scope, self.selection, self.selected_on)

    def _retrace(self, source: list[_Place], other: list[_Place]) -> None:
        if not source:
            return
        other.append(self._place())
        place = source.pop()
        if place.profile and (place.profile is not self.profile or place.scope != self.scope):
            self.set_scope(place.scope, place.profile)
        self.select(place.selection, place.selected_on)
        stays_on_page = place.page == self.page
        self.page = place.page
        self.page_changed.emit()
        # A page that was left still looks as it did; one that was not has moved since.
        if stays_on_page and place.selection:
            self.revealed.emit()
