"""Turning the window's state into a workspace and back: for files, reloads and a new language."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.store.workspace import (
    FORMAT_VERSION,
    SavedFilter,
    SavedMarker,
    SavedProfile,
    SavedQuery,
    SavedScope,
    Workspace,
)
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell.loader import Loader, earlier_readings
from ascend_viewer.ui.state import AppState, Marker
from ascend_viewer.ui.widgets.basics import message_box

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile
    from ascend_viewer.model.scope import Scope


def workspace_of(state: AppState) -> Workspace:
    profiles = [
        SavedProfile(
            [str(path) for path in profile.opened_from],
            profile.run_index,
            [SavedMarker(marker.name, int(marker.time_ns)) for marker in state.markers_of(profile)],
        )
        for profile in state.profiles
    ]
    queries = {
        name: SavedQuery(
            query.sort,
            query.descending,
            [SavedFilter(one.key, one.text, one.is_exact) for one in query.filters],
            query.search,
            query.top,
        )
        for name, query in state.queries.items()
    }
    scope = _saved_scope(state, state.scope)
    if scope is None and state.profile:
        scope = SavedScope(state.profiles.index(state.profile))
    baseline = _saved_scope(state, state.scope and state.scope.baseline)
    return Workspace(FORMAT_VERSION, profiles, scope, baseline, state.page, queries)


def locate_moved_profiles(parent: QWidget, workspace: Workspace) -> None:
    """Ask where each missing path is now. One that the user skips leaves its profile out."""
    answers: dict[str, str | None] = {}
    for profile in workspace.profiles:
        for path in profile.paths:
            if path not in answers:
                answers[path] = path if Path(path).exists() else ask_where(parent, Path(path))
        profile.paths = [found for path in profile.paths if (found := answers[path])]


def ask_where(parent: QWidget, missing: Path) -> str | None:
    text = _("The workspace refers to {path}, which is not there. Has it moved?").format(
        path=missing
    )
    box = message_box(parent, _("Profile not found"), text)
    folder = box.addButton(_("Locate folder…"), QMessageBox.ButtonRole.AcceptRole)
    file = box.addButton(_("Locate file…"), QMessageBox.ButtonRole.AcceptRole)
    box.addButton(_("Leave it out"), QMessageBox.ButtonRole.RejectRole)
    box.exec()
    if box.clickedButton() is folder:
        return QFileDialog.getExistingDirectory(parent, missing.name) or None
    if box.clickedButton() is file:
        return QFileDialog.getOpenFileName(parent, missing.name)[0] or None
    return None


def restore(state: AppState, loader: Loader, workspace: Workspace) -> None:
    """Replace what is open. A profile that cannot be read is reported, and the rest still open."""

    def read() -> list[Profile | None]:
        runs: dict[tuple[str, ...], list[Profile]] = {(): []}
        for paths in (tuple(saved.paths) for saved in workspace.profiles):
            try:
                runs[paths] = runs[paths] if paths in runs else loader.read([*map(Path, paths)])
            except ProfileError as error:
                runs[paths] = []
                loader.refused.emit(str(error))
        return [
            next(
                (found for found in runs[tuple(saved.paths)] if found.run_index == saved.run), None
            )
            for saved in workspace.profiles
        ]

    replaced = state.profiles  # one that is dropped on the window meanwhile stays
    loader.load(read, lambda profiles: _apply(state, workspace, profiles, replaced))


def _apply(
    state: AppState, workspace: Workspace, found: list[Profile | None], replaced: list[Profile]
) -> None:
    from ascend_viewer.tables.filters import Filter
    from ascend_viewer.tables.query import Query

    if not (opened := [profile for profile in found if profile]):
        return
    replaced = [*replaced, *earlier_readings(state, opened)]
    state.queries = {
        name: Query(
            saved.sort,
            saved.descending,
            [Filter(one.key, one.text, one.is_exact) for one in saved.filters],
            saved.search,
            saved.top,
        )
        for name, saved in workspace.queries.items()
    }
    state.show_page(workspace.page if workspace.page in PAGES else "overview")
    state.add_profiles(opened)
    for profile, saved in zip(found, workspace.profiles, strict=True):
        if profile:
            state.set_markers(
                tuple(Marker(one.name, one.time_ns) for one in saved.markers), profile
            )
    for profile in [profile for profile in state.profiles if profile in replaced]:
        state.remove_profile(profile)
    if scope := _scope(found, workspace.scope):
        baseline = _scope(found, workspace.baseline)
        state.set_scope(replace(scope, baseline=baseline, cluster=state.settings.cluster or None))
    elif shown := _profile(found, workspace.scope):
        state.show_profile(shown)
    state.queries_restored.emit()


def _saved_scope(state: AppState, scope: Scope | None) -> SavedScope | None:
    if scope is None:
        return None
    return SavedScope(
        state.profiles.index(scope.profile),
        scope.profile.ranks.index(scope.rank),
        scope.step,
        scope.model,
        scope.range_ns and (int(scope.range_ns[0]), int(scope.range_ns[1])),
        scope.chip,
        dict(scope.chip_overrides),
    )


def _profile(profiles: list[Profile | None], saved: SavedScope | None) -> Profile | None:
    return profiles[saved.profile] if saved and 0 <= saved.profile < len(profiles) else None


def _scope(profiles: list[Profile | None], saved: SavedScope | None) -> Scope | None:
    from ascend_viewer.model.scope import Scope

    profile = _profile(profiles, saved)
    if saved is None or profile is None or not 0 <= saved.rank < len(profile.ranks):
        return None
    return Scope(
        profile,
        profile.ranks[saved.rank],
        saved.step,
        saved.model,
        saved.range_ns,
        chip=saved.chip,
        chip_overrides=dict(saved.chip_overrides),
    )
