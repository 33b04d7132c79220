"""Expected values were computed by separate scripts, or come from the vendor's log of waits."""

import re
import shutil

import pytest

from tests.support.commands import run
from tests.support.corpus import corpus

KEYS = (
    *("tasks", "fakeTasks", "dependencies", "span", "totalTime", "coresUsed", "coresListed"),
    *("pathTime", "longestChain", "longestWait"),
)
RUNS = {
    "mlp": (
        "28 0 32 16.948 55.596 27 72 7.753 7.753 4.616", 4.56,
        "0-3-0 0-3-2 0-3-6", "5310527080052729740 16 4 20.284",
    ),
    "two-loops": (
        "24 0 30 14.176 38.300 21 72 5.208 5.208 6.050", 3.75,
        "0-3-1 0-7-1 0-7-3", "16196976377040238182 12 2 14.100",
    ),
    "dense-board": (
        "109 5 186 109.540 1762.140 57 57 82.040 87.320 8.020", 28.22,
        "0-0-65 0-0-45 0-0-101 0-0-3 0-0-32 0-0-75", "1214246419424137219 24 24 962.820",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", RUNS)
def test_figures(capfd, name):
    folder, (figures, utilization, path, costliest) = corpus(f"kernels/pypto-{name}"), RUNS[name]
    (found,) = run(capfd, "table", folder, "pypto-run").rows
    assert [found[key] for key in KEYS] == figures.split()
    assert round(float(found["utilization"]), 2) == utilization
    assert found["simulated"] == str(name != "dense-board").lower()
    tasks = run(capfd, "table", folder, "pypto-tasks").rows
    assert [task["task"] for task in tasks if task["critical"]] == path.split()
    leaf = run(capfd, "table", folder, "pypto-leaves").rows[0]
    assert [leaf[key] for key in ("leaf", "count", "calls", "totalTime")] == costliest.split()


def test_one_task_from_its_row_to_its_line(capfd):
    folder = corpus("kernels/pypto-mlp")
    row = "0-3-2,AIV_56,act,13880826617868032430,10004,5310527080052729740,7.180,1.268,4.616,2"
    assert row in run(capfd, "table", folder, "pypto-tasks").out.splitlines()
    (call,) = run(capfd, "table", folder, "pypto-subgraphs", "--filter", "call=10004").rows
    assert (call["subgraph"], call["lines"]) == ("4", "kernel.py:14")


@pytest.mark.parametrize("name", ["mlp", "two-loops"])
def test_waits_equal_those_of_the_vendors_log(capfd, name):
    folder = corpus(f"kernels/pypto-{name}")
    log = (folder / "CostModelSimulationOutput/bubble_analysis.log").read_text()
    stated = dict(re.findall(r"label:(\d+-\d+-\d+).*wait:\s+(\S+)", log))
    tasks = run(capfd, "table", folder, "pypto-tasks").rows
    assert {t["task"]: t["wait"] for t in tasks} == {
        k: f"{float(v):.3f}" for k, v in stated.items()
    }
    stated = dict(re.findall(r"(?s)\[(AI\w+)\].*?Wait Predecessor Time: (\S+)", log))
    cores = run(capfd, "table", folder, "pypto-cores").rows
    waits = {core["core"]: float(core["predecessorWait"]) for core in cores}
    assert waits == pytest.approx({core: float(us) for core, us in stated.items()}, abs=0.001)


@pytest.mark.parametrize("name", ["mlp", "two-loops"])
def test_the_raw_ticks_and_the_moved_swimlane_give_the_same_run(capfd, tmp_path, name):
    folder = corpus(f"kernels/pypto-{name}")
    expected = run(capfd, "table", folder, "pypto-run").out
    times = folder / "CostModelSimulationOutput"
    for place, files in (
        ("moved", [times / "merged_swimlane.json"]),
        ("raw", [times / "_simulate.swim.json", folder / "dyn_topo.txt"]),
    ):
        (tmp_path / place).mkdir()
        for file in files:
            shutil.copy(file, tmp_path / place)
        assert run(capfd, "table", tmp_path / place, "pypto-run").out == expected
