"""Raw level 1 captures, cold: speed, memory, and `export` against the vendor's.

    python -m benchmarks.raw [--peer PATH/TO/msprof/analysis/msprof/msprof.py]

The peer is Ascend/msprof with its native library built.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import INPUTS, Usage, demo_capture, report, run, run_cold, warmed

SMALL, COMPARED, LARGE = 100_000, 200_000, 1_000_000


def statistics(operators: int, table: str = "operator-types") -> Usage:
    """The median of three runs from the capture to a statistics table."""
    capture = warmed(demo_capture(operators))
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


def measure_sizes() -> None:
    report("100,000 operators to operator-types", statistics(SMALL).wall_s, "s", at_most=1.5)
    large = statistics(LARGE)
    report("1 million operators to operator-types", large.wall_s, "s", at_most=6)
    report("  peak memory", large.peak_mb, "MB", at_most=2500)
    whole = statistics(LARGE, table="operator-shapes")
    report("  with tensors and counters, to operator-shapes", whole.wall_s, "s", at_most=6)
    report("  peak memory", whole.peak_mb, "MB", at_most=2500)


def measure_export(peer: Path | None, scratch: Path) -> None:
    capture = warmed(demo_capture(COMPARED))
    ours = sorted(run_cold("export", capture, "-o", scratch / "ours") for _run in range(5))[2]
    report(f"export of {COMPARED:,} operators, median of five", ours.wall_s, "s", at_most=1.5)
    report("  peak memory", ours.peak_mb, "MB")
    summaries_in(scratch / "ours")
    if peer:
        theirs = peer_export(peer.resolve(), scratch)
        report("the vendor's export of the same capture", theirs.wall_s, "s")
        report("  peak memory", theirs.peak_mb, "MB")
        report("  export is faster by", theirs.wall_s / ours.wall_s, "times", at_least=40)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peer", type=Path, help="the vendor's msprof.py")
    options = parser.parse_args()
    measure_sizes()
    with tempfile.TemporaryDirectory(dir=INPUTS) as scratch:
        measure_export(options.peer, Path(scratch))


if __name__ == "__main__":
    main()
