"""The collector's record layouts, as NumPy dtypes.

The structures are packed and have gaps full of garbage, so each is declared by explicit offsets.
`np.concatenate` may repack such a dtype: join bytes, then view them.
"""

from typing import Any

import numpy as np

HOST_MAGIC = 0x5A5A
DEVICE_MAGIC = 0x6BD3
ALL_ONES_16 = 0xFFFF
ALL_ONES_32 = 0xFFFF_FFFF
ALL_ONES_64 = 0xFFFF_FFFF_FFFF_FFFF

Field = tuple[int, Any]


def _layout(size: int, /, **fields: Field) -> np.dtype:
    """A little-endian record of `size` bytes; each field is its (offset, type)."""
    return np.dtype(
        {
            "names": list(fields),
            "offsets": [offset for offset, _kind in fields.values()],
            "formats": [kind for _offset, kind in fields.values()],
            "itemsize": size,
        }
    ).newbyteorder("<")


_IDENTITY = {"magic": (0, "u2"), "level": (2, "u2"), "type": (4, "u4"), "thread": (8, "u4")}


def _host(size: int, **payload: Field) -> np.dtype:
    return _layout(size, **_IDENTITY, length=(12, "u4"), ticks=(16, "u8"), **payload)


# Host: api_event. An event, as opposed to a call, has all ones for its end.

API_EVENT = _layout(
    40, **_IDENTITY, request=(12, "u4"), begin=(16, "u8"), end=(24, "u8"), item=(32, "u8")
)

# Host: the compact family.

COMPACT = _host(64)
TASK_TRACK = _host(
    64,
    device=(24, "u2"),  # bits 12 to 15 are 1 for a DPU
    stream=(26, "u2"),
    task=(28, "u2"),
    flips=(30, "u2"),  # on the 950, the task id's high half
    task_type=(32, "u8"),
    kernel=(40, "u8"),  # from length 24
    blocks=(48, "u2"),  # these three from length 40
    argument_bytes=(50, "u2"),
    mix=(52, "u1"),  # bits 0 to 2 are the ratio
)
TASK_TRACK_V2 = _host(
    64,
    device=(24, "u2"),
    stream=(28, "u4"),
    task=(32, "u4"),
    task_type=(36, "u4"),
    kernel=(40, "u8"),
    blocks=(48, "u2"),
    argument_bytes=(50, "u2"),
    mix=(52, "u1"),
)
NODE_BASIC_INFO = _host(
    64,
    name=(24, "u8"),
    task_type=(32, "u4"),
    op_type=(36, "u8"),
    blocks=(44, "u2"),
    mix_ratio=(46, "u2"),
    hf32=(48, "u4"),
)
NODE_ATTR_INFO = _host(64, name=(24, "u8"), attribute_type=(32, "u4"), attribute=(36, "u8"))
EXPAND_STREAM_SPEC = _host(64, wide=(24, "u1"))
HCCL_OP_INFO = _host(
    64,
    flags=(24, "u1"),  # bit 0 relay, bit 1 retry
    data_type=(25, "u1"),
    algorithm=(26, "u8"),
    count=(34, "u8"),
    group=(42, "u8"),
)
CAPTURE_STREAM_INFO = _host(
    64,
    destroyed=(24, "u2"),
    stream=(26, "u2"),
    original_stream=(28, "u2"),
    model=(30, "u2"),
    device=(32, "u2"),
)
CAPTURE_STREAM_INFO_V2 = _host(
    64,
    device=(24, "u2"),
    destroyed=(26, "u1"),
    stream=(28, "u4"),
    original_stream=(32, "u4"),
    model=(36, "u4"),
)

# Host: the additional family.

