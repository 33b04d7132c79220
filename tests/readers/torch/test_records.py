"""Records packed by hand from the layouts of each release, whole and damaged."""

import json
import shutil
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns.frame import known
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.progress import no_progress
from ascend_viewer.readers.normalise import normalise
from ascend_viewer.readers.reader import Folder, everything
from ascend_viewer.readers.torch import READERS
from ascend_viewer.store.profiles import open_profiles

(READER,) = READERS
MONOTONIC = {"start_info": {"syscnt_enable": False}, "rank_id": 3}


def tlv(tag, value):
    value = value.encode() if isinstance(value, str) else value
    return struct.pack("<HI", tag, len(value)) + value


def operator(start, end, *texts, flags=b"\0\0"):
    return tlv(1, struct.pack("<7q", start, end, -1, 7, 8, 8, 0) + flags + b"".join(texts))


def python_event(time, event, key=0, thread=8):
    return struct.pack("<4QB", time, thread, 7, key, event)


def memory(time, size, totals, details, device=0, device_type=20):
    numbers = struct.pack(f"<{3 + len(totals)}q", 4096, time, size, *totals)
    return tlv(3, numbers + bytes([device_type, device, *details]) + struct.pack("<2Q", 8, 7))


def read(parent, info=MONOTONIC, **files):
    folder = parent / "FRAMEWORK"
    folder.mkdir(exist_ok=True)
    if info:
        (parent / "profiler_info.json").write_text(json.dumps(info))
    for name, content in files.items():
        (folder / f"torch.{name}").write_bytes(content)
    (source,) = READER.recognise(Folder(folder, folder.iterdir()))
    return [normalise(one, source) for one in READER.read(source, everything(source), no_progress)]


def calls(reading, *columns):
    table = reading.tables["framework_calls"]
    return list(zip(*(table[column].tolist() for column in columns), strict=True))


def counts(reading):
    return {notice.code: notice.count for notice in reading.notices}


@pytest.mark.parametrize(
    ("flags", "name_tag", "stack_tag"),
    [(b"\0", 3, 6), (b"\0\0", 3, 8), (b"\0\0", 2, 8)],
    ids=["5.0", "6.0.rc3", "7.1"],
)
def test_operators_of_each_release(tmp_path, flags, name_tag, stack_tag):
    texts = {name_tag: "aten::mm", name_tag + 1: "float", name_tag + 2: "2,3", stack_tag: "f;g"}
    content = operator(100, 130, *(tlv(*item) for item in texts.items()), flags=flags)
    content += operator(140, 150, tlv(name_tag, b"caf\xe9"), flags=flags)
    (reading,) = read(tmp_path, op_range=content)
    assert calls(reading, "duration_ns", "name", "input_types", "input_shapes", "stack") == [
        (30, "aten::mm", "float", "2,3", "f\ng"),
        (10, "caf\ufffd", None, None, None),
    ]
    assert reading.facts.rank == 3


@pytest.mark.parametrize(
    ("totals", "allocate", "release"),
    [
        ((512, 1024), [], []),
        ((512, 1024, 512, 1), [0], [1]),
        ((512, 1024, 512, 1), [0, 0], [1, 0]),
        ((512, 1024, 512, 1), [0, 0, 0], [0, 1, 0]),
    ],
    ids=["5.0", "6.0.rc1", "6.0.rc2", "7.1"],
)
def test_memory_of_each_release(tmp_path, totals, allocate, release):
    changes = [(5, -512, release), (20, 512, allocate), (90, -512, release), (95, 256, allocate)]
    content = b"".join(memory(time, size, totals, details) for time, size, details in changes)
    (reading,) = read(tmp_path, memory_usage=content, op_range=operator(10, 30, tlv(2, "aten::mm")))
    blocks = reading.tables["allocations"].select("allocated_ns", "released_ns", "name", "bytes")
    assert [tuple(blocks.row(row).values()) for row in range(len(blocks))] == [
        (20, 90, "aten::mm", 512),
        (95, None, None, 256),
    ]


def test_each_device_has_its_own_memory(tmp_path):
    content = b"".join(memory(9, 512 << device, (0, 0), [], device) for device in (1, 2))
    readings = read(tmp_path, memory_usage=content)
    sizes = {r.facts.device: r.tables["allocations"]["bytes"].tolist() for r in readings}
    assert sizes == {1: [1024], 2: [2048], None: []}


def test_python_frames_pair_by_depth_within_their_thread(tmp_path):
    events = [(1, 1), (2, 0, 1), (3, 2, 2), (4, 0, 9, 5), (5, 3), (6, 0, 2), (8, 1), (9, 1, 0, 5)]
    names = [(1, "train.py(3): main"), (2, "Block######4096")]
    (reading,) = read(
        tmp_path,
        python_tracer_func=b"".join(python_event(*event) for event in events),
        python_tracer_hash=b"".join(tlv(4, struct.pack("<Q", k) + tlv(1, n)) for k, n in names),
    )
    assert sorted(calls(reading, "start_ns", "duration_ns", "name")) == [
        (2, 6, "train.py(3): main"),
        (3, 2, "nn.Module: Block_0"),
        (4, 5, "0x9"),
        (6, 2, "nn.Module: Block_0"),
    ]
    assert counts(reading) == {"framework-unnamed": 1}


