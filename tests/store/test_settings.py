import json
import shutil
from pathlib import Path

import pytest

from ascend_viewer.store.settings import ColumnLayout, Settings, load_settings, save_settings

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "settings-v1.json"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CONFIG", str(tmp_path))
    return tmp_path / "settings.json"


def test_version_1_opens_whole(file):
    shutil.copy(VERSION_1, file)
    save_settings(load_settings())
    assert json.loads(VERSION_1.read_bytes()).items() <= json.loads(file.read_bytes()).items()


def test_a_damaged_file_gives_the_defaults_and_is_kept(file):
    file.write_text("{")
    assert load_settings() == Settings()
    assert file.with_suffix(".damaged.json").read_text() == "{"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_ignored(file, encoding):
    file.write_text('{"theme": "dark", "recent": ["/数据"]}', encoding)
    assert load_settings() == Settings(theme="dark", recent=["/数据"])


def test_an_unusable_value_costs_only_itself(file):
    splitters = {"window": [99999999999, 1, 1], "graph": [3, 4]}
    tables = {"steps": {"widths": {"step": -(2**70), "total": 80}}}
    file.write_text(
        json.dumps({"theme": "dark", "recent": 7, "splitters": splitters, "tables": tables})
    )
    assert load_settings() == Settings(
        theme="dark", splitters={"graph": [3, 4]}, tables={"steps": ColumnLayout({"total": 80})}
    )


def test_two_windows_keep_each_others_changes(file):
    file.write_text(json.dumps({"recent": ["old", "older"], "of_a_later_release": 1}))
    first, second = load_settings(), load_settings()
    first.theme, first.tables["steps"] = "dark", ColumnLayout({"step": 50})
    first.add_recent(Path("one"))
    second.language, second.tables["steps"] = "zh_CN", ColumnLayout({"total": 80})
    second.add_recent(Path("older"))
    for settings in (first, second, first):
        save_settings(settings)
    assert load_settings() == Settings(
        theme="dark",
        language="zh_CN",
        recent=["older", "one", "old"],
        tables={"steps": ColumnLayout({"step": 50, "total": 80})},
    )
    assert json.loads(file.read_bytes())["of_a_later_release"] == 1


def test_the_lock_of_a_killed_window_is_taken_over(file, monkeypatch):
    monkeypatch.setattr("ascend_viewer.store.settings._LOCK_TIMEOUT_S", 0.02)
    file.with_suffix(".lock").mkdir()
    save_settings(Settings(theme="dark"))
    assert (load_settings().theme, list(file.parent.iterdir())) == ("dark", [file])