ADDITIONAL = _host(256)
TENSOR = _layout(
    44, is_output=(0, "u4"), format=(4, "u4"), data_type=(8, "u4"), shape=(12, ("u4", 8))
)
TENSOR_INFO = _host(256, name=(24, "u8"), count=(32, "u4"), tensors=(36, (TENSOR, 5)))
CONTEXT_ID_INFO = _host(256, name=(24, "u8"), count=(32, "u4"), contexts=(36, ("u4", 55)))
FUSION_OP_INFO = _host(
    256,
    name=(24, "u8"),
    count=(32, "u4"),
    input_bytes=(36, "u8"),
    output_bytes=(44, "u8"),
    weight_bytes=(52, "u8"),
    workspace_bytes=(60, "u8"),
    total_bytes=(68, "u8"),
    originals=(76, ("u8", 8)),
)
GRAPH_ID_MAP = _host(256, model_name=(24, "u8"), graph=(32, "u4"), model=(36, "u4"))
HCCL_INFO = _host(
    256,
    name=(24, "u8"),
    tag=(32, "u8"),
    group=(40, "u8"),
    local_rank=(48, "u4"),
    remote_rank=(52, "u4"),
    rank_count=(56, "u4"),
    workflow_mode=(60, "u4"),
    plane=(64, "u4"),
    context=(68, "u4"),
    notify=(72, "u8"),
    stage=(80, "u4"),
    role=(84, "u4"),
    estimated_us=(88, "f8"),
    source_address=(96, "u8"),
    target_address=(104, "u8"),
    bytes=(112, "u8"),
    reduce=(120, "u4"),
    data_type=(124, "u4"),
    link=(128, "u4"),
    transport=(132, "u4"),
    rdma=(136, "u4"),
)
MULTI_THREAD = _host(256, count=(24, "u4"), workers=(28, ("u4", 25)))
TASK_MEMORY_INFO = _host(
    256,
    address=(24, "u8"),
    bytes=(32, "i8"),  # negative for a release
    name=(40, "u8"),
    total_allocated=(48, "u8"),
    total_reserved=(56, "u8"),
    device=(64, "u4"),
    device_type=(68, "u4"),
)
_MEMORY_APPLICATION = {
    "name": (24, "u8"),
    "address": (32, "u8"),
    "bytes": (40, "i8"),
    "total_bytes": (48, "u8"),
    "used_bytes": (56, "u8"),
    "device_type": (64, "u1"),
    "device": (65, "u1"),
}
# The vendor's two parsers disagree on this record's size, and no hardware sample settles it.
MEMORY_APPLICATION = _host(256, **_MEMORY_APPLICATION)
MEMORY_APPLICATION_PACKED = _host(66, **_MEMORY_APPLICATION)
_CAPTURED_OPERATOR = {
    "model": (24, "u4"),
    "device": (28, "u4"),
    "stream": (32, "u4"),
    "task": (36, "u4"),
    "task_type": (40, "u4"),
    "blocks": (44, "u2"),
    "mix_ratio": (46, "u2"),
    "name": (48, "u8"),
    "op_type": (56, "u8"),
    "attribute": (64, "u8"),
    "hf32": (80, "u4"),
    "count": (84, "u4"),
}
CAPTURE_OP_HEAD = _host(88, **_CAPTURED_OPERATOR)
"""In the variable family, any number of `TENSOR` follow this head."""
CAPTURE_OP_INFO = _host(256, **_CAPTURED_OPERATOR, tensors=(88, (TENSOR, 3)))
STATIC_OP_MEM = _host(
    256,
    bytes=(24, "i8"),
    name=(32, "u8"),
    first_node=(40, "u8"),
    last_node=(48, "u8"),
    total_bytes=(56, "u8"),
    parent=(64, "u8"),
    graph=(72, "u4"),
)
MC2_COMM_INFO = _host(
    256,
    group=(24, "u8"),
    rank_count=(32, "u4"),
    rank=(36, "u4"),
    user_rank=(40, "u4"),
    aicpu_stream=(44, "u4"),
    count=(48, "u4"),
    streams=(52, ("u4", 8)),
)
MSPROFTX = _host(
    256,
    style=(24, "u2"),  # 0 msproftx, 1 mstx
    segment=(26, "u2"),
    process=(36, "u4"),
    user_thread=(40, "u4"),
    category=(44, "u4"),
    event=(48, "u4"),
    begin=(64, "u8"),
    end=(72, "u8"),
    id=(80, "u8"),
    domain=(88, "u8"),
    text=(100, "S156"),
)

# Device. `word_s` and `word_t` hold the stream and task ids, in one of several packings.

