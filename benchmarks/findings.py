"""Findings: the diagnosis of a million operators, and a whole run against the vendor's advisor.

The advisor needs an environment of its own: `pip install msprof-analyze` there, and pass the
program's path as `--peer`.
"""

import argparse
import contextlib
import json
import shutil
import tempfile
import time
from pathlib import Path

from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.diagnosis import diagnosis_table
from benchmarks.harness import VIEWER, demo_capture, empty_cache, made_once, report, run, run_cold

OPERATORS = 1_000_000
COMPARED_OPERATORS = 98_520

_TORCH_HEADERS = {
    "Op Name": "Name",
    "OP Type": "Type",
    "Task Type": "Accelerator Core",
    "Task Start Time(us)": "Start Time(us)",
    "Task Duration(us)": "Duration(us)",
    "Task Wait Time(us)": "Wait Time(us)",
    "Block Num": "Block Dim",
    "Mix Block Num": "Mix Block Dim",
}
_DESCRIPTION = {
    "config": {
        "common_config": {"activities": ["ProfilerActivity.NPU"], "with_stack": False},
        "experimental_config": {
            "_profiler_level": "Level1",
            "_aic_metrics": "ACL_AICORE_PIPE_UTILIZATION",
        },
    },
    "rank_id": 0,
}


def after_the_import() -> None:
    with empty_cache():
        (profile,) = open_profiles([demo_capture(OPERATORS)])
        rank = profile.ranks[0]
        rank.read_everything()
        started, started_cpu = time.perf_counter(), time.process_time()
        table = diagnosis_table(Scope(profile, rank))
        elapsed_s, cpu_s = time.perf_counter() - started, time.process_time() - started_cpu
    assert len(rank.operators) == OPERATORS and table.data["rule"].known.any()
    report(
        "findings, tree and verdict of 1 million operators, after the import",
        elapsed_s,
        "s",
        at_most=2,
    )
    report("  processor time", cpu_s, "s")


def write_torch_export(folder: Path) -> None:
    """The demo's operators as torch_npu exports them, which both programs read."""
    output = folder / "rank_0_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
    output.mkdir(parents=True)
    (output.parent / "profiler_info_0.json").write_text(json.dumps(_DESCRIPTION))
    with empty_cache(), tempfile.TemporaryDirectory() as exported:
        run(*VIEWER, "export", demo_capture(COMPARED_OPERATORS), "-o", exported)
        (summary,) = Path(exported).glob("op_summary*.csv")
        with summary.open() as source, (output / "kernel_details.csv").open("w") as target:
            titles = next(source).split(",")
            target.write(",".join(_TORCH_HEADERS.get(title, title) for title in titles))
            shutil.copyfileobj(source, target)


def against_the_advisor(peer: Path | None) -> None:
    folder = made_once(f"torch-export-{COMPARED_OPERATORS}", write_torch_export)
    ours = min(run_cold("table", folder, "findings") for _attempt in range(3))
    report("98,520 operators, CSV to findings, whole process, cold", ours.wall_s, "s")
    report("  processor time", ours.cpu_s, "s")
    if peer is None:
        print("  pass --peer to compare with msprof-analyze")
        return
    with tempfile.TemporaryDirectory() as scratch:
        # The advisor writes into the profile's folder and the working one, so it gets a copy.
        copy = shutil.copytree(folder / "rank_0_ascend_pt", Path(scratch, "rank_0_ascend_pt"))
        with contextlib.chdir(scratch):
            theirs = run(peer, "advisor", "all", "-d", copy, "-o", scratch, "-l", "en", "--force")
        assert any(Path(scratch).glob("*.html")), "the advisor wrote no report"
    report("  msprof-analyze advisor all", theirs.wall_s, "s")
    report("  processor time", theirs.cpu_s, "s")
    report("  times as fast", theirs.wall_s / ours.wall_s, "x", at_least=20)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="the msprof-analyze program")
    options = parser.parse_args()
    after_the_import()
    against_the_advisor(options.peer and options.peer.absolute())
