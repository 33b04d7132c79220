import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.files import entries, versions, windows
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Facts, Reading, Source
from ascend_viewer.store import cache, importing
from ascend_viewer.store.graphs import dump_loader
from tests.support.commands import KERNELS, run, write_kernels
from tests.support.exports import only_profile, only_rank

FRAME = Frame(name=Text.of(["a", None]), flag=np.array([True, False]), x=np.array([1.5, np.nan]))
READING = Reading(
    {"operators": FRAME, "tasks": FRAME.take(slice(0, 0)), "calls": Frame()},
    Facts(device=3, groups={"1": [0, 1]}),
    [Notice.of("steps-inferred", count=np.int64(2), extra=np.int64(1))],
)


def test_a_reading_comes_back_whole(empty_cache):
    cache.remember("key", [READING])
    (reading,) = cache.recall("key")
    assert [reading.tables["operators"].row(row) for row in (0, 1)] == [
        {"name": "a", "flag": True, "x": 1.5},
        {"name": None, "flag": False, "x": None},
    ]
    assert len(reading.tables["tasks"]) == len(reading.tables["calls"]) == 0
    assert (reading.facts, reading.notices) == (READING.facts, READING.notices)


def test_clearing_the_cache_leaves_an_open_table_and_a_usable_key(empty_cache):
    cache.remember("key", [READING])
    (reading,) = cache.recall("key")
    cache.clear()
    assert reading.tables["operators"]["name"].tolist() == ["a", None]
    cache.remember("key", [READING])
    assert len(cache.recall("key")[0].tables["operators"]) == 2


def test_a_refused_rename_is_tried_again(monkeypatch):
    monkeypatch.setattr(windows, "sys", SimpleNamespace(platform="win32"))
    rename = mock.Mock(side_effect=[PermissionError, PermissionError, None])
    windows.rename_with_retries(rename, Path("target"))
    assert rename.call_count == 3


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows limits the length of paths")
def test_an_archive_is_unpacked_where_paths_may_be_long(tmp_path, empty_cache):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(f"{'a' * 120}/{'b' * 120}/kernel_details.csv", KERNELS)
    (source,) = only_rank(tmp_path / "a.zip").sources
    assert str(source.path).startswith("\\\\?\\")
    assert longest_us(tmp_path / "a.zip") == 100.5


def test_a_damaged_entry_is_a_miss_and_is_replaced(empty_cache):
    cache.remember("key", [READING])
    file = next(empty_cache.rglob("0-0.arrow"))
    file.write_bytes(file.read_bytes()[:100])
    assert cache.recall("key") is None
    cache.remember("key", [READING])
    assert len(cache.recall("key")[0].tables["operators"]) == 2


SLOWER = KERNELS.replace(",100.5,", ",200.5,").replace("1,mm", "1,nn")


def longest_us(path):
    return only_rank(path).operators["duration_ns"].max() / 1000


def rewrite(file, content, how="in place"):
    """Other content, with the same size and modification time."""
    status = file.stat()
    new = file if how == "in place" else file.with_name(".new")
    new.write_bytes(content)
    os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))
    new.replace(file)
    assert file.stat().st_size == status.st_size


@pytest.mark.parametrize("changed", ["st_size", "st_mtime_ns", "st_ctime_ns", "st_ino"])
def test_each_part_of_a_files_status_changes_the_key(tmp_path, monkeypatch, changed):
    (file := tmp_path / "a.csv").touch()
    source = Source("csv", file, (file,), {})
    status = SimpleNamespace(st_size=1, st_mtime_ns=1, st_ctime_ns=1, st_ino=1)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", lambda *_, **__: status)
        before, again = cache.key_of([source]), cache.key_of([source])
        setattr(status, changed, 2)
        after = cache.key_of([source])
    assert before == again != after


@pytest.mark.parametrize("how", ["in place", "by rename"])
@pytest.mark.parametrize("system", ["posix", "windows"])
def test_a_replaced_file_of_equal_size_and_date_is_read_again(tmp_path, monkeypatch, how, system):
    if system == "windows":
        monkeypatch.setattr(versions, "_HAS_CHANGE_TIME", False)
        monkeypatch.setattr(versions, "version_in", lambda s: f"{s.st_size} {s.st_mtime_ns}")
    assert longest_us(write_kernels(tmp_path)) == 100.5
    rewrite(tmp_path / "kernel_details.csv", SLOWER.encode(), how)
    assert longest_us(tmp_path) == 200.5


