"""A size or level that no device can have is unknown, whichever file states it."""

import json
import struct

import pytest

from ascend_viewer.cli import main
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.tables.definitions.memory import blocks_table, holders_table, peaks_table
from tests.support.build import scope_of
from tests.support.raw_capture import RawCapture, notices_of, rank_in, rows

pytestmark = pytest.mark.filterwarnings("error")


def write_samples(folder, level):
    capture = RawCapture()
    capture.operator(100, "Add", task=1)
    for time, hbm in enumerate((1024, level % 2**64, 2048), 1):
        capture.device("npu_mem", layouts.NPU_MEM, elapsed_us=time, hbm_bytes=hbm)
    capture.write(folder)


def write_task_memory(folder, level):
    capture = RawCapture()
    capture.operator(100, "Add", task=1)
    for time, total in enumerate((1024, level % 2**64, 2048), 1):
        fields = {"ticks": time, "address": time, "bytes": 8, "total_allocated": total}
        capture.host("task_memory_info", layouts.TASK_MEMORY_INFO, **fields)
    capture.write(folder)


def write_framework(folder, level, size=8):
    (folder / "FRAMEWORK").mkdir(parents=True)
    (folder / "profiler_info.json").write_text(json.dumps({"start_info": {"syscnt_enable": False}}))
    records = (
        struct.pack("<HI5q2B2Q", 3, 58, time, time, *sizes, 0, 20, 0, 8, 7)
        for time, sizes in enumerate(((8, 1024), (size, level), (8, 2048)), 1)
    )
    (folder / "FRAMEWORK/torch.memory_usage").write_bytes(b"".join(records))


def write_csv(folder, level):
    folder.mkdir()
    (folder / "npu_mem.csv").write_text(
        f"event,memory(KB),timestamp(us)\nAPP,1,1\nAPP,{level // 1024},2\nAPP,2,3\n"
    )


@pytest.mark.parametrize("level", [2**62, 2**50, -(2**20)])
@pytest.mark.parametrize("write", [write_samples, write_task_memory, write_framework, write_csv])
def test_an_absurd_level_is_left_out_of_its_curve(tmp_path, write, level):
    write(tmp_path / "in", level)
    rank = rank_in(tmp_path / "in")
    assert rows(peaks_table(scope_of(rank)).data, "peak", "lowest", "samples") == [(2048, 1024, 2)]
    assert any(notice.severity == "warning" for notice in notices_of(rank).values())


def test_an_absurd_block_has_no_size_and_no_share(tmp_path):
    write_framework(tmp_path / "in", 1536, size=2**63 - 1)
    rank = rank_in(tmp_path / "in")
    blocks = blocks_table(scope_of(rank))
    assert rows(blocks.data, "size", "share") == [(8, 50), (None, None), (8, 50)]
    last_ns = int(rank.table("allocations")["allocated_ns"].max())
    holders = holders_table(scope_of(rank), last_ns, split="operator")
    assert (16, 3) in rows(holders.data, "size", "count")
    assert notices_of(rank)["memory-implausible"].count == 1


def test_the_report_is_written_in_spite_of_an_absurd_level(tmp_path):
    write_samples(tmp_path / "in", 2**63 - 1)
    assert main(["report", str(tmp_path / "in"), "-o", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out/report.html").exists()
