"""Turning the window's state into a workspace and back: for files, reloads and a new language."""

from __future__ import annotations

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ascend_viewer.i18n import _, ngettext
from ascend_viewer.store.workspace import (
    FORMAT_VERSION,
    SavedFilter,
    SavedGrouping,
    SavedMarker,
    SavedProfile,
    SavedQuery,
    SavedScope,
    Workspace,
)
from ascend_viewer.ui.pages import PAGES, page_named
from ascend_viewer.ui.shell.loader import Loader, already_open
from ascend_viewer.ui.state import AppState, Marker
from ascend_viewer.ui.widgets.basics import message_box

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile
    from ascend_viewer.model.scope import Scope
    from ascend_viewer.store.restoring import Restored


def workspace_of(state: AppState) -> Workspace:
    profiles = [
        SavedProfile(
            [str(path) for path in profile.opened_from],
            profile.run_index,
            [SavedMarker(marker.name, int(marker.time_ns)) for marker in state.markers_of(profile)],
            profile.identity,
            profile.name,
        )
        for profile in state.profiles
    ]
    queries = {
        name: SavedQuery(
            query.sort,
            query.descending,
            [SavedFilter(**asdict(one)) for one in query.filters],
            query.search,
            query.top,
            SavedGrouping(**asdict(query.grouped_by)) if query.grouped_by else None,
        )
        for name, query in state.queries.items()
    }
    scope = _saved_scope(state, state.scope)
    if scope is None and state.profile:
        scope = SavedScope(state.profiles.index(state.profile))
    baseline = _saved_scope(state, state.scope and state.scope.baseline)
    closed, pages = _closed(state), dict(state.page_states)
    return Workspace(
        FORMAT_VERSION,
        profiles,
        scope,
        baseline,
        state.page,
        queries,
        closed,
        pages,
        dict(state.typed_work),
    )


def _closed(state: AppState) -> list[SavedProfile]:
    open_runs = {(profile.opened_from, profile.identity) for profile in state.profiles}
    found = {profile.opened_from: profile.found for profile in state.profiles}
    return [
        SavedProfile([str(path) for path in paths], index, identity=run.identity, name=run.name)
        for paths, runs in found.items()
        for index, run in enumerate(runs)
        if (paths, run.identity) not in open_runs
    ]


def locate_moved_profiles(parent: QWidget, workspace: Workspace) -> None:
    """Ask where each missing path is now. One that the user skips leaves its profile out."""
    answers: dict[str, str | None] = {}
    for profile in (*workspace.profiles, *workspace.closed):
        for path in profile.paths:
            if path not in answers:
                # `Path.exists` raises for a name that is too long.
                exists = os.path.exists(path)  # noqa: PTH110
                answers[path] = path if exists else ask_where(parent, Path(path))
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


def restore(state: AppState, loader: Loader, workspace: Workspace, is_reload: bool) -> None:
    """Replace what is open. What cannot be found or read is reported, and the rest still opens."""

    def read() -> tuple[Restored, Profile | None]:
        from ascend_viewer.store.profiles import oldest_first
        from ascend_viewer.store.restoring import find_again

        restored = find_again(workspace, loader.read, is_reload)
        new_runs = [profile for profile in restored.new if profile.ranks and follows_new_runs]
        if not new_runs:
            return restored, None
        newest = oldest_first([*filter(None, [restored.shown]), *new_runs])[-1]
        return restored, None if newest is restored.shown else newest

    def show(found: tuple[Restored, Profile | None]) -> None:
        restored, newest = found
        _apply(state, workspace, restored, replaced)
        if restored.problems:
            loader.refused.emit("\n".join(restored.problems))
        if count := len(restored.new):
            message = ngettext("Found {count:,} new run", "Found {count:,} new runs", count)
            state.message_posted.emit(message.format(count=count))
        if newest:
            _follow(state, newest, restored.shown)

    follows_new_runs = is_reload and state.settings.reload_on_change
    replaced = state.profiles  # one that is dropped on the window meanwhile stays
    loader.load(read, show)


def _follow(state: AppState, newest: Profile, before: Profile | None) -> None:
    """Show a new run. The one shown before becomes the baseline if it is of the same folder."""
    from ascend_viewer.model.scope import Scope

    scope = state.scope
    if scope is None or scope.profile is not before or before.opened_from != newest.opened_from:
        state.change_scope(baseline=None)
        state.show_profile(newest)
        return
    rank = scope.rank.counterpart_in(newest.ranks)
    baseline = Scope(before, scope.rank)
    state.set_scope(
        replace(
            scope,
            profile=newest,
            rank=rank,
            step=None,
            model=None,
            range_ns=None,
            baseline=baseline,
        )
    )


def _apply(
    state: AppState, workspace: Workspace, restored: Restored, replaced: list[Profile]
) -> None:
    from ascend_viewer.tables.filters import Filter
    from ascend_viewer.tables.query import GroupedBy, Query

    if not (opened := list(dict.fromkeys(filter(None, [*restored.profiles, *restored.new])))):
        return
    replaced = [*replaced, *already_open(state, opened)]
    state.queries = {
        name: Query(
            saved.sort,
            saved.descending,
            [Filter(**msgspec.structs.asdict(one)) for one in saved.filters],
            saved.search,
            saved.top,
            grouped_by=GroupedBy(*msgspec.structs.astuple(saved.grouped_by))
            if saved.grouped_by
            else None,
        )
        for name, saved in workspace.queries.items()
    }
    page = page_named(workspace.page)
    state.show_page(page if page in PAGES else "overview")
    state.set_typed_work(workspace.typed_work)
    state.add_profiles(opened)
    for profile, saved in zip(restored.profiles, workspace.profiles, strict=True):
        if profile:
            state.set_markers(
                tuple(Marker(one.name, one.time_ns) for one in saved.markers), profile
            )
    for profile in [profile for profile in state.profiles if profile in replaced]:
        state.remove_profile(profile)
    if scope := restored.scope:
        cluster = state.settings.cluster or None
        state.set_scope(replace(scope, baseline=restored.baseline, cluster=cluster))
    else:
        state.show_profile(restored.shown or opened[0])
        state.change_scope(baseline=restored.baseline)
    state.page_states = dict(workspace.pages)
    state.queries_restored.emit()


def _saved_scope(state: AppState, scope: Scope | None) -> SavedScope | None:
    if scope is None:
        return None
    from ascend_viewer.store.restoring import saved_rank

    return SavedScope(
        state.profiles.index(scope.profile),
        scope.profile.ranks.index(scope.rank),
        scope.step if isinstance(scope.step, int) else None,
        scope.model,
        scope.range_ns and (int(scope.range_ns[0]), int(scope.range_ns[1])),
        scope.chip,
        dict(scope.chip_overrides),
        saved_rank(scope.profile, scope.rank),
        step_span=scope.step if isinstance(scope.step, tuple) else None,
        step_kind=scope.step if isinstance(scope.step, str) else None,
        **scope.parts,
    )