@pytest.fixture
def point_at(tmp_path):
    """Points `tmp_path / "latest"` at one of two profiles whose files have one size and date."""
    if sys.platform == "win32":
        pytest.skip("making a symbolic link needs a privilege on Windows")
    for name, text in (("a", KERNELS), ("b", SLOWER)):
        os.utime(write_kernels(tmp_path / name, text) / "kernel_details.csv", (1, 1))

    def point(name):
        (tmp_path / "latest").unlink(missing_ok=True)
        (tmp_path / "latest").symlink_to(name)
        return tmp_path / "latest"

    return point


def test_a_repointed_link_is_read_again(point_at):
    assert [longest_us(point_at(name)) for name in "aba"] == [100.5, 200.5, 100.5]


def test_a_file_replaced_during_its_import_is_not_cached(point_at, monkeypatch):
    read_source = importing.read_source

    def replace_and_read(*arguments):
        point_at("b")
        return read_source(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(importing, "read_source", replace_and_read)
        assert longest_us(point_at("a")) == 200.5
    assert longest_us(point_at("a")) == 100.5


def test_a_file_replaced_after_discovery_is_not_cached_with_the_old_facts(tmp_path):
    (old,) = only_rank(write_kernels(tmp_path)).sources
    write_kernels(tmp_path, KERNELS.replace(",17000", ",17100"))
    (new,) = only_rank(tmp_path).sources
    assert cache.key_of([old]) != cache.key_of([new])


def test_a_replaced_archive_is_unpacked_again(tmp_path):
    for name, text in (("a.zip", KERNELS), ("b.zip", SLOWER)):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("kernel_details.csv", text)
    assert longest_us(tmp_path / "a.zip") == 100.5
    rewrite(tmp_path / "a.zip", (tmp_path / "b.zip").read_bytes(), "by rename")
    assert longest_us(tmp_path / "a.zip") == 200.5


def test_a_replaced_graph_dump_is_read_again(demo, tmp_path):
    original = only_profile(demo).graph_files[0]
    (file := tmp_path / original.name).write_bytes(original.read_bytes())
    load_dump = dump_loader(only_profile(file))
    before = load_dump(file)
    assert load_dump(file) is before
    rewrite(file, original.read_bytes(), "by rename")
    assert load_dump(file) is not before


def test_the_program_version_covers_the_code_that_fills_the_cache():
    script = (
        "import sys, ascend_viewer.demo.cached, ascend_viewer.store.timeline\n"
        "import ascend_viewer.store.profiles\n"
        "print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('ascend_viewer')),"
        " sep='\\n')"
    )
    used = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert set(map(Path, used)) <= set(map(Path, cache._source_files()))


def test_an_open_does_not_list_the_entries(empty_cache, tmp_path, monkeypatch, capfd):
    assert run(capfd, "table", write_kernels(tmp_path / "a"), "operators").status == 0
    monkeypatch.setattr(cache, "_entries", lambda: pytest.fail("listed the cache"))
    assert run(capfd, "table", write_kernels(tmp_path / "b"), "operators").status == 0


def test_entries_added_since_the_last_count_pass_the_cap(empty_cache):
    cache.remember("0", [READING])
    cap_bytes = int(3.5 * cache.size_bytes())
    for age in range(1, 6):
        os.utime(empty_cache / "imports" / str(age - 1), (age, age))
        cache.remember(str(age), [READING])
        cache.trim(cap_bytes)
        assert cache.size_bytes() <= cap_bytes
    assert sorted(entry.name for entry in (empty_cache / "imports").iterdir()) == ["3", "4", "5"]


def test_what_was_in_use_or_unfinished_is_trimmed_later(empty_cache, monkeypatch):
    cache.remember("key", [READING])
    (empty_cache / "imports" / f"{entries.UNFINISHED}1").mkdir()
    cache.trim(1)
    assert len(list((empty_cache / "imports").iterdir())) == 2
    later_s = time.time() + 3700
    monkeypatch.setattr(time, "time", lambda: later_s)
    cache.trim(1)
    assert not list((empty_cache / "imports").iterdir())


def test_trimming_drops_the_longest_unused(empty_cache):
    for age, key in enumerate(("old", "newer")):
        cache.remember(key, [READING])
        os.utime(empty_cache / "imports" / key, (age, age))
    cache.trim(cache.size_bytes() - 1)
    assert cache.recall("old") is None
    assert cache.recall("newer") is not None
