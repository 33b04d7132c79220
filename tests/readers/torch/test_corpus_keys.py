"""The reader against torch_npu's own parser, on the constructed `matmul-steps`."""

import csv
from decimal import Decimal

import pytest

from ascend_viewer.analysis.host.launches import launches_of
from ascend_viewer.store.profiles import open_profiles
from tests.support.corpus import corpus


@pytest.fixture(scope="module")
def rank():
    (profile,) = open_profiles([next(corpus("framework/matmul-steps").glob("*_ascend_pt"))])
    (rank,) = profile.ranks
    return rank


def key(name):
    with corpus(f"framework/matmul-steps/expected/{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def rows_of(frame):
    return [frame.row(index) for index in range(len(frame))]


def calls_of(rank, *levels):
    calls = rank.table("framework_calls")
    return rows_of(calls.take(calls["level"].isin(*levels)))


def span(call):
    return call["thread"], call["start_ns"], call["start_ns"] + call["duration_ns"]


def key_span(row):
    return int(row["thread"]), int(row["start_ns"]), int(row["end_ns"])


def ns(cell_us):
    return int(Decimal(cell_us) * 1000) if cell_us else None


def test_operators(rank):
    assert sorted(
        (*span(call), call["name"], call["input_types"] or "", call["input_shapes"] or "")
        for call in calls_of(rank, "operator")
    ) == sorted(
        (*key_span(row), row["name"], row["dtypes"], row["shapes"]) for row in key("operators")
    )


def test_stacks(rank):
    stacks = {(call["name"], call["stack"] or "") for call in calls_of(rank, "operator")}
    assert {(name, stack) for name, stack in stacks if "ProfilerStep" not in name} == {
        (row["Name"], row["Call Stack"].replace(";\r\n", "\n").replace(";\n", "\n"))
        for row in key("operator_details")
    }


def test_queue(rank):
    assert sorted(
        (*span(call), call["level"], call["name"].partition("@")[2], call["correlation"])
        for call in calls_of(rank, "enqueue", "dequeue")
    ) == sorted(
        (*key_span(row), row["side"], row["name"], int(row["correlation_id"]))
        for row in key("queue")
    )


def test_python_calls(rank):
    assert sorted((*span(call), call["name"]) for call in calls_of(rank, "python")) == sorted(
        (*key_span(row), row["name"]) for row in key("python_calls")
    )


def test_garbage_collections(rank):
    assert [span(call) for call in calls_of(rank, "gc")] == [
        key_span(row | {"thread": row["pid"]}) for row in key("gc")
    ]


def test_step_marks(rank):
    assert [(step["step"], step["start_ns"]) for step in rows_of(rank.table("steps"))] == [
        (int(row["step"]), int(row["host_start_ns"])) for row in key("steps")
    ]


def test_allocations(rank):
    columns = ("allocated_ns", "released_ns", "name", "bytes", "total_allocated", "total_reserved")
    assert sorted(
        tuple(row.values()) for row in rows_of(rank.table("allocations").select(*columns))
    ) == sorted(
        (
            ns(row["Allocation Time(us)"]),
            ns(row["Release Time(us)"]),
            row["Name"],
            float(row["Size(KB)"]) * 2**10,
            float(row["Allocation Total Allocated(MB)"]) * 2**20,
            float(row["Allocation Total Reserved(MB)"]) * 2**20,
        )
        for row in key("operator_memory")
    )


@pytest.mark.parametrize("component", ["PTA", "WORKSPACE"])
@pytest.mark.parametrize("total", ["Allocated", "Reserved", "Active"])
def test_memory_curves(rank, component, total):
    samples = rank.table("samples")
    curve = samples.take(samples["series"].isin(f"{component} {total.lower()}"))
    assert curve["unit"].isin("bytes").all()
    assert sorted(zip(curve["time_ns"], curve["value"], strict=True)) == sorted(
        (ns(row["Timestamp(us)"]), float(row[f"Total {total}(MB)"]) * 2**20)
        for row in key("memory_record")
        if row["Component"] == component
    )


def test_links(rank):
    tasks, calls = rank.table("tasks"), rank.table("framework_calls")
    owners = launches_of(rank, tasks)["framework_call"]
    linked = zip(
        rows_of(tasks.take(owners >= 0)), rows_of(calls.take(owners[owners >= 0])), strict=True
    )
    assert sorted(
        (task["stream"], task["task"], call["name"], call["start_ns"]) for task, call in linked
    ) == sorted(
        (int(row["stream"]), int(row["task_id"]), row["operator"], int(row["operator_start_ns"]))
        for row in key("links")
    )
