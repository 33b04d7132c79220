import json
from collections import Counter
from itertools import pairwise

import pytest

from ascend_viewer.analysis.host.launches import operator_launches
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.reports.chrome_trace import write_chrome_trace
from ascend_viewer.store.profiles import open_profiles
from tests.support.build import frame_of, rank_of
from tests.support.corpus import corpus
from tests.support.timeline import EPOCH_US


def events_of(ranks, tmp_path):
    write_chrome_trace(ranks, tmp_path / "trace.json")
    return json.loads((tmp_path / "trace.json").read_text("utf-8"))["traceEvents"]


def test_times_are_rebased_so_that_doubles_keep_neighbours_apart(tmp_path):
    rows = [f"{EPOCH_US}.{n}00 0.1 k{n} 1" for n in range(4)]
    rank = rank_of(operators="\n".join(["start_us duration_us name stream", *rows]))
    kernels = [e for e in events_of([rank], tmp_path) if e["name"].startswith("k")]
    assert [(e["ph"], e["ts"], e["dur"]) for e in kernels] == [("X", n / 10, 0.1) for n in range(4)]


def test_any_name_and_arguments_stay_valid_json(tmp_path):
    names = ['a "quoted"\\name\n', "矩阵乘", None]
    arguments = Text.of(['{"Task Id": 7, "x": [1]}\n', " { } ", None])
    tasks = frame_of("tasks", "start_us duration_us task \n 1 1 7 \n 3 1 8 \n 5 1 -")
    rank = rank_of(tasks=Frame(tasks.columns, name=Text.of(names), arguments=arguments))
    slices = [event for event in events_of([rank], tmp_path) if event["ph"] == "X"]
    assert [event["name"] for event in slices] == [*names[:2], ""]
    assert [event["args"] for event in slices] == [{"Task Id": 7, "x": [1]}, {"Task Id": 8}, {}]


def test_nothing_to_write_is_an_empty_trace(tmp_path):
    assert events_of([rank_of(operators="duration_us name \n 5 a")], tmp_path) == []


def test_every_launch_is_a_pair_that_ends_on_its_slice(demo, tmp_path):
    rank = open_profiles([demo])[0].ranks[0]
    events = events_of([rank], tmp_path)
    phases = Counter((event["id"], event["ph"]) for event in events if "id" in event)
    assert set(phases.values()) == {1}
    assert {n for n, phase in phases if phase == "s"} == {n for n, phase in phases if phase == "f"}
    starts = {(e["pid"], e["tid"], e["ts"]) for e in events if e["ph"] == "X"}
    ends = [e for e in events if e["ph"] == "f" and e["cat"] == "HostToDevice"]
    assert len(ends) >= len(rank.operators)
    assert all((end["pid"], end["tid"], end["ts"]) in starts for end in ends)


@pytest.mark.parametrize("name", [None, "exported/cnn-2rank-l2", "raw/910b-matmul-torch-l0"])
def test_the_trace_reopens_with_the_same_operators_and_launches(name, demo, tmp_path):
    ranks = open_profiles([corpus(name) if name else demo])[0].ranks[:2]
    write_chrome_trace(ranks, tmp_path / "trace.json")
    reopened = open_profiles([tmp_path])[0].ranks

    def essence(rank):
        operators, launches = rank.operators, operator_launches(rank)
        gaps_ns = [later - start for start, later in pairwise(operators["start_ns"].tolist())]
        runs = zip(operators["name"].tolist(), operators["duration_ns"].tolist(), strict=True)
        return sorted(runs), gaps_ns, [(launches[c] >= 0).sum() for c in ("call", "framework_call")]

    assert list(map(essence, reopened)) == list(map(essence, ranks))
