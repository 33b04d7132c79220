"""The record layouts, stated a second time from the vendor's structures.

The other tests write their captures with the reader's own layouts, so a wrong offset would not
show there. Nothing here is derived from those layouts.
"""

import struct

import numpy as np
import pytest

from ascend_viewer.readers.raw.format import layouts
from tests.support.raw_capture import RawCapture, rows

IDENTITY = "0 H magic, 2 H level, 4 I type, 8 I thread"
HOST = f"{IDENTITY}, 12 I length, 16 Q ticks"
BLOCKS = "40 Q kernel, 48 H blocks, 50 H argument_bytes, 52 B mix"
APPLICATION = (
    f"{HOST}, 24 Q name, 32 Q address, 40 q bytes, 48 Q total_bytes, 56 Q used_bytes, "
    "64 B device_type, 65 B device"
)
CAPTURED = (
    f"{HOST}, 24 I model, 28 I device, 32 I stream, 36 I task, 40 I task_type, 44 H blocks, "
    "46 H mix_ratio, 48 Q name, 56 Q op_type, 64 Q attribute, 80 I hf32, 84 I count"
)
STARS = "0 H header, 2 H magic"
TRACK = "1 B tag, 2 H size, 8 Q ticks"

# The size, and then each field's offset, `struct` format and name.
RECORDS = {
    "API_EVENT": (40, f"{IDENTITY}, 12 I request, 16 Q begin, 24 Q end, 32 Q item"),
    "COMPACT": (64, HOST),
    "TASK_TRACK": (
        64,
        f"{HOST}, 24 H device, 26 H stream, 28 H task, 30 H flips, 32 Q task_type, {BLOCKS}",
    ),
    "TASK_TRACK_V2": (64, f"{HOST}, 24 H device, 28 I stream, 32 I task, 36 I task_type, {BLOCKS}"),
    "NODE_BASIC_INFO": (
        64,
        f"{HOST}, 24 Q name, 32 I task_type, 36 Q op_type, 44 H blocks, 46 H mix_ratio, 48 I hf32",
    ),
    "NODE_ATTR_INFO": (64, f"{HOST}, 24 Q name, 32 I attribute_type, 36 Q attribute"),
    "EXPAND_STREAM_SPEC": (64, f"{HOST}, 24 B wide"),
    "HCCL_OP_INFO": (
        64,
        f"{HOST}, 24 B flags, 25 B data_type, 26 Q algorithm, 34 Q count, 42 Q group",
    ),
    "CAPTURE_STREAM_INFO": (
        64,
        f"{HOST}, 24 H destroyed, 26 H stream, 28 H original_stream, 30 H model, 32 H device",
    ),
    "CAPTURE_STREAM_INFO_V2": (
        64,
        f"{HOST}, 24 H device, 26 B destroyed, 28 I stream, 32 I original_stream, 36 I model",
    ),
    "ADDITIONAL": (256, HOST),
    "TENSOR": (44, "0 I is_output, 4 I format, 8 I data_type, 12 8I shape"),
    "TENSOR_INFO": (256, f"{HOST}, 24 Q name, 32 I count, 36 220s tensors"),
    "CONTEXT_ID_INFO": (256, f"{HOST}, 24 Q name, 32 I count, 36 55I contexts"),
    "FUSION_OP_INFO": (
        256,
        f"{HOST}, 24 Q name, 32 I count, 36 Q input_bytes, 44 Q output_bytes, 52 Q weight_bytes, "
        "60 Q workspace_bytes, 68 Q total_bytes, 76 8Q originals",
    ),
    "GRAPH_ID_MAP": (256, f"{HOST}, 24 Q model_name, 32 I graph, 36 I model"),
    "HCCL_INFO": (
        256,
        f"{HOST}, 24 Q name, 32 Q tag, 40 Q group, 48 I local_rank, 52 I remote_rank, "
        "56 I rank_count, 60 I workflow_mode, 64 I plane, 68 I context, 72 Q notify, 80 I stage, "
        "84 I role, 88 d estimated_us, 96 Q source_address, 104 Q target_address, 112 Q bytes, "
        "120 I reduce, 124 I data_type, 128 I link, 132 I transport, 136 I rdma",
    ),
    "MULTI_THREAD": (256, f"{HOST}, 24 I count, 28 25I workers"),
    "TASK_MEMORY_INFO": (
        256,
        f"{HOST}, 24 Q address, 32 q bytes, 40 Q name, 48 Q total_allocated, "
        "56 Q total_reserved, 64 I device, 68 I device_type",
    ),
    "MEMORY_APPLICATION": (256, APPLICATION),
    "MEMORY_APPLICATION_PACKED": (66, APPLICATION),
    "CAPTURE_OP_HEAD": (88, CAPTURED),
    "CAPTURE_OP_INFO": (256, f"{CAPTURED}, 88 132s tensors"),
    "STATIC_OP_MEM": (
        256,
        f"{HOST}, 24 q bytes, 32 Q name, 40 Q first_node, 48 Q last_node, 56 Q total_bytes, "
        "64 Q parent, 72 I graph",
    ),
    "MC2_COMM_INFO": (
        256,
        f"{HOST}, 24 Q group, 32 I rank_count, 36 I rank, 40 I user_rank, 44 I aicpu_stream, "
        "48 I count, 52 8I streams",
    ),
    "MSPROFTX": (
        256,
        f"{HOST}, 24 H style, 26 H segment, 36 I process, 40 I user_thread, 44 I category, "
        "48 I event, 64 Q begin, 72 Q end, 80 Q id, 88 Q domain, 100 156s text",
    ),
    "STARS_LOG": (
        64,
        f"{STARS}, 4 H word_s, 6 H word_t, 8 Q ticks, 16 B sub_type, 18 H context, 20 H ffts, "
        "22 H ffts_thread",
    ),
    "FFTS_PMU": (
        128,
        f"{STARS}, 4 H word_s, 6 H word_t, 16 B sub_type, 17 B flags, 18 H context, 20 H ffts, "
        "28 H sub_block, 30 H block, 32 Q cycles, 48 8Q counters, 112 Q start, 120 Q end",
    ),
    "STARS_LOG_950": (32, f"{STARS}, 4 I task, 8 Q ticks"),
    "FFTS_PMU_950": (
        128,
        f"{STARS}, 4 I task, 8 Q cycles, 17 B flags, 20 B core_kind, 21 B core, 24 H sub_block, "
        "26 H block, 32 10Q counters, 112 Q start, 120 Q end",
    ),
    "HWTS_LOG": (64, "0 B header, 1 B task_type, 2 H magic, 6 H task, 8 Q ticks, 16 I stream"),
    "AICORE_PMU": (
        128,
        "0 B header, 2 H magic, 6 H task, 16 Q cycles, 32 8Q counters, 96 I stream",
    ),
    "TS_TRACK": (40, TRACK),
    "STEP_POINT": (40, f"{TRACK}, 16 Q iteration, 24 Q model, 32 H stream, 34 H task, 36 H point"),
    "STEP_POINT_950": (
        40,
        f"{TRACK}, 16 Q iteration, 24 Q model, 32 H point, 34 H stream, 36 I task",
    ),
    "TASK_STATE": (40, f"{TRACK}, 16 H stream, 18 H task, 20 H task_type, 22 B state"),
    "FLIP": (40, f"{TRACK}, 16 H stream, 18 H flips, 22 H task"),
    "BLOCK_COUNT": (40, f"{TRACK}, 16 H word_s, 18 H word_t, 20 H blocks, 22 H mix_ratio"),
    "LPM_ENTRY": (16, "0 Q ticks, 8 I value"),
    "LPM": (888, "0 I count, 4 I quantity, 8 880s entries"),
    "NPU_MEM": (32, "0 I elapsed_us, 4 I event, 16 Q ddr_bytes, 24 Q hbm_bytes"),
    "NPU_MODULE_MEM": (24, "0 I module, 8 Q host_ticks, 16 Q bytes"),
    "TRAFFIC": (24, "0 Q elapsed_us, 8 Q count, 16 I event, 20 I unit"),
    "HBM_V2": (32, "8 I event, 12 I unit, 16 Q count, 24 Q wall_ns"),
    "LLC_V2": (24, "4 I count, 8 I event, 12 I unit, 16 Q wall_ns"),
    "DDR": (20, "0 I elapsed_us, 4 I count, 8 I event, 12 I unit, 16 I master"),
    "QOS": (64, "16 Q ticks, 24 10I values"),
    "SOC_SAMPLE": (64, f"{STARS}, 8 Q ticks"),
    "ACCELERATOR_SAMPLE": (
        64,
        f"{STARS}, 8 Q ticks, 18 H accelerator, 32 Q write_bandwidth, 40 Q read_bandwidth, "
        "48 Q write_ost, 56 Q read_ost",
    ),
    "SOC_LEVELS": (64, f"{STARS}, 8 Q ticks, 32 H levels"),
    "SIO_SAMPLE": (64, f"{STARS}, 8 Q ticks, 18 H die, 32 8I bytes"),
    "AICPU_TASK": (
        116,
        "0 Q name, 8 Q tag, 16 Q group, 24 I local_rank, 28 I remote_rank, 32 I rank_count, "
        "36 I stage, 40 Q notify, 48 Q ticks, 56 d estimated_us, 64 Q source_address, "
        "72 Q target_address, 80 Q bytes, 88 H word_t, 96 H word_s, 98 H plane, 100 B reduce, "
        "101 B data_type, 102 B link, 103 B transport, 104 B rdma, 105 B role, 106 B workflow_mode",
    ),
    "AICPU_TASKS": (256, f"{HOST}, 24 232s entries"),
    "AICPU_COLLECTIVE": (
        256,
        f"{HOST}, 24 B flags, 25 B data_type, 26 Q algorithm, 34 Q count, 42 Q group, "
        "50 I rank_count, 54 H word_s, 56 H word_t",
    ),
    "AICPU_FLIP": (256, f"{HOST}, 24 H word_s, 26 H word_t, 28 I flips"),
    "AICPU_MARK": (
        256,
        f"{HOST}, 24 H kernel_s, 26 H kernel_t, 28 H word_s, 30 H word_t, 32 H edge",
    ),
    "COMMUNICATION_TURN": (
        256,
        f"{HOST}, 24 7Q times, 80 Q bytes, 88 I rank, 92 H word_s, 94 H word_t, 97 B turn_count, "
        "98 B turn",
    ),
    "COMPUTE_TURN": (
        256,
        f"{HOST}, 24 3Q times, 48 Q bytes, 56 I rank, 60 H word_s, 62 H word_t, 65 B turn_count, "
        "66 B turn",
    ),
}


