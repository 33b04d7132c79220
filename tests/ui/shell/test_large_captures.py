import threading

import pytest

from ascend_viewer.demo import write_demo
from ascend_viewer.store import partial, profiles
from tests.support.window import drop, settle


@pytest.fixture
def held_import(tmp_path, empty_cache, monkeypatch):
    """A capture that counts as large, and an event that lets its import begin."""
    write_demo(tmp_path / "capture", 50_000)
    monkeypatch.setattr(partial, "LARGE_BYTES", 2**20)
    monkeypatch.setattr(partial, "PREVIEW_BYTES", 12 * 2**20)
    may_go_on, read = threading.Event(), profiles.readable_first
    monkeypatch.setattr(profiles, "readable_first", lambda found: may_go_on.wait() and read(found))
    yield tmp_path / "capture", may_go_on
    may_go_on.set()


def test_the_first_steps_show_until_the_whole_capture_does(window, qtbot, held_import):
    capture, may_go_on = held_import
    drop(window, capture, wait=False)
    qtbot.waitUntil(lambda: window.pages.current is not None, timeout=60_000)
    overview = window.pages.current
    qtbot.waitUntil(lambda: "only the first steps" in overview.notice.text(), timeout=60_000)
    window.state.show_page("operators")
    may_go_on.set()
    settle(window)
    (profile,) = window.state.profiles
    assert (len(profile.ranks[0].operators), profile.notices) == (50_000, [])
    assert window.state.page == "operators"


def test_cancel_keeps_the_first_steps(window, qtbot, held_import):
    capture, may_go_on = held_import
    drop(window, capture, wait=False)
    qtbot.waitUntil(lambda: window.state.scope is not None, timeout=60_000)
    window.state.cancel_requested.emit()
    may_go_on.set()
    settle(window)
    assert [notice.code for notice in window.state.profile.notices] == ["preview"]


def test_ranks_out_of_view_are_released(window, demo):
    drop(window, demo)
    ranks = window.state.profile.ranks
    first = ranks[0].operators
    for rank in (*ranks[1:], ranks[0]):
        window.state.show_rank(rank)
        settle(window)
    assert ranks[0].operators is not first
