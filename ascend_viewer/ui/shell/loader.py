"""Opening paths: discovery and the first import, in the background."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from ascend_viewer.i18n import _
from ascend_viewer.jobs.workers import WorkerDied
from ascend_viewer.model.errors import Cancelled, ProfileError
from ascend_viewer.ui import theme
from ascend_viewer.ui.background import Channel
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell.page_choice import suited_page
from ascend_viewer.ui.state import AppState

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile
    from ascend_viewer.model.scope import Scope

    _Opened = tuple[list[Profile], str]
    """The opened profiles, and the page that suits the first."""
    _OnFound = Callable[[Profile], None]

T = TypeVar("T")

_OPERATOR_PAGES = ("overview", "operators", "kernels")


def already_open(state: AppState, profiles: Sequence[Profile]) -> list[Profile]:
    """The open profiles that are the same runs as these."""
    from ascend_viewer.store.identity import match

    places = {(profile.path, profile.name) for profile in profiles}
    earlier = [profile for profile in state.profiles if (profile.path, profile.name) in places]
    for paths in {profile.opened_from for profile in profiles}:
        before = [profile for profile in state.profiles if profile.opened_from == paths]
        now = [profile.identity for profile in profiles if profile.opened_from == paths]
        matches = zip(before, match([profile.identity for profile in before], now), strict=True)
        earlier += [profile for profile, position in matches if position is not None]
    return list(dict.fromkeys(earlier))


def _reserve_colours(profile: Profile) -> None:
    from ascend_viewer.analysis.operators.columns import largest_types

    if profile.ranks:
        theme.reserve_type_colours(largest_types(profile.ranks[0]))


class Loader(QObject):
    busy_changed = Signal()
    started = Signal()
    refused = Signal(str)
    _found = Signal(object, object)

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._state = state
        self._loads: list[Channel] = []
        self._previews: list[Channel] = []
        self._matching = state.channel(self)
        self._found.connect(self._preview, Qt.ConnectionType.QueuedConnection)
        state.cancel_requested.connect(self._cancel)

    @property
    def is_busy(self) -> bool:
        return bool(self._loads)

    def open(self, paths: Sequence[Path]) -> None:
        paths, earlier = [path.absolute() for path in paths], self._state.scope

        def show(opened: _Opened) -> None:
            for path in reversed(paths):
                self._state.settings.add_recent(path)
            self._show(opened)
            if earlier:
                self._compare_if_alike(earlier, opened)

        previewing = self._state.channel(self, outlives_scope=True)
        self._previews.append(previewing)
        found = partial(self._found.emit, previewing)
        self.load(lambda: self._open(paths, found), show, ended=partial(self._end, previewing))

    def open_demo(self, *, kind: str = "training") -> None:
        def read() -> _Opened:
            from ascend_viewer.demo import cached

            others = {"serving": cached.cached_serving_demo, "kernel": cached.cached_kernel_demo}
            write = others.get(kind, cached.cached_demo)
            return self._open([self._state.workers(_("demo"), write)])

        self.load(read, self._show)

    def load(
        self,
        work: Callable[[], T],
        on_loaded: Callable[[T], None],
        ended: Callable[[], None] = lambda: None,
    ) -> None:
        """Runs `work` as a load. Each has its own channel, so a second drop keeps the first."""
        channel = self._state.channel(self, outlives_scope=True)

        def succeed(result: T) -> None:
            ended()
            self._finish(channel)
            on_loaded(result)

        def fail(error: Exception) -> None:
            ended()
            self._finish(channel)
            if isinstance(error, ProfileError | WorkerDied):
                self.refused.emit(str(error))
            elif not isinstance(error, Cancelled):
                self._state.background.failed.emit(error)

        self._loads.append(channel)
        self.started.emit()
        self.busy_changed.emit()
        channel.run(work, succeed, fail)

    def read(self, paths: Sequence[Path], found: _OnFound | None = None) -> list[Profile]:
        """In a background thread: the profiles in `paths`, the first with its operators ready."""
        from ascend_viewer.store.profiles import has_early_listing, open_profiles, readable_first

        profiles = open_profiles(paths, self._state.workers)
        if found and len(profiles) == 1:
            found(profiles[0])
        if any(map(has_early_listing, profiles[0].ranks[:1])):
            return profiles  # its operators would have to wait for the whole trace
        profiles = readable_first(profiles)
        _reserve_colours(profiles[0])
        return profiles

    def _open(self, paths: Sequence[Path], found: _OnFound | None = None) -> _Opened:
        profiles = self.read(paths, found)
        return profiles, suited_page(profiles[0])

    def _preview(self, channel: Channel, profile: Profile) -> None:
        """Show the first steps of a large capture while the rest is read."""

        def read() -> _Opened | None:
            from ascend_viewer.store.partial import preview_of

            preview = preview_of(profile)
            if preview is None or not preview.ranks[0].operators:
                return None
            _reserve_colours(preview)
            return [preview], suited_page(preview)

        if channel in self._previews:
            channel.run(
                read, lambda opened: self._show(opened) if opened else None, lambda _error: None
            )

    def _end(self, preview: Channel) -> None:
        preview.drop()
        self._previews.remove(preview)

    def _show(self, opened: _Opened) -> None:
        """Adds the profiles and picks the page. The page in use stays if it suits them too."""
        state, (profiles, page) = self._state, opened
        stale = already_open(state, profiles)
        is_like = page in _OPERATOR_PAGES and state.scope and state.page != "graph"
        if not is_like or (page == "kernels" and profiles[0].ranks[0].provides("kernel_launches")):
            state.show_page(page)
        if state.profile and state.profile not in stale:
            state.end_filters()
            state.change_scope(baseline=None)
        state.add_profiles(profiles)
        for profile in stale:
            state.remove_profile(profile)
        if not PAGES[state.page].is_of_use(state):
            state.show_page(page)

    def _compare_if_alike(self, earlier: Scope, opened: _Opened) -> None:
        """Go to Compare for another run of the same program, unless a page was chosen."""
        from ascend_viewer.model.scope import Scope

        state, scope, (profiles, page) = self._state, self._state.scope, opened
        if not (scope and len(profiles) == 1 and earlier.profile in state.profiles):
            return
        if page not in _OPERATOR_PAGES or scope.rank.provides("kernel_launches"):
            return  # the Kernels page compares a kernel's rounds itself
        baseline = Scope(earlier.profile, scope.rank.counterpart_in(earlier.profile.ranks))

        def are_alike() -> bool:
            from ascend_viewer.analysis.compare.likeness import run_same_program

            return run_same_program(baseline.rank, scope.rank)

        def compare(is_alike: bool) -> None:
            if is_alike and state.page == page and earlier.profile in state.profiles:
                state.change_scope(baseline=baseline)
                state.reveal("compare")

        self._matching.run(are_alike, compare)

    def _finish(self, channel: Channel) -> None:
        self._loads.remove(channel)
        self.busy_changed.emit()

    def _cancel(self) -> None:
        for channel in (*self._loads, *self._previews):
            channel.drop()
        self._loads, self._previews = [], []
        self.busy_changed.emit()