@pytest.mark.parametrize("name", [n for n, v in vars(layouts).items() if isinstance(v, np.dtype)])
def test_every_field_is_read_from_its_offset(name):
    size, fields = RECORDS[name]
    data = bytes(0x80 + index % 113 for index in range(size))  # the top bit shows a wrong sign
    (record,) = np.frombuffer(data, getattr(layouts, name))
    expected = {
        field: list(struct.unpack_from(f"<{form}", data, int(offset)))
        for offset, form, field in map(str.split, fields.split(", "))
    }
    read = {field: np.ravel(record[field]) for field in record.dtype.names}
    assert expected == {
        field: [data_of(values)] if values.dtype.names else values.tolist()
        for field, values in read.items()
    }


def data_of(entries):
    return entries.view(np.uint8).tobytes()


def padded(size, *records):
    """Records in hexadecimal. As in real files, the unused bytes are not zero."""
    return b"".join(bytes.fromhex(record).ljust(size, b"\xee") for record in records)


def literal_matmul(chip, **settings):
    """The host launches a MatMul as task 0x0102 of stream 5, on thread 7 at tick 1,002."""
    capture = RawCapture(chip=chip, **settings)
    node = "5a5a 1027 00000000 07000000 00000000 e903000000000000"
    name, op_type = "1100000000000000", "1200000000000000"
    files = {
        "unaging.additional.hash_dic": b"17:MatMul_3\n18:MatMul\n",
        "aging.api_event.data": padded(
            40, f"5a5a 1027 05000000 07000000 00000000 e803000000000000 f203000000000000 {name}"
        ),
        "aging.compact.task_track": padded(
            64,
            "5a5a 8813 00000000 07000000 18000000 ea03000000000000"
            "0000 0500 0201 0000 0000000000000000 0000000000000000",
        ),
        "aging.compact.node_basic_info": padded(
            64, f"{node} {name} 00000000 {op_type} 0200 0000 01000000"
        ),
        "aging.additional.tensor_info": padded(
            256,
            f"{node} {name} 02000000"
            f"00000000 1d000000 1b000000 10000000 20000000 00000000 {'ee' * 20}"
            "01000000 02000000 01000000 40000000 00000000",
        ),
    }
    capture.files |= {f"host/data/{prefix}.slice_0": data for prefix, data in files.items()}
    return capture


