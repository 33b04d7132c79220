"""The blocks of device memory that a database saw allocated."""

import numpy as np

from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.database.connection import DEVICE, TIME, Database, integer
from ascend_viewer.readers.database.spans import Spans
from ascend_viewer.readers.pairing import closing_rows


def allocations_in(spans: Spans) -> Frame:
    database = spans.database
    blocks = database.read(
        "OP_MEMORY",
        device=DEVICE,
        name=integer("name"),
        bytes=integer("size"),
        allocated_ns=integer("allocationTime"),
        released_ns=integer("releaseTime"),
        total_allocated=integer("allocationTotalAllocated"),
        total_reserved=integer("allocationTotalReserved"),
        release_total_allocated=integer("releaseTotalAllocated"),
        release_total_reserved=integer("releaseTotalReserved"),
    )
    if not len(blocks):
        return _cann_allocations(database)
    names = database.strings(blocks["name"])
    # torch_npu merges CANN's blocks in. Only their times tell them from PyTorch's.
    cann_ns = database.read("NPU_OP_MEM", time_ns=TIME)["time_ns"]
    is_cann = np.isin(blocks["allocated_ns"], cann_ns[known(cann_ns)]) | names.matches("^cann::")
    return blocks.assign(name=names, component=Text.coded(is_cann.astype(int), ("PTA", "GE")))


def _cann_allocations(database: Database) -> Frame:
    """Blocks from allocate and release events: each ends at the next event at its address."""
    events = database.read(
        "NPU_OP_MEM",
        device=DEVICE,
        allocated_ns=TIME,
        address=integer("addr"),
        action=integer("type"),
        name=integer("operatorName"),
        component=integer("component"),
        bytes=integer("size"),
        total_allocated=integer("totalAllocate"),
        total_reserved=integer("totalReserve"),
    )
    events = events.take(stable_order(events["allocated_ns"]))
    allocates = database.strings(events["action"]).isin("allocate")
    releases = closing_rows(allocates, events["device"], events["address"])
    blocks = events.take(allocates)
    return blocks.select(
        "device", "allocated_ns", "bytes", "total_allocated", "total_reserved"
    ).assign(
        name=database.strings(blocks["name"]),
        component=database.strings(blocks["component"]),
        released_ns=take_or_unknown(events["allocated_ns"], releases),
        release_total_allocated=take_or_unknown(events["total_allocated"], releases),
        release_total_reserved=take_or_unknown(events["total_reserved"], releases),
    )
