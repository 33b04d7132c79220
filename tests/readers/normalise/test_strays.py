import numpy as np
import pytest

from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.model.strays import find_strays
from tests.support.traces import (
    CANN,
    EPOCH_NS,
    EPOCH_US,
    HARDWARE,
    counts_of,
    event,
    named,
    rank_in,
    rows_of,
    task,
    write_trace,
)

SECOND, HOUR, DAY = 10**9, 3600 * 10**9, 86_400 * 10**9
CAPTURE = [EPOCH_NS, EPOCH_NS + SECOND, EPOCH_NS + 2 * SECOND]


@pytest.mark.parametrize(
    ("sound", "strays"),
    [
        (CAPTURE, [0]),
        (CAPTURE, [0] * 9),
        (CAPTURE, [5, 2**63 - 1]),
        (CAPTURE, [-(2**63) + 1, EPOCH_NS + DAY]),
        ([*CAPTURE, UNKNOWN], [EPOCH_NS - DAY]),
        ([*CAPTURE, EPOCH_NS + 5 * HOUR, EPOCH_NS + 10 * HOUR, EPOCH_NS + 3 * DAY], []),
        ([EPOCH_NS, EPOCH_NS + DAY], []),
        ([0, 50 * SECOND, 51 * SECOND], []),
        ([0, 100 * SECOND, 200 * SECOND], []),
        ([0, 0], []),
        ([UNKNOWN], []),
        ([], []),
    ],
)
def test_the_rule(sound, strays):
    times = np.array(sound + strays, np.int64)
    assert times[find_strays(times)].tolist() == strays


def test_a_slice_from_zero_that_lasts_until_the_rest_is_no_stray():
    start_ns = np.array([0, 0, 100 * SECOND, 101 * SECOND])
    assert find_strays(start_ns, np.array([102 * SECOND, 1, 1, 1])).tolist() == [0, 1, 0, 0]


def csv_rank(folder, *rows):
    sound = [f"Add,Add,{EPOCH_US + 10 * n},2,8" for n in (1, 2, 3)]
    lines = ["Name,Type,Start Time(us),Duration(us),Wait Time(us)", *rows, *sound]
    (folder / "kernel_details.csv").write_text("\n".join(lines) + "\n")
    return rank_in(folder)


@pytest.mark.parametrize("start_us", [0, 12345, EPOCH_US + 30 * DAY // 1000])
def test_an_operator_of_a_csv_keeps_its_duration_and_loses_its_start(tmp_path, start_us):
    rank = csv_rank(tmp_path, f"Mul,Mul,{start_us},7,0")
    assert rows_of(rank, "operators", "name", "start_ns", "duration_ns")[:2] == [
        ("Mul", None, 7000),
        ("Add", 10_000, 2000),
    ]
    assert counts_of(rank)["stray-operators"] == 1


def test_times_measured_from_a_stray_are_unknown(tmp_path):
    rank = csv_rank(tmp_path, f"Mul,Mul,0,{EPOCH_US},0", f"Sub,Sub,{EPOCH_US},1,{EPOCH_US - 7}")
    assert rows_of(rank, "operators", "duration_ns", "wait_ns")[:3] == [
        (None, None),
        (1000, None),
        (2000, 8000),
    ]


def test_operators_are_judged_by_their_own_times(tmp_path):
    calls = [event("X", "Node@launch", CANN, 2, 9 * DAY + n, dur=1) for n in range(30)]
    tasks = [task("Add", 0), task("Add", 2000), task("Late", 9 * DAY)]
    metadata = [*named(CANN, "CANN", "CPU"), *named(HARDWARE, "Ascend Hardware")]
    rank = rank_in(write_trace(tmp_path / "t.json", [*calls, *tasks, *metadata]))
    assert rows_of(rank, "operators", "start_ns") == [(None,), (0,), (2000,)]
    assert counts_of(rank)["stray-operators"] == 1
