import pandas as pd
import pytest

from ascend_viewer import open_profile
from ascend_viewer.tables.definitions.framework import framework_table
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus

CALLS = """
    level    name           thread start_us duration_us correlation
    operator ProfilerStep#1 1      0        40          -
    operator aten::linear   1      1        20          -
    operator aten::mm       1      2        10          -
    operator aclnnMm        1      3        4           -
    enqueue  Enqueue@mm     1      4        1           7
    dequeue  Dequeue@mm     2      50       5           7
    operator aten::view     3      3        2           -
    operator aten::mm       1      49       8           -
"""


def linked_rank():
    return rank_of(
        framework_calls=CALLS,
        operators="start_us duration_us stream core\n60 30 2 AI_CORE",
        flows="kind from_us from_thread to_us to_stream\nlaunch 52 2 60 2",
        steps="step start_us duration_us on_host\n1 0 40 1",
    )


def figures_us(scope, *keys):
    data = framework_table(scope).data
    rows = map(data.row, range(len(data)))
    return {row["name"]: tuple(row[key] and row[key] / 1000 for key in keys) for row in rows}


def test_device_time_goes_through_the_queue_and_up_the_thread():
    keys = ("hostTime", "deviceTime", "selfHostTime", "selfDeviceTime")
    assert figures_us(scope_of(linked_rank()), *keys) == {
        "aten::linear": (20, 30, 10, 0),
        "aten::mm": (18, 30, 14, 0),
        "aclnnMm": (4, 30, 4, 30),
        "aten::view": (2, 0, 2, 0),
    }


def test_a_step_takes_the_operators_issued_in_it():
    assert figures_us(scope_of(linked_rank(), step=1), "hostTime")["aten::mm"] == (10,)


def test_device_time_is_unknown_without_links():
    scope = scope_of(rank_of(framework_calls=CALLS))
    assert figures_us(scope, "hostTime", "deviceTime")["aten::mm"] == (18, None)


def test_a_call_within_one_of_its_name_counts_once():
    calls = """level name thread start_us duration_us
        operator sum  1 0  10
        operator copy 1 1  8
        operator sum  1 2  3
        operator sum  2 2  4"""
    scope = scope_of(rank_of(framework_calls=calls))
    assert figures_us(scope, "hostTime", "selfHostTime")["sum"] == (14, 9)
    assert framework_table(scope).data["count"].tolist() in ([1, 2], [2, 1])
    lines = "name host_us self_host_us device_us\nsum 9 5 7\nsum 4 4 7\nsum 2 2 1"
    assert figures_us(scope_of(rank_of(reported_framework=lines)), "deviceTime") == {"sum": (8,)}


@pytest.mark.parametrize("file", ["", "ASCEND_PROFILER_OUTPUT/operator_details.csv"])
def test_four_all_reduces_are_four(file):
    profile = open_profile(corpus("exported/cnn-2rank-l2/rank0_ascend_pt") / file)
    found = profile.table("framework-operators").set_index("name").loc["HcclAllreduce"]
    assert (found["count"], round(found["deviceTime"] / 1000, 1)) == (4, 100.0)


def test_reported_figures_stand_in_and_say_so():
    rank = rank_of(reported_framework="name host_us device_us\naten::mm 3 5\naten::mm 4 6")
    assert figures_us(scope_of(rank), "hostTime", "deviceTime") == {"aten::mm": (7, 11)}
    assert [n.code for n in framework_table(scope_of(rank)).notices] == ["reported-figures"]
    narrowed = framework_table(scope_of(rank, range_ns=(0, 1)))
    assert len(narrowed) == 0
    assert "no start times" in narrowed.why_empty


# Each of five ReduceSum calls makes two copies, and the vendor links only the first.
AROUND_UNLINKED_COPIES = (
    "ReduceSum",
    "aten::convolution_backward",
    "ConvolutionBackward0",
    "autograd::engine::evaluate_function: ConvolutionBackward0",
)


@pytest.mark.parametrize(
    ("name", "unlinked_us"),
    [
        ("framework/matmul-steps", 0),
        ("exported/triton-matmul-10steps", 0),
        ("exported/cnn-2rank-l2/rank1_ascend_pt", 2.54 + 2.64 + 2.64 + 2.52 + 2.58),
    ],
)
def test_the_vendors_operator_details(name, unlinked_us):
    folder = corpus(name)
    lines = pd.read_csv(next(folder.rglob("operator_details.csv")))
    has_children = lines["Host Total Duration(us)"] > lines["Host Self Duration(us)"]
    calls = lines[lines["Name"] != lines["Name"].where(has_children).shift()].groupby("Name")
    host_us, device_us = (calls[f"{side} Total Duration(us)"].sum() for side in ("Host", "Device"))
    device_us[device_us.index.isin(AROUND_UNLINKED_COPIES)] += unlinked_us
    table = open_profile(next(folder.glob("*_ascend_pt"), folder)).table("framework-operators")
    table = table.set_index("name")
    assert table["count"].to_dict() == calls.size().to_dict()
    assert table["hostTime"].to_dict() == pytest.approx(host_us.to_dict(), abs=0.001)
    assert table["deviceTime"].to_dict() == pytest.approx(device_us.to_dict(), abs=0.05)
