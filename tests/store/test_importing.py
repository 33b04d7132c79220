"""Commands give the right figures whatever state the cache, the disk or the input is in."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from ascend_viewer.store import cache, importing
from tests.support.commands import KERNELS, run, write_kernels

TOTALS = ["240.000", "50.000", "10.000"]
COMMAND = (sys.executable, "-m", "ascend_viewer")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")


@pytest.fixture(params=["folder", "archive"])
def profile(request, tmp_path, empty_cache):
    folder = write_kernels(tmp_path / "profile")
    if request.param == "folder":
        return folder
    archive = shutil.make_archive(folder, "zip", folder)
    shutil.rmtree(folder)
    return archive


def totals(capfd, path):
    return run(capfd, "table", path, "operator-types").column("totalTime")


def on_full_disk(*arguments):
    """No file may grow past 200 bytes."""
    import resource

    return subprocess.run(
        [*COMMAND, *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )


def garbled(content):
    """As long as before and with both ends whole, but with other numbers in it."""
    duration_ns = (100_500).to_bytes(8, "little")
    return content.replace(duration_ns, bytes(8)).replace(b"100.5", b"900.5")


DAMAGE = {
    "cut": lambda content: content[: len(content) // 2],
    "emptied": lambda content: b"",
    "noise": lambda content: random.Random(0).randbytes(len(content)),
    "garbled": garbled,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["*.arrow", "*.json", "*.csv", "seal"])
def test_a_corrupt_cache_is_rebuilt(capfd, profile, empty_cache, pattern, damage):
    assert totals(capfd, profile) == TOTALS
    for file in empty_cache.rglob(pattern):
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert totals(capfd, profile) == TOTALS


def test_an_entry_that_became_a_file_is_replaced(capfd, profile, empty_cache):
    totals(capfd, profile)
    for entry in list(empty_cache.glob("*/*")):
        shutil.rmtree(entry)
        entry.touch()
    assert totals(capfd, profile) == TOTALS


def test_a_read_only_cache_serves_what_it_has(capfd, profile, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError(13, "Permission denied")

    totals(capfd, profile)
    for name in ("mkdir", "utime", "rename"):
        monkeypatch.setattr(os, name, refuse)
    outcome = run(capfd, "table", profile, "operator-types")
    assert (outcome.column("totalTime"), outcome.err) == (TOTALS, "")


def test_a_cache_that_cannot_be_made_costs_a_notice(capfd, tmp_path, empty_cache):
    empty_cache.touch()
    outcome = run(capfd, "table", write_kernels(tmp_path / "profile"), "operator-types")
    assert outcome.column("totalTime") == TOTALS
    assert "cannot be written" in outcome.err


def test_a_cache_inside_the_dropped_folder_is_not_searched(capfd, profile, tmp_path):
    totals(capfd, profile)
    outcome = run(capfd, "table", tmp_path, "operator-types")
    assert (outcome.column("totalTime"), outcome.err) == (TOTALS, "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(capfd, tmp_path, monkeypatch):
    folder = write_kernels(tmp_path / os.fsdecode("性能".encode("gbk") + b"\xff"))
    monkeypatch.setenv("ASCEND_VIEWER_CACHE", f"{folder}-cache")
    assert totals(capfd, folder) == TOTALS
    monkeypatch.delattr(importing, "read_source")
    assert totals(capfd, folder) == TOTALS


@posix_only
def test_a_full_disk_costs_a_folder_only_its_cache(tmp_path, empty_cache):
    done = on_full_disk("table", write_kernels(tmp_path / "profile"), "operator-types")
    assert done.returncode == 0
    assert "MatMul,AI_CORE,3,240.000" in done.stdout
    assert "cannot be written" in done.stderr
    assert cache.size_bytes() == 0


@posix_only
def test_a_full_disk_is_named_when_an_archive_does_not_fit(capfd, tmp_path, empty_cache):
    folder = write_kernels(tmp_path / "profile")
    archive = shutil.make_archive(folder, "gztar", folder)
    done = on_full_disk("info", archive)
    assert done.returncode == 1
    assert "could not be unpacked into" in done.stderr
    assert totals(capfd, archive) == TOTALS


@posix_only
def test_a_full_disk_leaves_the_old_output(tmp_path, empty_cache):
    output = write_kernels(tmp_path / "out", "old") / "kernel_details.csv"
    done = on_full_disk("table", write_kernels(tmp_path / "profile"), "operators", "-o", output)
    assert done.returncode == 1
    assert f"{output} could not be written" in done.stderr
    assert [file.read_text() for file in output.parent.iterdir()] == ["old"]


def test_two_imports_at_once_leave_one_whole_entry(capfd, profile, empty_cache, monkeypatch):
    write_frames = cache._write_frames

    def overtaken(frames, progress):
        monkeypatch.setattr(cache, "_write_frames", write_frames)
        assert totals(capfd, profile) == TOTALS
        write_frames(frames, progress)

    monkeypatch.setattr(cache, "_write_frames", overtaken)
    assert totals(capfd, profile) == TOTALS
    assert len(list(empty_cache.glob("imports/*"))) == 1


def test_a_growing_file_shows_its_whole_rows_each_time(capfd, tmp_path, empty_cache):
    folder = write_kernels(tmp_path / "profile", KERNELS[: KERNELS.index("99.5") + 2])
    assert totals(capfd, folder) == ["100.500", "10.000"]
    assert totals(capfd, write_kernels(folder)) == TOTALS
