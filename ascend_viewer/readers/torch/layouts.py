"""The fixed parts of torch_npu's records, packed and little-endian, and their numbers."""

import numpy as np

OPERATOR_FILE = "torch.op_range"
QUEUE_FILE = "torch.op_mark"
MEMORY_FILE = "torch.memory_usage"
PYTHON_FILE = "torch.python_tracer_func"
PYTHON_NAMES_FILE = "torch.python_tracer_hash"
GC_FILE = "torch.gc_record"

ENVELOPE = np.dtype([("tag", "<u2"), ("length", "<u4")])
"""Precedes each record of most files, and each text field after a record's fixed part."""


def _int64s(names: str) -> list[tuple[str, str]]:
    return [(name, "<i8") for name in names.split()]


def _int8s(names: str) -> list[tuple[str, str]]:
    return [(name, "i1") for name in names.split()]


_OPERATOR = _int64s("start end sequence process thread end_thread forward_thread")
OPERATOR = np.dtype(_OPERATOR + _int8s("scope is_async"))
OPERATOR_WITHOUT_SCOPE = np.dtype(_OPERATOR + _int8s("is_async"))
"""An operator's layout up to release 6.0.rc2."""

QUEUE_MARK = np.dtype(_int64s("time category correlation thread process"))
ENQUEUE_START, ENQUEUE_END, DEQUEUE_START, DEQUEUE_END = range(4)

PYTHON_NAME = np.dtype(_int64s("key"))
PYTHON_EVENT = np.dtype(_int64s("time thread process key") + _int8s("event"))
CALL, RETURN, C_CALL, C_RETURN = range(4)

GC = np.dtype(_int64s("process start end"))


def _memory(totals: str, details: str) -> np.dtype:
    return np.dtype(
        _int64s(f"address time bytes allocated reserved {totals}")
        + _int8s(f"device_type device {details}")
        + _int64s("thread process")
    )


MEMORY = _memory("active stream", "pool action allocator")
MEMORY_BY_SIZE = {
    layout.itemsize: layout
    for layout in (
        MEMORY,
        _memory("active stream", "action allocator"),  # 6.0.rc2 to 7.0
        _memory("active stream", "action"),  # 6.0.rc1
        _memory("", ""),  # 5.0
    )
}
NPU, OLD_NPU = 20, 9
"""The device type since PyTorch 2.1, and before."""
ALLOCATE, RELEASE, REUSABLE = range(3)
WORKSPACE_POOL = 1
INTERNAL_ALLOCATOR = 0
MOST_DEVICES = 16
