import json
import shutil
from pathlib import Path

import pytest

from ascend_viewer.store.settings import Settings, load_settings, save_settings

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
