"""What every benchmark shares: inputs that are made once, cold processes, and the result line."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import psutil

INPUTS = Path(os.environ.get("ASCEND_VIEWER_BENCH") or Path(tempfile.gettempdir(), "ascend-bench"))
VIEWER = (sys.executable, "-m", "ascend_viewer")
_WATCH_EVERY_S = 0.05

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


def warmed(path: Path) -> Path:
    """Read it once, so that a run measures the program and not the disk."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb") as stream:
            while stream.read(2**24):
                pass
    return path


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


class Stage(NamedTuple):
    """From one line of a process's output to the next."""

    line: str
    wall_s: float
    resident_mb: float
    """The peak over the process and all its children, mapped files included."""
    private_mb: float
    """The same without the pages of files, which the system can take back."""


def run_in_stages(*command: object) -> list[Stage]:
    """A stage for each line that it prints, and a last one until it has ended."""
    stages: list[Stage] = []
    peaks = [0, 0]

    def watch() -> None:
        while process.returncode is None:
            with suppress(psutil.Error):
                uses = [one.memory_info() for one in (process, *process.children(recursive=True))]
                peaks[0] = max(peaks[0], sum(use.rss for use in uses))
                peaks[1] = max(peaks[1], sum(use.rss - use.shared for use in uses))
            time.sleep(_WATCH_EVERY_S)

    started = time.perf_counter()
    with psutil.Popen(
        [str(part) for part in command], stdout=subprocess.PIPE, text=True
    ) as process:
        threading.Thread(target=watch, daemon=True).start()
        for line in chain(process.stdout, [""]):
            if not line and process.wait():
                raise SystemExit(f"failed: {' '.join(map(str, command))}")
            now = time.perf_counter()
            stages.append(Stage(line.rstrip(), now - started, peaks[0] / 1e6, peaks[1] / 1e6))
            started, peaks[:] = now, (0, 0)
    return stages


def in_all(stages: list[Stage]) -> Stage:
    lines, walls_s, resident_mb, private_mb = zip(*stages, strict=True)
    return Stage("\n".join(lines), sum(walls_s), max(resident_mb), max(private_mb))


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
