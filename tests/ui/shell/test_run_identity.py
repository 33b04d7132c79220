"""After a reload or in a workspace, a run and a rank are the same ones, wherever they now sort."""

import json
import shutil

import pytest

from ascend_viewer.store.workspace import save_workspace
from ascend_viewer.ui.shell.workspaces import workspace_of
from ascend_viewer.ui.state import Marker
from tests.support.corpus import corpus
from tests.support.exports import write_rank
from tests.support.window import cells, drop, page, settle


def add_run(tmp_path, name):
    """Runs are hours apart, in the order of their letters."""
    return write_rank(tmp_path / "runs" / name, later_s=7200 * ord(name[0]))


def names(window):
    return [profile.name for profile in window.state.profiles]


def reload(window):
    window.commands.reload.trigger()
    settle(window)


@pytest.fixture(params=["reload", "workspace"])
def reopen(request, window, tmp_path):
    """Calls a function that changes the files, between saving and restoring."""

    def around(change):
        save_workspace(workspace_of(window.state), file := tmp_path / "saved.ascend-workspace")
        change()
        if request.param == "reload":
            return reload(window)
        for profile in window.state.profiles:
            window.state.remove_profile(profile)
        return drop(window, file)

    return around


def test_a_run_that_sorts_first_appears_and_the_shown_one_stays(window, tmp_path, reopen):
    for name in "bc":
        add_run(tmp_path, name)
    drop(window, tmp_path / "runs")
    state, marker = window.state, Marker("here", 5)
    state.change_scope(baseline=state.scope)
    state.show_profile(state.profiles[1])
    state.set_markers((marker,))
    reopen(lambda: None)
    assert (state.profile.name, state.scope.baseline.profile.name) == ("c", "b")
    reopen(lambda: add_run(tmp_path, "a"))
    assert names(window) == ["b", "c", "a"]
    assert (state.profile.name, state.scope.baseline.profile.name) == ("c", "b")
    assert [state.markers_of(profile) for profile in state.profiles] == [(), (marker,), ()]
    assert window.status.message.text() == "Found 1 new run"
    assert window.banner.isHidden()


def test_a_newer_run_is_followed_only_while_watching(window, tmp_path):
    drop(window, add_run(tmp_path, "b").parent)
    add_run(tmp_path, "c")
    reload(window)
    window.state.settings.reload_on_change = True
    add_run(tmp_path, "a")
    reload(window)
    assert (window.state.profile.name, window.state.scope.baseline) == ("b", None)


def test_of_several_new_runs_the_newest_is_shown_on_the_same_page_and_filter(window, tmp_path):
    drop(window, add_run(tmp_path, "b").parent)
    window.state.settings.reload_on_change = True
    table = page(window, "operators").table
    table.set_filter("opType", "add")
    add_run(tmp_path, "z").rename(tmp_path / "runs/a")
    add_run(tmp_path, "c")
    reload(window)
    scope = window.state.scope
    assert (scope.profile.name, scope.baseline.profile.name) == ("a", "b")
    assert [profile.name for profile in window.profile_chooser.profiles] == ["b", "c", "a"]
    assert cells(table, "opType") == ["Add"]


def test_a_renamed_run_is_followed_even_if_another_takes_its_name(window, tmp_path, reopen):
    run = add_run(tmp_path, "b")
    add_run(tmp_path, "c")
    drop(window, run.parent)
    reopen(lambda: (run.rename(run.with_name("old")), add_run(tmp_path, "x").rename(run)))
    assert (names(window), window.state.profile.name) == (["old", "c", "b"], "old")


def test_a_run_that_is_gone_is_named_and_no_other_stands_in(window, tmp_path, reopen):
    run = add_run(tmp_path, "b")
    add_run(tmp_path, "c")
    drop(window, run.parent)
    window.state.set_markers((Marker("here", 5),))
    reopen(lambda: (shutil.rmtree(run), add_run(tmp_path, "a")))
    assert window.banner.text.text() == f"The run b is no longer in {run.parent}."
    assert names(window) == ["c", "a"]
    assert not any(map(window.state.markers_of, window.state.profiles))


def test_a_lone_run_that_is_gone_is_named_by_its_own_folder(window, tmp_path):
    drop(window, (run := add_run(tmp_path, "b")).parent)
    shutil.rmtree(run)
    add_run(tmp_path, "a")
    reload(window)
    assert window.banner.text.text() == f"The run b is no longer in {run.parent}."


def test_a_closed_run_stays_closed(window, tmp_path, reopen):
    for name in "bc":
        add_run(tmp_path, name)
    drop(window, tmp_path / "runs")
    window.commands.close_profile.trigger()
    reopen(lambda: add_run(tmp_path, "a"))
    assert names(window) == ["c", "a"]


def test_the_rank_stays_when_a_lower_one_arrives_and_is_missed_when_gone(window, tmp_path, reopen):
    def add_rank(rank):
        return write_rank(tmp_path / "job" / f"{rank}_ascend_pt", rank, device=rank)

    _first, second = add_rank(1), add_rank(2)
    drop(window, tmp_path / "job")
    window.state.show_rank(window.state.profile.ranks[1])
    reopen(lambda: add_rank(0))
    assert (window.state.profile.rank_numbers, window.state.scope.rank.rank_id) == ([0, 1, 2], 2)
    reopen(lambda: shutil.rmtree(second))
    assert "rank that was chosen is no longer" in window.banner.text.text()


def test_a_workspace_says_that_its_run_was_captured_again(window, tmp_path):
    drop(window, run := add_run(tmp_path, "b"))
    save_workspace(workspace_of(window.state), file := tmp_path / "saved.ascend-workspace")
    write_rank(run, later_s=60)
    drop(window, file)
    assert names(window) == ["b"]
    assert "have changed since the workspace was saved" in window.banner.text.text()


def test_a_position_without_a_run_is_reported(window, tmp_path):
    add_run(tmp_path, "b")
    file = tmp_path / "released.ascend-workspace"
    file.write_text(json.dumps({"version": 1, "profiles": [{"paths": ["runs"], "run": 2}]}))
    drop(window, file)
    assert window.banner.text.text() == f"The run 2 is no longer in {tmp_path / 'runs'}."


def test_watching_finds_each_new_capture(window, tmp_path):
    first, second = sorted(corpus("exported/310b-scatter-pair").glob("PROF_*"))
    sorts_first = next(corpus("raw/310b-scattersub-no-output-l1").glob("PROF_*"))
    shutil.copytree(first, tmp_path / first.name)
    drop(window, tmp_path)
    window.commands.watch.setChecked(True)
    settle(window)
    for capture in (second, sorts_first):
        shutil.copytree(capture, tmp_path / capture.name)
        for _poll in range(2):
            window.watcher.poll()
            settle(window)
        assert window.state.profile.name == second.name  # the one that sorts first is older
    assert window.state.scope.baseline.profile.name == first.name
    assert names(window) == [first.name, second.name, sorts_first.name]
    window.state.show_profile(window.state.profiles[0])
    assert cells(page(window, "operators").table, "totalTime") == ["26.980"]
    window.state.show_profile(window.state.profiles[1])
    assert cells(page(window, "operators").table, "totalTime") == ["11.375"]