_STARS = {"header": (0, "u2"), "magic": (2, "u2")}  # header: function, counter, SQE type
_PACKED_IDS = {"word_s": (4, "u2"), "word_t": (6, "u2")}
_PMU_TIMES = {"start": (112, "u8"), "end": (120, "u8")}

STARS_LOG = _layout(
    64,
    **_STARS,
    **_PACKED_IDS,
    ticks=(8, "u8"),
    sub_type=(16, "u1"),
    context=(18, "u2"),
    ffts=(20, "u2"),  # bits 13 to 15 are the FFTS type
    ffts_thread=(22, "u2"),
)
FFTS_PMU = _layout(
    128,
    **_STARS,
    **_PACKED_IDS,
    sub_type=(16, "u1"),
    flags=(17, "u1"),  # bit 2 overflow
    context=(18, "u2"),
    ffts=(20, "u2"),  # bits 13 to 15 FFTS type; for a block, bit 0 vector and bits 1 to 7 core
    sub_block=(28, "u2"),
    block=(30, "u2"),
    cycles=(32, "u8"),
    counters=(48, ("u8", 8)),
    **_PMU_TIMES,
)
STARS_LOG_950 = _layout(32, **_STARS, task=(4, "u4"), ticks=(8, "u8"))
FFTS_PMU_950 = _layout(
    128,
    **_STARS,
    task=(4, "u4"),
    cycles=(8, "u8"),
    flags=(17, "u1"),  # bit 0 main side, bit 1 MIX, bit 2 overflow
    core_kind=(20, "u1"),  # bit 0 vector
    core=(21, "u1"),
    sub_block=(24, "u2"),
    block=(26, "u2"),
    counters=(32, ("u8", 10)),
    **_PMU_TIMES,
)
HWTS_LOG = _layout(
    64,
    header=(0, "u1"),  # bits 0 to 2: 0 start, 1 end; bits 4 to 7 counter
    task_type=(1, "u1"),
    magic=(2, "u2"),
    task=(6, "u2"),
    ticks=(8, "u8"),
    stream=(16, "u4"),
)
AICORE_PMU = _layout(
    128,
    header=(0, "u1"),
    magic=(2, "u2"),
    task=(6, "u2"),
    cycles=(16, "u8"),
    counters=(32, ("u8", 8)),
    stream=(96, "u4"),
)

# ts_track mixes records of one size; the tag says which layout applies.

_TRACK = {"tag": (1, "u1"), "size": (2, "u2"), "ticks": (8, "u8")}
_STEP = {"iteration": (16, "u8"), "model": (24, "u8")}

TS_TRACK = _layout(40, **_TRACK)
STEP_POINT = _layout(40, **_TRACK, **_STEP, stream=(32, "u2"), task=(34, "u2"), point=(36, "u2"))
STEP_POINT_950 = _layout(
    40, **_TRACK, **_STEP, point=(32, "u2"), stream=(34, "u2"), task=(36, "u4")
)
TASK_STATE = _layout(
    40, **_TRACK, stream=(16, "u2"), task=(18, "u2"), task_type=(20, "u2"), state=(22, "u1")
)
FLIP = _layout(40, **_TRACK, stream=(16, "u2"), flips=(18, "u2"), task=(22, "u2"))
BLOCK_COUNT = _layout(
    40, **_TRACK, word_s=(16, "u2"), word_t=(18, "u2"), blocks=(20, "u2"), mix_ratio=(22, "u2")
)

LPM_ENTRY = _layout(16, ticks=(0, "u8"), value=(8, "u4"))
LPM = _layout(888, count=(0, "u4"), quantity=(4, "u4"), entries=(8, (LPM_ENTRY, 55)))
NPU_MEM = _layout(
    32, elapsed_us=(0, "u4"), event=(4, "u4"), ddr_bytes=(16, "u8"), hbm_bytes=(24, "u8")
)
NPU_MODULE_MEM = _layout(24, module=(0, "u4"), host_ticks=(8, "u8"), bytes=(16, "u8"))

# Device: sampled memory traffic. A count is of the events since the previous sample.

