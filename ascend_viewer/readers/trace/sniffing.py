"""A trace's rank, devices and times, from samples of its text so that discovery is quick."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ascend_viewer.model.sources import Facts
from ascend_viewer.model.strays import find_strays
from ascend_viewer.readers.trace.cells import from_base
from ascend_viewer.readers.trace.stream import base_time_ns
from ascend_viewer.readers.trace.trace import unpack_pid

_END_BYTES = 16 * 1024
_WINDOW_BYTES = 4 * 1024
_WINDOW_COUNT = 40

_DEVICE_LABEL = re.compile(rb'"NPU (\d{1,6})"')
_STATED_DEVICE = re.compile(rb'"device_id"\s*:\s*"?(\d{1,6})')
_STATED_RANK = re.compile(rb'"distributedInfo"\s*:\s*\{[^{}]{0,200}?"rank"\s*:\s*(\d{1,9})')
_TASK_PID = re.compile(rb'"pid"\s*:\s*(\d{1,18})[^{}]{0,200}\{[^{}]{0,200}"Physic Stream Id"')
_KINETO_EVENT = re.compile(rb'"cat"\s*:\s*"(?:[kK]ernel|gpu_mem|\w{1,16}_runtime)')
_KERNEL_DEVICE = re.compile(rb'"cat"\s*:\s*"[kK]ernel"[^{]{0,2000}?"pid"\s*:\s*(\d{1,3})\b')
_TIME_US = re.compile(rb'"ts"\s*:\s*"?(\d{1,16})[.",\s}]')
_LATEST_US = 4 * 10**15


def sniff(files: Sequence[Path], device: int | None) -> tuple[Facts, tuple[int | None, ...] | None]:
    """The facts, and the devices for `Source`. The capture's bounds are those of the samples.

    `device` is the one in the files' names. A single device found in their text is stated only as
    a fact, so that the trace serves its process's rank even if a CSV numbers it differently.
    """
    windows = [window for file in dict.fromkeys([files[0], files[-1]]) for window in _windows(file)]
    head = windows[0] if windows else b""
    task_pids = {int(found[1]) for found in map(_first_task, windows) if found}
    labelled = {int(number) for window in windows for number in _DEVICE_LABEL.findall(window)}
    packed = {number for pid in task_pids if (number := unpack_pid(pid)[1]) is not None}
    devices = sorted(labelled | packed) if len(packed) > len(labelled) else sorted(labelled)
    covered: tuple[int | None, ...] | None = tuple(devices) if len(devices) > 1 else (device,)
    rank = _number(_STATED_RANK, head)
    if not devices and (b'"schemaVersion"' in head or any(map(_KINETO_EVENT.search, windows))):
        # Kineto labels every device of the machine, so only kernels tell which ones were used.
        devices = sorted({int(n) for window in windows for n in _KERNEL_DEVICE.findall(window)})
        covered = tuple(devices) if len(devices) == 1 and rank is not None else None
    if device is None:
        device = devices[0] if len(devices) == 1 else _number(_STATED_DEVICE, head)
    processes = {unpack_pid(pid)[0] for pid in task_pids}
    start_ns, end_ns = _bounds_ns(windows, base_time_ns(files[0]))
    facts = Facts(
        rank=rank,
        device=device,
        process=processes.pop() if len(processes) == 1 else None,
        capture_start_ns=start_ns,
        capture_end_ns=end_ns,
    )
    return facts, covered


def _windows(file: Path) -> Iterator[bytes]:
    """All of a small file; evenly spaced parts of a large one, with its head and tail."""
    with contextlib.suppress(OSError), file.open("rb") as stream:
        tail = max(file.stat().st_size - _END_BYTES, _END_BYTES)
        yield stream.read(_END_BYTES)
        for offset in range(_END_BYTES, tail, max(tail // _WINDOW_COUNT, _WINDOW_BYTES)):
            stream.seek(offset)
            yield stream.read(_WINDOW_BYTES)
        stream.seek(tail)
        yield stream.read(_END_BYTES)


def _first_task(window: bytes) -> re.Match[bytes] | None:
    mark = window.find(b'"Physic Stream Id"', 400)
    return _TASK_PID.search(window, max(mark - 400, 0), max(mark, 400) + 20)


def _number(pattern: re.Pattern[bytes], text: bytes) -> int | None:
    found = pattern.search(text)
    return int(found[1]) if found else None


def _bounds_ns(windows: list[bytes], base_ns: int) -> tuple[int | None, int | None]:
    whole = (windows[0], windows[-1]) if windows else ()
    found = [time for window in whole for time in _TIME_US.findall(window)]
    found += [first[1] for first in map(_TIME_US.search, windows) if first]
    time_ns = np.array([us * 1000 for us in map(int, found) if us < _LATEST_US], np.int64)
    time_ns = from_base(time_ns, base_ns)
    time_ns = time_ns[~find_strays(time_ns)]
    return (int(time_ns.min()), int(time_ns.max())) if len(time_ns) else (None, None)
