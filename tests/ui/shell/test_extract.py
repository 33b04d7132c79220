import pytest

from ascend_viewer.ui.shell import exports
from tests.support.window import drop, page, settle


@pytest.mark.parametrize(("action", "ranks"), [("export_extract", 4), ("export_rank_extract", 1)])
def test_the_window_writes_its_scope_and_opens_it(
    window, demo, tmp_path, monkeypatch, action, ranks
):
    file = tmp_path / "piece.ascend-extract"
    monkeypatch.setattr(exports, "ask_for_file", lambda *_: file)
    drop(window, demo)
    window.state.change_scope(step=3)
    settle(window)
    getattr(window.commands, action).trigger()
    settle(window)
    drop(window, file)
    page(window, "timeline")
    scope = window.state.scope
    assert (scope.profile.name, len(scope.profile.ranks)) == (file.name, ranks)
    assert set(scope.rank.operators["step"]) == {3}
