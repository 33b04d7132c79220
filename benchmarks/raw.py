"""Raw level 1 captures, cold: speed, memory, scaling, and the races against pandas and the vendor.

    python -m benchmarks.raw [--peer PATH/TO/msprof/analysis/msprof/msprof.py] [--skip-largest]

The peer is Ascend/msprof with its native library built. The inputs take 7 GB of disk.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import INPUTS, Usage, demo_capture, report, run, run_cold

SMALL, COMPARED, LARGE, LARGEST = 100_000, 500_000, 1_000_000, 5_000_000
_READ_CSV = "import sys, pandas; [pandas.read_csv(file) for file in sys.argv[1:]]"


def statistics(operators: int, table: str = "operator-types") -> Usage:
    """The median of three runs from the capture to a statistics table."""
    capture = demo_capture(operators)
    return sorted(run_cold("table", capture, table) for _run in range(3))[1]


def summaries_in(folder: Path) -> list[Path]:
    """Fails unless the export is whole, since a race that drops rows proves nothing."""
    files = sorted(folder.rglob("op_summary*.csv"))
    rows = sum(file.read_bytes().count(b"\n") - 1 for file in files)
    if rows != COMPARED:
        raise SystemExit(f"{folder} has {rows:,} op_summary rows instead of {COMPARED:,}")
    return files


def peer_export(peer: Path, scratch: Path) -> Usage:
    if not (peer.parents[1] / "lib64" / "msprof_analysis.so").is_file():
        raise SystemExit(f"{peer} has no native library, and would fall back to Python")
    # The peer writes into its input, so it gets a copy.
    (capture,) = shutil.copytree(demo_capture(COMPARED), scratch / "peer").iterdir()
    usage = run(sys.executable, peer, "export", "summary", "-dir", capture)
    summaries_in(capture)
    return usage


def measure_sizes(compared: Usage, skip_largest: bool) -> None:
    report("100,000 operators to operator-types", statistics(SMALL).wall_s, "s", at_most=1.5)
    report("500,000 operators to operator-types", compared.wall_s, "s")
    large = statistics(LARGE)
    report("1 million operators to operator-types", large.wall_s, "s", at_most=6)
    report("  peak memory", large.peak_mb, "MB", at_most=2500)
    whole = statistics(LARGE, table="operator-shapes")
    report("  with tensors and counters, to operator-shapes", whole.wall_s, "s", at_most=6)
    report("  peak memory", whole.peak_mb, "MB", at_most=2500)
    if skip_largest:
        return
    largest, times = statistics(LARGEST), LARGEST / COMPARED
    report("5 million operators to operator-types", largest.wall_s, "s")
    report("  peak memory", largest.peak_mb, "MB")
    time_ratio = largest.wall_s / compared.wall_s / times
    report("  time per operator, against 500,000", time_ratio, "times", at_most=1)
    memory_ratio = largest.peak_mb / compared.peak_mb / times
    report("  memory per operator, against 500,000", memory_ratio, "times", at_most=1)


def measure_races(compared: Usage, peer: Path | None, scratch: Path) -> None:
    ours = run_cold("export", demo_capture(COMPARED), "-o", scratch / "ours")
    report("export of 500,000 operators", ours.wall_s, "s")
    report("  peak memory", ours.peak_mb, "MB")
    files = summaries_in(scratch / "ours")
    pandas = sorted(run(sys.executable, "-c", _READ_CSV, *files) for _run in range(3))[1]
    report("pandas.read_csv of that op_summary", pandas.wall_s, "s")
    lead = pandas.wall_s / compared.wall_s
    report("  operator-types from the raw capture is faster by", lead, "times", at_least=1)
    if peer:
        theirs = peer_export(peer.resolve(), scratch)
        report("the vendor's export of the same capture", theirs.wall_s, "s")
        report("  peak memory", theirs.peak_mb, "MB")
        report("  export is faster by", theirs.wall_s / ours.wall_s, "times", at_least=15)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peer", type=Path, help="the vendor's msprof.py")
    parser.add_argument("--skip-largest", action="store_true", help="leave out 5 million operators")
    options = parser.parse_args()
    compared = statistics(COMPARED)
    measure_sizes(compared, options.skip_largest)
    with tempfile.TemporaryDirectory(dir=INPUTS) as scratch:
        measure_races(compared, options.peer, Path(scratch))


if __name__ == "__main__":
    main()