START, END = "d007000000000000", "a00f000000000000"  # ticks 2,000 and 4,000
CYCLES = "e803000000000000"  # 1,000
COUNTERS = "fa00000000000000"  # the first event counts 250
UNUSED = "eeeeeeeeeeeeeeee"
DEVICES = {
    5: {
        "stars_soc": padded(64, f"0000 d36b 0500 0201 {START}", f"4100 d36b 0500 0201 {END}"),
        "ffts_profile": padded(
            128,
            f"2800 d36b 0500 0201 {UNUSED} 00 00 0000 0000 eeee {UNUSED} {CYCLES} {UNUSED}"
            f"{COUNTERS} {UNUSED * 7} {START} {END}",
        ),
    },
    15: {
        "stars_soc": padded(32, f"0000 d36b 02010000 {START}", f"4100 d36b 02010000 {END}"),
        "ffts_profile": padded(
            128,
            f"2a00 d36b 02010000 {CYCLES} ee 01 eeee 00 03 eeee {UNUSED}"
            f"{COUNTERS} {UNUSED * 9} {START} {END}",
        ),
    },
    4: {
        "hwts": padded(
            64, f"00 00 d36b eeee 0201 {START} 05000000", f"11 00 d36b eeee 0201 {END} 05000000"
        ),
        "aicore": padded(
            128,
            f"00 ee d36b eeee 0201 {UNUSED} {CYCLES} {UNUSED} {COUNTERS} {UNUSED * 7} 05000000",
        ),
    },
}


@pytest.mark.parametrize(
    ("chip", "event", "prefix"), [(5, "0x9", "aic_"), (15, "0x1", "aic_"), (4, "0x9", "")]
)
def test_literal_bytes_give_an_operator(tmp_path, chip, event, prefix):
    capture = literal_matmul(chip, ai_core_profiling_events=event)
    capture.files |= {f"device_0/data/{k}.data.0.slice_0": v for k, v in DEVICES[chip].items()}
    expected = {
        "name": "MatMul_3",
        "type": "MatMul",
        "core": "AI_CORE",
        "blocks": 2,
        "hf32": "YES",
        "stream": 5,
        "task": 0x0102,
        "start_ns": 2000,
        "duration_ns": 2000,
        "input_shapes": "16,32",
        "input_types": "DT_BF16",
        "input_formats": "FRACTAL_NZ",
        "output_shapes": "64",
        "output_types": "FLOAT16",
        "output_formats": "ND",
        f"{prefix}total_cycles": 1000,
        f"{prefix}scalar_ratio": 0.25,
    }
    assert rows(capture.open(tmp_path).operators, *expected) == [tuple(expected.values())]
