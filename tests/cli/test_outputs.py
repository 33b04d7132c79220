"""No command replaces an input, or leaves another profile's files beside its own."""

import os
import shutil
import signal
import sys

import pytest

from ascend_viewer.reports import folder as report_folder
from ascend_viewer.reports import vendor
from tests.support.commands import KERNELS, run, write_kernels
from tests.support.exports import write, write_rank
from tests.support.raw_capture import RawCapture

REFUSAL = "is part of the profile"
ONE_KERNEL = "".join(KERNELS.splitlines(keepends=True)[:2])


def contents(folder):
    """Every file and folder below, hidden ones included."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


@pytest.fixture
def kernels(tmp_path):
    return write_kernels(tmp_path / "profile") / "kernel_details.csv"


@pytest.fixture
def capture(tmp_path):
    capture = RawCapture()
    capture.operator(1000, "Add_1", task=1)
    return capture.write(tmp_path / "PROF_1")


@pytest.mark.parametrize(
    "command",
    [
        "table FILE operator-types",
        "table FOLDER operators",
        "sql FILE SELECT(1)",
        "compare FILE OTHER",
        "compare OTHER FOLDER",
        "screenshot FILE --page overview",
    ],
)
def test_an_input_is_not_replaced(capfd, tmp_path, kernels, command):
    paths = {"FILE": kernels, "FOLDER": kernels.parent, "OTHER": write_kernels(tmp_path / "other")}
    outcome = run(capfd, *(paths.get(word, word) for word in command.split()), "-o", kernels)
    assert (outcome.status, kernels.read_text("utf-8")) == (1, KERNELS)
    assert REFUSAL in outcome.err


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
@pytest.mark.parametrize("name", ["soft.csv", "hard.csv", "linked/FILE", "profile/../profile/FILE"])
def test_nor_under_another_name(capfd, tmp_path, kernels, name):
    (tmp_path / "soft.csv").symlink_to(kernels)
    (tmp_path / "hard.csv").hardlink_to(kernels)
    (tmp_path / "linked").symlink_to(kernels.parent)
    other_name = tmp_path / name.replace("FILE", kernels.name)
    assert REFUSAL in run(capfd, "table", kernels, "operators", "-o", other_name).err
    assert REFUSAL in run(capfd, "table", other_name, "operators", "-o", kernels).err
    assert kernels.read_text("utf-8") == KERNELS


def test_nor_an_archive_or_a_graph_dump(capfd, tmp_path, kernels, demo):
    archive = shutil.make_archive(tmp_path / "profile", "zip", kernels.parent)
    dump = shutil.copy(next((demo / "graphs").rglob("*.json")), tmp_path)
    before = contents(tmp_path)
    assert REFUSAL in run(capfd, "table", archive, "operators", "--format=csv", "-o", archive).err
    assert REFUSAL in run(capfd, "graph", dump, "-o", dump).err
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "name",
    [
        "a_ascend_pt/profiler_info_0.json",
        "a_ascend_pt/ASCEND_PROFILER_OUTPUT/l2_cache.csv",
        "b_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv",
    ],
)
def test_nor_a_file_of_the_profiler_that_the_table_does_not_need(capfd, tmp_path, name):
    write_rank(tmp_path / "a_ascend_pt", rank=0)
    write_rank(tmp_path / "b_ascend_pt", rank=0, later_s=7200)
    write(tmp_path / "a_ascend_pt/ASCEND_PROFILER_OUTPUT/l2_cache.csv", "Stream Id,Hit Rate\n2,1\n")
    before = contents(tmp_path)
    assert REFUSAL in run(capfd, "table", tmp_path, "operators", "-o", tmp_path / name).err
    assert contents(tmp_path) == before


def test_a_report_that_would_replace_its_input_writes_nothing(capfd, tmp_path):
    file = write(tmp_path / "operators.csv", KERNELS)
    outcome = run(capfd, "report", file, "-o", tmp_path)
    assert (outcome.status, contents(tmp_path)) == (1, {"operators.csv": KERNELS.encode()})
    assert f"{file} {REFUSAL}" in outcome.err


def test_an_exported_trace_does_not_replace_its_input(capfd, tmp_path, kernels):
    assert run(capfd, "export", kernels, "--trace", "-o", tmp_path / "out").status == 0
    before = contents(tmp_path)
    outcome = run(capfd, "export", tmp_path / "out/trace.json", "--trace", "-o", tmp_path / "out")
    assert (outcome.status, contents(tmp_path)) == (1, before)


def test_a_report_replaces_all_of_an_earlier_one_even_in_a_copied_folder(capfd, tmp_path, kernels):
    small = write_kernels(tmp_path / "small", ONE_KERNEL)
    run(capfd, "report", kernels, "-o", tmp_path / "first")
    out = shutil.copytree(tmp_path / "first", tmp_path / "out", copy_function=shutil.copy)
    assert "communication.csv" in contents(out)
    assert "also holds" not in run(capfd, "report", small, "-o", out).err
    run(capfd, "report", small, "-o", tmp_path / "clean")
    assert "communication.csv" not in contents(out)
    assert contents(out) == contents(tmp_path / "clean")


def test_a_report_keeps_the_users_files_and_names_those_that_could_mislead(
    capfd, tmp_path, kernels
):
    run(capfd, "report", kernels, "-o", out := tmp_path / "out")
    own = {"communication.csv": b"edited", "memory.csv": b"mine", "notes.csv": b"mine"}
    for name, content in own.items():
        write(out / name, content)
    errors = run(capfd, "report", write_kernels(tmp_path / "small", ONE_KERNEL), "-o", out).err
    assert own.items() <= contents(out).items()
    assert "communication-types.csv" not in contents(out)
    assert "holds 2 files" in errors and "such as communication.csv" in errors


def test_a_page_cannot_have_a_file_outside_its_folder_removed(capfd, tmp_path, kernels):
    run(capfd, "report", kernels, "-o", out := tmp_path / "out")
    outside = shutil.copy(out / "communication.csv", tmp_path)
    page = out / "report.html"
    page.write_bytes(page.read_bytes().replace(b'"communication.csv"', b'"../communication.csv"'))
    assert run(capfd, "report", kernels, "-o", out).status == 0
    assert os.path.exists(outside)  # noqa: PTH110


def test_an_export_replaces_all_of_another_profiles(capfd, tmp_path, demo, capture):
    run(capfd, "export", demo, "--trace", "--step", 1, "-o", out := tmp_path / "out")
    assert {"trace.json"} < contents(out).keys()
    write(out / "notes.csv", "mine")
    assert "also holds" not in run(capfd, "export", capture, "-o", out).err
    run(capfd, "export", capture, "-o", tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean") | {"notes.csv": b"mine"}


def test_an_export_keeps_the_vendors_and_edited_tables_and_names_them(
    capfd, tmp_path, demo, capture
):
    run(capfd, "export", demo, "--rank", 0, "-o", out := tmp_path / "out")
    (edited,) = out.glob("op_summary_*")
    own = {edited.name: b"edited", "task_time_20240101000000.csv": b"the vendor's"}
    for name, content in own.items():
        write(out / name, content)
    assert "holds 2 files" in run(capfd, "export", capture, "-o", out).err
    assert own.items() <= contents(out).items()


def test_a_report_and_an_export_share_a_folder_quietly_for_one_profile(capfd, tmp_path, capture):
    out, other = tmp_path / "out", write_kernels(tmp_path / "other")
    for command in ("report", "export", "report"):
        assert "also holds" not in run(capfd, command, capture, "-o", out).err
    assert "also holds" in run(capfd, "report", other, "-o", out).err
    assert "also holds" in run(capfd, "export", capture, "-o", out).err


@pytest.fixture
def interruptible():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("command", "module", "writer"),
    [("report", report_folder, "save_view"), ("export", vendor, "write_sheet")],
)
def test_an_interrupted_command_leaves_everything_as_it_was(
    capfd, tmp_path, monkeypatch, capture, stop, command, module, writer
):
    run(capfd, command, capture, "-o", tmp_path / "out")
    before, write_one = contents(tmp_path), getattr(module, writer)
    monkeypatch.setattr(module, writer, lambda *what: (write_one(*what), signal.raise_signal(stop)))
    for folder in ("out", "new/out"):
        assert run(capfd, command, capture, "-o", tmp_path / folder).status == 128 + stop
    assert contents(tmp_path) == before


def test_the_draft_of_a_killed_command_goes_with_a_later_one(capfd, tmp_path, capture):
    dead, live = (tmp_path / f"out/.ascend-viewer-draft-{name}" for name in ("dead", "live"))
    for draft in (dead, live):
        draft.mkdir(parents=True)
    os.utime(dead, (0, 0))
    run(capfd, "export", capture, "-o", tmp_path / "out")
    assert (dead.exists(), live.exists()) == (False, True)


@pytest.mark.parametrize("command", [["table", "operator-types"], ["table", "steps"], ["report"]])
def test_an_earlier_output_inside_the_profile_is_replaced(capfd, kernels, command):
    output = kernels.with_name("output.csv")
    for _again in range(2):
        assert run(capfd, command[0], kernels.parent, *command[1:], "-o", output).status == 0


def test_a_capture_can_be_exported_into_its_own_folder_twice(capfd, capture):
    first = run(capfd, "export", capture, "--trace", "-o", capture)
    again = run(capfd, "export", capture, "--trace", "-o", capture)
    assert (again.status, again.out) == (0, first.out)