def test_ticks_become_wall_time_without_a_capture(tmp_path):
    info = {
        "start_info": {"syscnt_enable": True, "freq": 50, "start_cnt": 100, "start_monotonic": 7},
        "end_info": {"collectionTimeEnd": 1_000_900, "MonotonicTimeEnd": 900},
    }
    (reading,) = read(tmp_path, info, op_range=operator(110, 115, tlv(2, "ProfilerStep#4")))
    step = {"start_ns": 1_000_207, "duration_ns": 100, "step": 4, "model": None, "on_host": True}
    assert reading.tables["steps"].row(0) == step | {"kind": None, "tokens": None}


def test_times_are_not_guessed_without_any_clock(tmp_path):
    with pytest.raises(ProfileError, match=r"profiler_info\.json"):
        read(tmp_path, None, op_range=operator(1, 2, tlv(2, "aten::mm")))


def test_what_is_skipped_is_counted(tmp_path):
    whole, backwards = operator(1, 2, tlv(2, "aten::mm")), operator(9, 3, tlv(2, "aten::add"))
    (reading,) = read(tmp_path, op_range=whole + backwards + whole[:20])
    assert calls(reading, "name") == [("aten::mm",)]
    assert counts(reading) == {"framework-cut": 20, "framework-skipped": 1}


@given(st.integers(0, 5), st.integers(0, 2999), st.binary(max_size=40), st.integers(0, 3000))
def test_damage_to_one_file_spares_the_others(demo, tmp_path_factory, which, at, junk, length):
    files = sorted(min(demo.glob("*/FRAMEWORK")).iterdir())
    contents = {file.suffix[1:]: file.read_bytes()[:3000] for file in files}
    name = files[which].suffix[1:]
    contents[name] = (contents[name][:at] + junk + contents[name][at + len(junk) :])[:length]
    reading = read(tmp_path_factory.mktemp("damaged"), **contents)[0]
    table = reading.tables["framework_calls"]
    assert (table["duration_ns"][known(table["duration_ns"])] >= 0).all()  # a return may be lost
    assert table["level"].isin("python" if name == "op_range" else "operator").any()
    assert all(notice.message for notice in reading.notices)


def test_an_unreadable_folder_does_not_cost_the_capture(demo, tmp_path):
    folder = shutil.copytree(min(demo.glob("*_ascend_pt")), tmp_path / "broken_ascend_pt")
    for file in (folder / "FRAMEWORK").iterdir():
        file.write_bytes(b"\xff" * 7)
    (rank,) = open_profiles([folder])[0].ranks
    rank.read_everything()
    assert len(rank.operators) == 2250
    assert "source-unreadable" in {notice.code for notice in rank.notices}


def test_modules_are_numbered_by_their_first_call(tmp_path):
    # Keys 5 and 2 are two call sites of one instance, and key 1 is never called.
    addresses = {1: 10, 2: 30, 3: 20, 4: 40, 5: 30}
    called = [(10, 5, 9), (20, 4, 9), (30, 3, 8), (40, 2, 8)]
    (reading,) = read(
        tmp_path,
        python_tracer_func=b"".join(
            python_event(time, 0, key, thread) + python_event(time + 1, 1, 0, thread)
            for time, key, thread in called
        ),
        python_tracer_hash=b"".join(
            tlv(4, struct.pack("<Q", key) + tlv(1, f"Layer######{address}"))
            for key, address in addresses.items()
        ),
    )
    names = [name for _start, name in sorted(calls(reading, "start_ns", "name"))]
    assert names == [f"nn.Module: Layer_{number}" for number in (0, 1, 2, 0)]


@pytest.mark.parametrize(("device_type", "sizes"), [(9, [512]), (20, [512]), (0, [])])
def test_the_npu_has_had_two_device_types(tmp_path, device_type, sizes):
    content = memory(9, 512, (512, 512), [], device_type=device_type)
    (reading,) = read(tmp_path, memory_usage=content, op_range=operator(1, 3, tlv(2, "aten::mm")))
    assert reading.tables["allocations"]["bytes"].tolist() == sizes


def test_a_growing_workspace_leaves_no_blocks_behind(tmp_path):
    # Each size is reserved, used and released, and returned when the next is needed.
    changes = [(2, 0, 2), (2, 2, 2), (-2, 0, 2), (-2, 0, 0), (4, 0, 4), (4, 4, 4), (-4, 0, 4)]
    content = b"".join(
        memory(time, size << 20, (allocated << 20, reserved << 20, 0, 1), [1, size < 0, 0])
        for time, (size, allocated, reserved) in enumerate([*changes, (4, 4, 4)], 1)
    )
    (reading,) = read(tmp_path, memory_usage=content)
    blocks = reading.tables["allocations"]
    assert [blocks.row(row)["released_ns"] for row in range(len(blocks))] == [3, 7, None]