TRAFFIC = _layout(24, elapsed_us=(0, "u8"), count=(8, "u8"), event=(16, "u4"), unit=(20, "u4"))
"""The layout of both `hbm` and `llc`. A capture of version 2.0 has the next two instead."""
HBM_V2 = _layout(32, event=(8, "u4"), unit=(12, "u4"), count=(16, "u8"), wall_ns=(24, "u8"))
LLC_V2 = _layout(24, count=(4, "u4"), event=(8, "u4"), unit=(12, "u4"), wall_ns=(16, "u8"))
DDR = _layout(
    20,
    elapsed_us=(0, "u4"),
    count=(4, "u4"),
    event=(8, "u4"),
    unit=(12, "u4"),
    master=(16, "u4"),  # the one requester that was counted; all ones for every requester
)
QOS = _layout(64, ticks=(16, "u8"), values=(24, ("u4", 10)))

# stars_soc_profile mixes records of one size; the header's function says which layout applies.

_SOC = {**_STARS, "ticks": (8, "u8")}

SOC_SAMPLE = _layout(64, **_SOC)
ACCELERATOR_SAMPLE = _layout(
    64,
    **_SOC,
    accelerator=(18, "u2"),
    write_bandwidth=(32, "u8"),
    read_bandwidth=(40, "u8"),
    write_ost=(48, "u8"),  # requests outstanding
    read_ost=(56, "u8"),
)
SOC_LEVELS = _layout(64, **_SOC, levels=(32, "u2"))  # bits 0 to 2, and bits 3 to 10
SIO_SAMPLE = _layout(64, **_SOC, die=(18, "u2"), bytes=(32, ("u4", 8)))

# Device: aicpu.data. Its records have the host's header, but every time is in device ticks.

AICPU_TASK = _layout(
    116,
    name=(0, "u8"),
    tag=(8, "u8"),
    group=(16, "u8"),  # 0 for an entry that is not in use
    local_rank=(24, "u4"),
    remote_rank=(28, "u4"),
    rank_count=(32, "u4"),
    stage=(36, "u4"),
    notify=(40, "u8"),
    ticks=(48, "u8"),  # when the task was queued
    estimated_us=(56, "f8"),
    source_address=(64, "u8"),
    target_address=(72, "u8"),
    bytes=(80, "u8"),
    word_t=(88, "u2"),
    word_s=(96, "u2"),
    plane=(98, "u2"),
    reduce=(100, "u1"),
    data_type=(101, "u1"),
    link=(102, "u1"),
    transport=(103, "u1"),
    rdma=(104, "u1"),
    role=(105, "u1"),
    workflow_mode=(106, "u1"),
)
AICPU_TASKS = _host(256, entries=(24, (AICPU_TASK, 2)))
AICPU_COLLECTIVE = _host(
    256,
    flags=(24, "u1"),  # bit 0 relay, bit 1 retry
    data_type=(25, "u1"),
    algorithm=(26, "u8"),
    count=(34, "u8"),
    group=(42, "u8"),
    rank_count=(50, "u4"),
    word_s=(54, "u2"),  # the kernel's ids
    word_t=(56, "u2"),
)
AICPU_FLIP = _host(256, word_s=(24, "u2"), word_t=(26, "u2"), flips=(28, "u4"))
AICPU_MARK = _host(
    256,
    kernel_s=(24, "u2"),
    kernel_t=(26, "u2"),
    word_s=(28, "u2"),  # a task of the collective's main stream
    word_t=(30, "u2"),
    edge=(32, "u2"),  # 0 if that is its first task, 1 if its last
)
COMMUNICATION_TURN = _host(
    256,
    times=(24, ("u8", 7)),
    bytes=(80, "u8"),
    rank=(88, "u4"),
    word_s=(92, "u2"),
    word_t=(94, "u2"),
    turn_count=(97, "u1"),
    turn=(98, "u1"),
)
COMPUTE_TURN = _host(
    256,
    times=(24, ("u8", 3)),
    bytes=(48, "u8"),
    rank=(56, "u4"),
    word_s=(60, "u2"),
    word_t=(62, "u2"),
    turn_count=(65, "u1"),
    turn=(66, "u1"),
)
