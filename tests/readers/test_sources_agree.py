"""Each source of a capture, alone, gives the same roles, groups, cores, steps and totals."""

import pytest

from ascend_viewer.readers.normalise.operators import waits_ns
from ascend_viewer.readers.raw.format import layouts
from tests.support.build import rank_of
from tests.support.commands import run
from tests.support.corpus import corpus
from tests.support.expansion import fused_matmul, two_all_reduces
from tests.support.raw_capture import RawCapture, export, rank_in, rows
from tests.support.sources import differences, own_exports, views_in

RAW = {"raw", "csv", "trace"}
CAPTURES = {
    **{
        f"constructed/{name}": RAW
        for name in (
            *("a3-aicpu-collectives", "a3-mc2", "acl-graph", "aged", "graph-mode"),
            *("chip-310b", "chip-310p", "chip-910a", "chip-950", "llm-train-2rank"),
            *("memory-curves", "npu-mem", "two-devices", "wrap-and-slices"),
            *("metrics-ArithmeticUtilization", "metrics-L2Cache", "metrics-Memory"),
            *("metrics-MemoryAccess", "metrics-MemoryL0", "metrics-MemoryUB"),
            *("metrics-PipeUtilization", "metrics-ResourceConflictRatio"),
        )
    },
    **{
        f"raw/{name}-l1": RAW
        for name in (
            *("310b-addcmul", "310b-lpnorm", "310b-scattersub", "310b-scattersub-no-output"),
            "910b-eye",
        )
    },
    **{
        f"raw/910b-{name}-l0": {*RAW, "database"}
        for name in ("add-ascendc", "add-pypto-mix-aicpu", "matmul-ascendc", "matmul-torch")
    },
    "raw/910b-add-torch-l0": {"raw", "csv", "database"},
    "raw/910b-div-node-info": {"raw", "csv", "database"},
    "raw/910a-biggan-legacy-job": {"raw", "csv"},
    **{
        f"exported/{name}": {"csv", "trace"}
        for name in (
            *("310b-scatter-pair", "cnn-2rank-l0", "cnn-2rank-l2", "gan-2021-before-after"),
            *("triton-matmul-10steps", "triton-matmul-msprof"),
        )
    },
    "exported/mul-three-ways-l0": {"csv", "trace", "database"},
    **{f"exported/{name}": {"database"} for name in ("cnn-2rank-db-l2", "db-early-schema")},
    **{f"exported/{name}": {"trace"} for name in ("old-timeline-2rank", "trace-only-2024")},
    **{f"exported/{name}": {"csv"} for name in ("llm-infer-longcat", "mindspore-legacy")},
}
"""With the formats that the first device has."""

OTHER_ROWS = {
    ("raw/910a-biggan-legacy-job", "csv"): "the vendor exported the first iteration alone",
    ("exported/gan-2021-before-after", "trace"): "only the trace lists the AI CPU's kernels",
}
"""Files that hold other rows than the capture's best source."""


def disagreements(views, folder):
    """By format, how it differs from the best source. Our exports of that source count too."""
    best = next(views[name] for name in ("raw", "csv", "database", "trace") if name in views)
    others = {name: rank for name, rank in views.items() if rank is not best}
    others |= own_exports(best, folder)
    compared = dict.fromkeys(("csv", "our csv"), as_an_operator_list(best))
    found = {name: differences(compared.get(name, best), rank) for name, rank in others.items()}
    return {name: aspects for name, aspects in found.items() if aspects}


def as_an_operator_list(rank):
    """The vendor's CSV format has no row for the collective inside an MC2 kernel."""
    operators = rank.operators
    is_fused = operators["role"].isin("collective") & operators["name"].contains("AicpuKernel")
    if not is_fused.any():
        return rank
    listed = operators.take(~is_fused)
    return rank_of(rank.facts, operators=listed.assign(wait_ns=waits_ns(listed)))


@pytest.mark.parametrize("name", CAPTURES)
def test_the_sources_of_a_real_capture_agree(name, tmp_path):
    folder = corpus(name)
    is_raw = (folder / "expected").is_dir()
    paths = [*folder.glob("PROF*"), *folder.glob("JOB*"), folder / "expected"] if is_raw else []
    devices = views_in(*paths or [folder])
    assert set(next(iter(devices.values()))) == CAPTURES[name]
    for device, views in devices.items():
        found = disagreements(views, tmp_path / str(device))
        if name.endswith("gan-2021-before-after"):  # its waits follow kernels that it omits
            del found["our trace"]["wait_ns"]
        assert {kind for kind in found if found[kind]} == {
            kind for capture, kind in OTHER_ROWS if capture == name
        }, found


def test_the_demo_agrees_with_our_exports_of_it(tmp_path, capfd):
    run(capfd, "demo", "-o", tmp_path / "demo")
    devices = views_in(tmp_path / "demo")
    assert len(devices) > 1
    for device, views in devices.items():
        assert {"compute", "collective"} <= set(next(iter(views.values())).operators["role"].labels)
        assert disagreements(views, tmp_path / str(device)) == {}


@pytest.mark.parametrize("build", [two_all_reduces, fused_matmul])
def test_expanded_collectives_agree_with_our_exports_of_them(tmp_path, build):
    assert disagreements({"raw": build().open(tmp_path / "raw")}, tmp_path / "ours") == {}


def expanded_on_the_ai_cpu():
    """An `Add` of 100 ns, and the kernel of 100 ns that carries out an all-gather."""
    capture = RawCapture()
    capture.operator(1000, "Add_1", task=1)
    capture.node(2000, "allgatherAicpuKernel", core=1)
    capture.launch(2002, task=2, kind="KERNEL_AICPU")
    capture.run(2050, 2150, task=2)
    return capture


def test_a_kernel_that_communicates_does_so_in_every_export(tmp_path, capfd):
    raw = expanded_on_the_ai_cpu().write(tmp_path / "raw")
    views = own_exports(rank_in(raw), tmp_path / "ours") | {"raw": rank_in(raw)}
    for rank in views.values():
        assert rank.operators["is_communication"].tolist() == [False, True]
    outcome = run(capfd, "compare", raw, tmp_path / "ours" / "csv", "--fail-above", "3")
    assert outcome.status == 0
    assert [(row["opType"], row["percent"]) for row in outcome.rows] == [("Add", "0.000")]


def test_our_trace_keeps_other_tasks_apart_from_operators(tmp_path):
    capture = RawCapture()
    capture.operator(1000, "Add_1", task=1)
    capture.run(3000, 3100, task=9)  # the host's record of its launch has aged out
    ours = own_exports(capture.open(tmp_path / "raw"), tmp_path / "ours")["our trace"]
    assert rows(ours.operators, "name") == [("Add_1",)]
    assert ours.table("tasks")["task"].tolist() == [1, 9]


def test_our_csv_files_keep_the_iterations_of_a_graph(tmp_path):
    capture = RawCapture()
    for iteration, ticks in enumerate((1000, 2000), 1):
        capture.operator(ticks, "Add_1", task=iteration)
        for point in (0, 1):
            mark = {"ticks": ticks + 500 * point, "point": point, "iteration": iteration}
            capture.device("ts_track", layouts.STEP_POINT, tag=10, model=3, **mark)
    export(capture.write(tmp_path / "raw"), tmp_path / "csv")
    steps = rank_in(tmp_path / "csv").table("steps")
    assert rows(steps, "step", "start_ns", "duration_ns") == [(1, 1000, 500), (2, 2000, 500)]
