"""Small captures whose collectives the AI CPU expands."""

import struct

from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Level
from tests.support.raw_capture import RawCapture, add_task

GROUP = 5862276093215481612
"""That of `add_task`."""
KERNEL_STREAM, MAIN, SIDE = 11, 12, 13
WAIT, COPY, TILE_WAIT = 7, 11, 20
"""Types of task in the device's log."""
NO_RANK = 0xFFFF_FFFF
FILE = "device_0/data/aicpu.data.0.slice_0"


class ExpandedCapture(RawCapture):
    """Its `aicpu.data` is packed from the vendor's structures, not from the reader's layouts."""

    def record(self, kind, ticks, payload):
        head = struct.pack("<HHIIIQ", 0x5A5A, 6000, kind, 1, len(payload), ticks)
        self.files[FILE] += (head + payload).ljust(256, b"\0")

    def list_streams(self, kernel_stream=KERNEL_STREAM, streams=(MAIN, SIDE), group=GROUP):
        said = {"aicpu_stream": kernel_stream, "count": len(streams), "streams": list(streams)}
        self.host("mc2_comm_info", layouts.MC2_COMM_INFO, group=group, **said)

    def kernel(self, ticks, name, start, end, task, stream=KERNEL_STREAM):
        self.node(ticks, name, core=1)
        self.launch(ticks + 2, task, "KERNEL_AICPU", stream=stream)
        self.run(start, end, task, stream)

    def collective(self, ticks, start, end, task, kernel=None):
        """The host's all-reduce. `kernel` is when the kernel that expands it starts and ends."""
        self.call(Level.NODE, 5, ticks, ticks + 30, self.hash("hcom_allReduce_"))
        said = {"name": self.hash("hcom_allReduce_"), "op_type": self.hash("hcom_allReduce_")}
        self.host("node_basic_info", layouts.NODE_BASIC_INFO, ticks=ticks + 1, task_type=9, **said)
        add_task(self, ticks + 20, "Notify_Wait", (start, end, task, 4))
        if kernel:
            self.kernel(ticks + 5, "allreduceAicpuKernel", *kernel, task)
            payload = struct.pack("<BBQQQIHI", 2, 3, 0, 64, GROUP, 2, KERNEL_STREAM, task)
            self.record(10, kernel[0] + 1, payload)

    def queue(self, ticks, name, run, kind=COPY, size=0, peer=NO_RANK, link=255, rdma=255):
        """`run` is (start, end, task, stream); without a start, the task never runs."""
        start, end, task, stream = run
        transport = 1 if rdma != 255 else 0 if kind == COPY else 2
        entry = struct.pack("<3Q4I2Qd", self.hash(name), 0, GROUP, 0, peer, 2, 0, 0, ticks, 0)
        entry += struct.pack("<3Q2I2H", 0, 0, size, task, 0, stream, 0)
        self.record(13, 0, entry + bytes([255, 255, link, transport, rdma]))
        if start is not None:
            self.run(start, end, task, stream, kind=kind)

    def mark(self, ticks, task, is_last):
        self.record(12, ticks, struct.pack("<5H", KERNEL_STREAM, 0, MAIN, task, is_last))

    def flip(self, count, queued=None, logged=None, stream=MAIN):
        if queued is not None:
            self.record(11, queued, struct.pack("<HHI", stream, 0, count))
        if logged is not None:
            self.device("ts_track", layouts.FLIP, tag=14, ticks=logged, stream=stream, flips=count)


def two_all_reduces(*, marks=True, streams=True, second_ids=10):
    """The second's kernel runs, and its side stream begins to wait, during the first."""
    capture = ExpandedCapture()
    if streams:
        capture.list_streams()
    for number, (start, queued) in enumerate(((1000, 1100), (3000, 1500))):
        first, hccs = second_ids * number, {"peer": 1, "link": 5}
        capture.collective(100 + 50 * number, start, start + 1900, number, (queued, queued + 300))
        capture.queue(queued + 10, "Notify_Wait", (start + 200, start + 250, first, MAIN), WAIT)
        side_start = 2500 if number else 1150
        capture.queue(queued + 20, "Notify_Wait", (side_start, start + 260, first, SIDE), WAIT)
        copy = start + 300, start + 1300, first + 1, SIDE
        capture.queue(queued + 30, "Memcpy", copy, size=50_000 * (number + 1), **hccs)
        copy = start + 1400, start + 1800, first + 1, MAIN
        capture.queue(queued + 40, "Memcpy", copy, size=8000, link=0)
        if marks:
            capture.mark(queued + 5, first, is_last=False)
            capture.mark(queued + 50, first + 1, is_last=True)
    return capture


def fused_matmul(*, name="MatmulAllReduceMc2AicpuKernel", streams=True, level=1):
    """A matmul of 1,000 ns, beside which one tile is sent between 1,100 and 1,900."""
    capture = ExpandedCapture(level=level)
    if streams:
        capture.list_streams()
    capture.kernel(100, name, 990, 2010, task=7)
    capture.operator(950, "MatmulAllReduce", task=3, duration=1000)
    capture.queue(1010, "Inter_Processor_Sync", (1100, 1400, 0, MAIN), TILE_WAIT)
    capture.queue(1020, "Notify_Wait", (1050, 1410, 0, SIDE), WAIT)
    capture.queue(1030, "Reduce_Inline", (1420, 1920, 1, SIDE), size=25_000, peer=1, link=4)
    capture.queue(1040, "Notify_Wait", (1410, 1900, 1, MAIN), WAIT)
    times = (1000, 1001, 1003, 1006, 1010, 1900, 1950)
    capture.record(4, 0, struct.pack("<8QIHH3B", *times, 25_000, 0, KERNEL_STREAM, 7, 0, 1, 0))
    capture.record(5, 0, struct.pack("<4QIHH3B", 1000, 1020, 1400, 0, 0, 2, 3, 0, 1, 0))
    if level == 0:
        del capture.files[FILE]
    return capture
