"""Commands, runs and rows as users name them."""

import os

import pytest

from tests.support.commands import KERNELS, run, write_kernels
from tests.support.corpus import corpus
from tests.support.raw_capture import RawCapture


@pytest.mark.parametrize(
    ("option", "names"),
    [
        ("type=add", "add =归一化"),
        ("type==Add", "add"),
        ("type==add", ""),
        ("type!=Add", "mm mm mm =归一化"),
        ("type~^add$", "add"),
        ("type~^ADD", ""),
        (r"inputShape~^\D?2,", "mm"),
        ("type!~mul|norm", "add"),
        ("name===归一化", "=归一化"),
        ("name=~", ""),
        ("duration==40", "mm"),
        ("duration!=40", "mm add mm =归一化"),
        ("duration>=99.5", "mm mm"),
        ("duration=10~40", "add mm"),
        ("stream==", "mm add mm mm =归一化"),
        ("stream!=", ""),
    ],
)
def test_filters(capfd, tmp_path, option, names):
    outcome = run(capfd, "table", write_kernels(tmp_path), "operators", "--filter", option)
    assert [name.lstrip("'") for name in outcome.column("name")] == names.split()
    assert ("No row passes" in outcome.err) == (not names)


@pytest.mark.parametrize(
    ("option", "cause"),
    [("type~(", "missing )"), ("duration~5", "holds no text"), ("type", "KEY==TEXT")],
)
def test_a_filter_that_cannot_work_says_why(capfd, tmp_path, option, cause):
    outcome = run(capfd, "table", write_kernels(tmp_path), "operators", "--filter", option)
    assert outcome.status == 2
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("word", "advice"),
    [("tabel", "mean table?"), ("INFO", "mean info?"), ("slq", "mean sql?"), ("ls", "are: info,")],
)
def test_a_mistyped_command_exits_with_2(capfd, tmp_path, monkeypatch, word, advice):
    monkeypatch.chdir(tmp_path)
    outcome = run(capfd, word, write_kernels(tmp_path / "run"))
    assert outcome.status == 2
    assert advice in outcome.err


def test_a_folder_may_be_named_like_a_command(capfd, tmp_path, monkeypatch):
    monkeypatch.setattr("ascend_viewer.cli.window.has_display", lambda: False)
    monkeypatch.chdir(write_kernels(tmp_path / "tables").parent)
    assert "6 operators" in run(capfd, "tables").out


def test_the_default_run_is_one_with_operators(capfd, tmp_path):
    empty = RawCapture()
    empty.launch(10, task=1, kind="MEMCPY_ASYNC")
    empty.run(20, 30, task=1)
    empty.write(tmp_path / "PROF_000001_a")
    write_kernels(tmp_path / "z_ascend_pt", KERNELS.replace("17000", "17100"))
    outcome = run(capfd, "table", tmp_path, "operator-types")
    assert outcome.column("opType")[0] == "MatMul"
    assert "Showing run 1 (z_ascend_pt) of 2" in outcome.err


@pytest.mark.parametrize(("number", "name"), [("-1", "b"), ("-2", "c"), ("-3", "a"), ("2", "c")])
def test_a_negative_run_counts_back_from_the_newest(capfd, tmp_path, number, name):
    for folder, start in (("a", "17100"), ("b", "17300"), ("c", "17200")):
        text = KERNELS.replace("17000", start).replace(",mm,", f",{folder},")
        write_kernels(tmp_path / f"{folder}_ascend_pt", text)
    assert run(capfd, "table", tmp_path, "operators", "--run", number).column("name")[0] == name
    assert run(capfd, "table", tmp_path, "operators", "--run", "-4").status == 2


def test_runs_without_dates_go_by_their_files(capfd, tmp_path):
    for folder, start, written_s in (("a", "10", 2000), ("b", "90", 1000)):
        text = KERNELS.replace("17000", start).replace(",mm,", f",{folder},")
        file = write_kernels(tmp_path / f"{folder}_ascend_pt", text) / "kernel_details.csv"
        os.utime(file, (written_s, written_s))
    assert run(capfd, "table", tmp_path, "operators", "--run", "-1").column("name")[0] == "a"


def test_a_graph_dump_lists_only_tables_that_it_fills(capfd):
    assert run(capfd, "table", corpus("graphs/pypto-softmax")).out.split() == ["passes"]
    assert run(capfd, "table", corpus("graphs/ge-unique-gather")).out.split() == ["gather"]
