"""A small capture in the JOB layout of 2021."""

import json
import struct


def write_job2021(folder):
    """One operator that ran twice, and one task without a description."""
    marks = [(0, 2, 1100), (1, 2, 1150), (0, 3, 1160), (1, 3, 1161), (0, 2, 1200), (1, 2, 1230)]
    tensors = (
        'input_id:0 input_format:2 input_data_type:1 input_shape:"8,4" '
        'input_id:1 input_format:2 input_data_type:3 input_shape:"" '
        'output_id:0 output_format:29 output_data_type:0 output_shape:"8"'
    )
    info = {"platform_version": "1980", "DeviceInfo": [{"hwts_frequency": "100"}]}
    files = {
        "info.json.5": json.dumps(info),
        "dev_start.log.5": "clock_realtime: 7000000\ncntvct: 1000\n",
        "data/Framework.task_desc_info.5.slice_0": "net sum 32 2 9 1\n",
        "data/Framework.graph_desc_info.5.slice_0": (
            f"model_name:net op_name:sum op_type:ReduceSum {tensors} model_id:1\n"
        ),
    }
    (folder / "data").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    log = (struct.pack("<BxH2xHQI44x", end, 0x6BD3, task, ticks, 9) for end, task, ticks in marks)
    (folder / "data/hwts.data.5.slice_0").write_bytes(b"".join(log))
    return folder
