"""A run's tables, through the command, against figures worked out by hand."""

import json

import pytest

from tests.support import pypto
from tests.support.commands import run

WAITS = ["0.000", "1.000", "1.000", "2.000", "2.000", "3.000"]
NAMES = ["0-0-0", "0-0-1", "0-1-0", "0-0-2", "0-1-1", "0-1-2"]


def alone(folder, text, name="merged_swimlane.json"):
    (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("simulated", [False, True])
def test_tasks_have_their_waits_and_places_on_the_path(capfd, tmp_path, simulated):
    tasks = run(capfd, "table", pypto.write_run(tmp_path, simulated), "pypto-tasks")
    assert (
        tasks.out.splitlines()[0] == "task,core,label,root,call,leaf,start,duration,wait,critical"
    )
    assert tasks.out.splitlines()[2] == f"0-0-1,AIC_2,up,700,11,{pypto.MATMUL},1.000,6.000,1.000,"
    assert (tasks.column("task"), tasks.column("wait")) == (NAMES, WAITS)
    assert tasks.column("critical") == ["", "", "", "", "1", "2"]
    assert ("simulated" in tasks.err) == simulated


def test_the_path_and_its_gaps_add_up_to_the_span(capfd, tmp_path):
    path = run(capfd, "table", pypto.write_run(tmp_path), "pypto-path")
    parts = [[float(row[key]) for key in ("coreBusy", "wait", "duration")] for row in path.rows]
    assert parts == [[7, 2, 1], [4, 3, 3]]
    (figures,) = run(capfd, "table", tmp_path, "pypto-run").rows
    assert [float(figures[key]) for key in ("span", "totalTime", "longestChain")] == [20, 22, 11]
    assert [figures[key] for key in ("fakeTasks", "coresUsed", "coresListed")] == ["1", "3", "4"]
    assert (figures["utilization"], figures["vectorUtilization"]) == ("27.500", "20.000")


def test_each_core_accounts_for_the_span(capfd, tmp_path):
    lines = run(capfd, "table", pypto.write_run(tmp_path), "pypto-cores").out.splitlines()
    assert lines[3:] == [
        "AIV_3,2,8.000,40.000,5.000,7.000,0.000",
        "AIV_4,0,0.000,0.000,0.000,0.000,20.000",
    ]


def test_time_goes_to_the_subgraph_of_the_call_not_of_its_shared_leaf(capfd, tmp_path):
    rows = run(capfd, "table", pypto.write_run(tmp_path), "pypto-subgraphs").rows
    assert [(r["call"], r["subgraph"], r["lines"], r["totalTime"], r["maxTime"]) for r in rows] == [
        ("12", "2", "kernel.py:3, 4", "8.000", "5.000"),
        ("10", "1", "kernel.py:2", "7.000", "4.000"),
        ("11", "0", "kernel.py:2", "7.000", "6.000"),
    ]
    leaf = run(capfd, "table", tmp_path, "pypto-leaves").rows[0]
    assert (leaf["leaf"], leaf["calls"], leaf["count"]) == (pypto.MATMUL, "2", "4")


def test_a_subgraph_is_not_divided_among_its_lines(capfd, tmp_path):
    lines = run(capfd, "table", pypto.write_run(tmp_path), "pypto-lines")
    assert lines.column("totalTime") == ["14.000", "8.000", "8.000"]
    assert lines.column("ownTime") == ["14.000", "0.000", "0.000"]


def test_pass_dumps_serve_without_the_program(capfd, tmp_path):
    root, *_leaves, tile = json.loads(pypto.program())["functions"]
    del tile["root_func_magic"]
    for function, name in ((root, "After_028_Split_kernel_4_ROOT"), (tile, "End_TileGraph")):
        alone(tmp_path, json.dumps({"functions": [function]}), f"{name}.json")
    alone(tmp_path, pypto.tensor_graph(), "End_TensorGraph.json")
    lines = run(capfd, "table", alone(tmp_path, pypto.swimlane()), "pypto-lines")
    assert lines.column("totalTime") == ["14.000", "8.000", "8.000"]


def test_graphs_of_another_build_are_named_and_the_tasks_stay(capfd, tmp_path):
    alone(pypto.write_run(tmp_path), pypto.program(root="701"), "program.json")
    subgraphs = run(capfd, "table", tmp_path, "pypto-subgraphs")
    assert subgraphs.column("lines") == [""] * 3
    assert "6 tasks" in subgraphs.err
    assert "different builds" in subgraphs.err


def test_the_simulator_times_single_operations(capfd, tmp_path):
    out = run(capfd, "table", pypto.write_run(tmp_path, simulated=True), "pypto-operations").out
    assert out.splitlines()[1:] == [f"{pypto.MATMUL},21,A_MUL_B,CUBE,2,1.500,0.750,1.000"]


def test_a_range_chooses_tasks_by_their_start(capfd, tmp_path):
    tasks = run(capfd, "table", pypto.write_run(tmp_path), "pypto-tasks", "--range", "0.004:0.01")
    assert tasks.column("task") == NAMES[2:5]


def test_each_output_folder_is_one_run_with_its_own_graphs(capfd, tmp_path):
    pypto.write_run(tmp_path / "output_1", simulated=True)
    alone(pypto.write_run(tmp_path / "output_2"), pypto.program(root="701"), "program.json")
    runs = json.loads(run(capfd, "info", tmp_path, "--json").out)["runs"]
    assert [found["name"] for found in runs] == ["output_1", "output_2"]
    counts = [len(run(capfd, "table", tmp_path, "pypto-lines", "--run", n).rows) for n in (0, 1)]
    assert counts == [3, 0]


@pytest.mark.parametrize("lead_us", [0.0001, 0.1])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_swimlane_is_enough_under_any_name(capfd, tmp_path, lead_us, encoding):
    (tmp_path / "ffn.JSON").write_text(pypto.swimlane(lead_us=lead_us), encoding)
    tasks = run(capfd, "table", tmp_path / "ffn.JSON", "pypto-tasks")
    assert (tasks.column("wait"), tasks.err) == (WAITS, "")


def test_a_moved_simulation_is_known_by_its_ticks(capfd, tmp_path):
    alone(tmp_path, pypto.swimlane(zero_us=3623 / 1800))
    assert "20 µs simulated" in run(capfd, "info", tmp_path).out.replace(".00", "")


@pytest.mark.parametrize("simulated", [False, True])
@pytest.mark.parametrize("newer_columns", [(), ("wrapId", "staticSuccCount")])
def test_raw_ticks_serve_where_no_swimlane_was_made(capfd, tmp_path, simulated, newer_columns):
    next(pypto.write_run(tmp_path, simulated).rglob("merged_swimlane.json")).unlink()
    alone(tmp_path, pypto.topology(newer_columns=newer_columns), "dyn_topo.txt")
    tasks = run(capfd, "table", tmp_path, "pypto-tasks")
    assert sorted(zip(tasks.column("task"), tasks.column("wait"), strict=True)) == sorted(
        zip(NAMES, WAITS, strict=True)
    )
    assert tasks.rows[-1]["call"] == "12"
    assert ("are assumed" in tasks.err) != simulated


def test_the_path_goes_on_in_the_sequence_before(capfd, tmp_path):
    later = (1 << 32, 10, pypto.MATMUL, "up", 1, 22, 25, [])
    path = run(capfd, "table", alone(tmp_path, pypto.swimlane([*pypto.TASKS, later])), "pypto-path")
    assert path.column("task") == ["0-1-1", "0-1-2", "1-0-0"]
    assert (path.rows[-1]["coreBusy"], path.rows[-1]["wait"]) == ("0.000", "2.000")


def test_fake_tasks_at_one_time_are_told_apart_by_the_topology(capfd, tmp_path):
    tasks = [
        (0, 10, pypto.ADD, "", 1, 0, 2, [4]),
        (1, 10, pypto.ADD, "", 2, 0, 5, [5]),
        (2, 11, pypto.ADD, "", 3, 8, 9, []),
        (3, 11, pypto.ADD, "", 4, 8, 10, []),
        (4, 12, "0", "fake", 0, 7, 8, [2]),
        (5, 12, "0", "fake", 0, 7, 8, [3]),
    ]
    assert "4 dependencies" in run(capfd, "info", alone(tmp_path, pypto.swimlane(tasks))).out
    found = run(
        capfd, "table", alone(tmp_path, pypto.topology(tasks), "dyn_topo.txt"), "pypto-tasks"
    )
    assert (found.column("wait")[2:], found.err) == (["6.000", "3.000"], "")
