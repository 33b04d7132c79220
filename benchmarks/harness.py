"""What every benchmark shares: inputs that are made once, cold processes, and the result line."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

INPUTS = Path(os.environ.get("ASCEND_VIEWER_BENCH") or Path(tempfile.gettempdir(), "ascend-bench"))
VIEWER = (sys.executable, "-m", "ascend_viewer")

# An installed program has its bytecode; without it every process would be timed compiling.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Resident memory of the largest process."""
    output: str


def made_once(name: str, write: Callable[[Path], object]) -> Path:
    """A folder of input that `write` fills the first time it is asked for."""
    folder = INPUTS / name
    if not folder.exists():
        draft = INPUTS / f"{name}.unfinished"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        write(draft)
        draft.rename(folder)
    return folder


def demo_capture(operators: int) -> Path:
    """A raw level 1 capture with shapes and counters."""
    return made_once(
        f"raw-{operators}",
        lambda folder: run(*VIEWER, "demo", "-o", folder, "--operators", operators),
    )


@contextmanager
def empty_cache() -> Iterator[None]:
    """Make imports cold, here and in child processes."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ASCEND_VIEWER_CACHE"] = folder
        try:
            yield
        finally:
            del os.environ["ASCEND_VIEWER_CACHE"]


def run(*command: object) -> Usage:
    """Run a whole process and measure it."""
    started = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE) as process:
        output = process.stdout.read().decode()
        _pid, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - started
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Usage(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def run_cold(*arguments: object) -> Usage:
    """Run `ascend-viewer` with an empty cache."""
    with empty_cache():
        return run(*VIEWER, *arguments)


def report(
    what: str, value: float, unit: str, at_most: float | None = None, at_least: float | None = None
) -> None:
    verdict = ""
    if at_most is not None:
        verdict = f"at most {at_most:,g}: {'met' if value <= at_most else 'MISSED'}"
    elif at_least is not None:
        verdict = f"at least {at_least:,g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{what:<64} {value:>10,.3f} {unit:<6} {verdict}", flush=True)
