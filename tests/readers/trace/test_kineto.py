import pytest

from ascend_viewer.analysis.host.launches import operator_launches
from ascend_viewer.columns.frame import take_or_unknown
from tests.support.corpus import corpus
from tests.support.traces import EPOCH_NS, counts_of, named, rank_in, ranks_in, rows_of, write_trace

NCCL = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*)"


def span(category, name, pid, tid, ts, dur, **args):
    place = {"pid": pid, "tid": tid, "ts": ts, "dur": dur}
    return {"ph": "X", "cat": category, "name": name, **place, "args": args}


def flow(phase, number, pid, tid, ts):
    return {"ph": phase, "cat": "ac2g", "id": number, "pid": pid, "tid": tid, "ts": ts}


def events_of(host):
    shapes = {"Input Dims": [[2, 3], [3, 4], []], "Input type": ["float", "float", "Scalar"]}
    return [
        *named(0, "python", "GPU 0"),
        *named(1, "python", "GPU 1"),
        *named(2, "python", "GPU 2"),
        *named(host, "python", "CPU"),
        span("user_annotation", "ProfilerStep#3", host, 90, 1, 200),
        span("gpu_user_annotation", "ProfilerStep#3", 0, 7, 50, 60),
        span("cpu_op", "aten::mm", host, 90, 10, 10, **shapes),
        span("cuda_runtime", "cudaLaunchKernel", host, 90, 12, 2, correlation=1),
        span("kernel", "gemm", 0, 7, 50, 20, correlation=1),
        span("cpu_op", "c10d::allreduce_", host, 90, 30, 10),
        span("cuda_driver", "cuLaunchKernel", host, 90, 32, 2, correlation=2),
        span("kernel", NCCL, 0, 20, 80, 30, correlation=2),
        span("gpu_memcpy", "Memcpy DtoH", 0, 7, 120, 5, correlation=9),
        span("cpu_op", "aten::relu", host, 90, 42, 5),
        span("cuda_runtime", "cudaLaunchKernel", host, 90, 43, 2, correlation=3),
        span("kernel", "relu", 1, 7, 50, 4, correlation=3),
    ]


def flows_of(host):
    return [
        *(flow("s", number, host, 90, ts) for number, ts in ((1, 12), (2, 32), (3, 43))),
        *(flow("f", 1, 0, 7, 50), flow("f", 2, 0, 20, 80), flow("f", 3, 1, 7, 50)),
        flow("f", 4, host, 90, 46),
    ]


def launchers(rank):
    rows = operator_launches(rank)["framework_call"]
    return take_or_unknown(rank.table("framework_calls")["name"], rows).tolist()


@pytest.fixture(params=["flows", "correlation only", "host with a device's id", "base time last"])
def ranks(request, tmp_path):
    host = 1 if "host" in request.param else 900
    events = events_of(host) + ([] if "only" in request.param else flows_of(host))
    trace = {"schemaVersion": 1, "baseTimeNanoseconds": EPOCH_NS, "traceEvents": events}
    if "last" in request.param:
        trace["baseTimeNanoseconds"] = trace.pop("baseTimeNanoseconds")
    return ranks_in(write_trace(tmp_path / "a.pt.trace.json", trace))


def test_each_device_with_kernels_is_a_rank_on_the_wall_clock(ranks):
    assert [rank.device for rank in ranks] == [0, 1]
    assert rows_of(ranks[0], "operators", "type", "role", "stream", "start_ns", "duration_ns") == [
        ("gemm", "compute", 7, 50_000, 20_000),
        (NCCL, "communication kernel", 20, 80_000, 30_000),
    ]
    assert rows_of(ranks[0], "tasks", "kind") == [("kernel",), ("kernel",), ("gpu_memcpy",)]
    assert ranks[0].facts.capture_start_ns == EPOCH_NS + 1000
    assert counts_of(ranks[0]) == {}


def test_kernels_lead_back_to_their_operators(ranks):
    assert list(map(launchers, ranks)) == [["aten::mm", "c10d::allreduce_"], ["aten::relu"]]
    assert rows_of(ranks[0], "framework_calls", "input_shapes", "input_types")[1] == (
        "2,3;3,4;",
        "float;float;Scalar",
    )


def test_a_step_is_marked_once_and_by_the_host(ranks):
    assert rows_of(ranks[0], "steps", "step", "start_ns", "duration_ns") == [(3, 1000, 200_000)]
    assert rows_of(ranks[0], "events", "process") == [("python (GPU 0)",)]


def test_torch_npu_links_by_id_since_its_flows_start_when_the_kernel_does(tmp_path):
    events = [
        *named(0, "NPU", "Ascend NPU"),
        span("cpu_op", "aten::linear", 900, 90, 10, 10, **{"Record function id": 5}),
        span("cpu_op", "aten::t", 900, 90, 10, 2, **{"Record function id": 6}),
        span("cpu_op", "aten::later", 900, 90, 40, 30, **{"Record function id": 7}),
        span("privateuse1_runtime", "MatMulV3", 900, 90, 50, 0),
        span("kernel", "MatMulV3", 0, 2, 50, 9, type="KERNEL_AICORE", streamId=2),
        span("collective_comm", "hcom_allReduce__271_0_1", 0, 3, 60, 9, commName="world"),
        *(flow("s", 5, 900, 90, 50), flow("f", 5, 0, 2, 50)),
    ]
    rank = rank_in(write_trace(tmp_path / "t.json", {"schemaVersion": 1, "traceEvents": events}))
    assert rows_of(rank, "operators", "type", "core", "role", "group") == [
        ("MatMulV3", "AI_CORE", "compute", None),
        ("hcom_allReduce_", "COMMUNICATION", "collective", "271"),
    ]
    assert launchers(rank) == ["aten::linear", None]
    assert not rank.table("calls")


def test_the_categories_of_2021(tmp_path):
    events = [span("Kernel", "gemm", 3, "stream 7", 5, 2), span("Operator", "aten::mm", 9, 9, 1, 2)]
    rank = rank_in(write_trace(tmp_path / "t.json", events))
    assert (rank.device, rows_of(rank, "operators", "name", "stream")) == (3, [("gemm", 7)])


def test_the_field_report():
    rank = rank_in(corpus("field/kineto-trace"))
    assert rows_of(rank, "operators", "type", "duration_ns") == 6 * [
        ("MatMulV2", 60_000),
        ("Relu", 5000),
    ]
    assert launchers(rank) == 6 * ["aten::mm", "aten::relu"]
