"""One rank's `PROF_…` folder."""

from collections.abc import Iterable
from pathlib import Path

from ascend_viewer.demo.device import DeviceWriter
from ascend_viewer.demo.host import HostWriter
from ascend_viewer.demo.machine import Worker, write_metadata
from ascend_viewer.demo.operators import Operator
from ascend_viewer.demo.schedule import Stretch
from ascend_viewer.demo.tasks import Streams


def write_capture(
    parent: Path, worker: Worker, operators: list[Operator], stretches: Iterable[Stretch]
) -> None:
    capture = parent / worker.capture_name
    host = HostWriter(capture / "host", worker, operators)
    device = DeviceWriter(capture / f"device_{worker.rank}", worker.rank, operators)
    streams = Streams(operators)
    length_ns = 0
    for stretch in stretches:
        tasks = streams.tasks_of(stretch.executions)
        host.write(stretch.executions, tasks)
        device.write(stretch.steps, tasks)
        length_ns = stretch.end_ns
    host.finish()
    write_metadata(capture, worker, length_ns)
