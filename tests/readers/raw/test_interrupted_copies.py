"""Each kind of slice, after each thing that copying does to files."""

import shutil
import struct

import pytest

from ascend_viewer.model.progress import no_progress
from ascend_viewer.model.sources import Wanted
from ascend_viewer.readers import raw
from ascend_viewer.readers.raw import job2021
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.reader import Folder
from tests.support.corpus import corpus
from tests.support.expansion import two_all_reduces
from tests.support.raw_capture import RawCapture, add_task, notices_of, rank_in, rows
from tests.support.traffic import file_of, sampled_traffic

TRACK = "host/data/aging.compact.task_track"
LOG = "device_0/data/stars_soc.data.0"


def done(file):
    return file.with_name(f"{file.name}.done")


def close(file, content):
    file.write_bytes(content)
    done(file).write_text(f"filesize:{len(content)}\n")


def zero(file, first, last):
    content = file.read_bytes()
    first, last = int(len(content) * first), int(len(content) * last)
    file.write_bytes(content[:first] + bytes(last - first) + content[last:])


def lose(file, number):
    """Write the slice three times over, and delete one of them but not its `.done` file."""
    files = [file.with_suffix(f".slice_{n}") for n in range(3)]
    for each in files:
        close(each, file.read_bytes())
    files[number].unlink()


DAMAGE = {
    "all zeros": lambda file: zero(file, 0, 1),
    "zero tail": lambda file: zero(file, 0.3, 1),
    "hole": lambda file: zero(file, 0.2, 0.8),
    "cut": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "empty": lambda file: file.write_bytes(b""),
    "empty, no .done": lambda file: (file.write_bytes(b""), done(file).unlink()),
    "written twice": lambda file: file.write_bytes(file.read_bytes() * 2),
    "only slice": lambda file: file.unlink(),
    "first slice": lambda file: lose(file, 0),
    "middle slice": lambda file: lose(file, 1),
    "last slice": lambda file: lose(file, 2),
}


def warnings_about(folder):
    reader = (job2021 if folder.name.startswith("JOB") else raw).READERS[0]
    (source,) = reader.recognise(Folder(folder, [], (f for f in folder.iterdir() if f.is_dir())))
    parts = {reader.widen(source, Wanted(frozenset([table]))) for table in source.provides}
    parts = sorted(parts, key=lambda wanted: -len(wanted.tables))  # the likeliest to warn first
    readings = (r for wanted in parts for r in reader.read(source, wanted, no_progress))
    return (n for reading in readings for n in reading.notices if n.severity != "info")


def unnoticed_damage(folder, files):
    assert files
    clean = set(warnings_about(folder))
    for file in files:
        close(file, content := file.read_bytes())
        for name, damage in DAMAGE.items():
            damage(file)
            new = (notice for notice in warnings_about(folder) if notice not in clean)
            if not any(file.stem in (notice.file or "") for notice in new):
                yield file.name, name
            for sibling in file.parent.glob(f"{file.stem}.*"):
                sibling.unlink()
            close(file, content)


HOST_KINDS = {
    "compact": "node_attr_info hccl_op_info capture_stream_info capture_stream_info_v2 "
    "task_track_v2 expand_stream_spec",
    "additional": "tensor_info context_id_info fusion_op_info graph_id_map hccl_info Multi_Thread "
    "task_memory_info memory_application capture_op_info static_op_mem mc2_comm_info msproftx",
    "variable": "capture_op_info",
}
SAMPLED_KINDS = ("hbm", "llc", "ddr", "qos", "stars_soc_profile", "aicpu")


@pytest.mark.parametrize("family", [*HOST_KINDS, "api_event", "device"])
def test_damage_to_any_kind_of_slice_is_named(tmp_path, family):
    capture = operators(6)
    capture.files["host/data/unaging.additional.type_info_dic.slice_0"] = b"10000_5:launch\n" * 6
    size = 64 if family == "compact" else 256
    for kind in HOST_KINDS.get(family, "").split():
        head = struct.pack("<HHIIIQ", 0x5A5A, 10000, 0, 1, size - 24, 1001)
        capture.files[f"host/data/aging.{family}.{kind}.slice_0"] = head.ljust(size, b"\0") * 6
    for time in range(1, 7):
        capture.device("ts_track", layouts.STEP_POINT, tag=10, ticks=time)
        capture.device("ffts_profile", layouts.FFTS_PMU)
        capture.device("npu_module_mem", layouts.NPU_MODULE_MEM, host_ticks=time)
        capture.device("npu_mem", layouts.NPU_MEM, elapsed_us=time)
        for kind in ("lpmFreqConv", "lpmInfoConv"):
            capture.device(kind, layouts.LPM, count=1, entries=[(time, 800)])
    sampled = sampled_traffic().files | two_all_reduces().files
    capture.files |= {name: sampled[name] for name in map(file_of, SAMPLED_KINDS)}
    pattern = "device_0/data/*" if family == "device" else f"host/data/*.{family}.*"
    files = sorted(capture.write(tmp_path).glob(pattern))
    assert not list(unnoticed_damage(tmp_path, files))


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("constructed/chip-910a", "PROF*/device_*/data/*.slice_0"),
        ("constructed/chip-950", "PROF*/device_*/data/*.slice_0"),
        ("constructed/npu-mem", "PROF*/device_*/data/npu_mem.app*.slice_0"),
        ("raw/910a-biggan-legacy-job", "JOB*/data/*desc_info*.slice_0"),
        ("raw/910a-biggan-legacy-job", "JOB*/data/DATA_PREPROCESS*.slice_0"),
    ],
)
def test_damage_to_the_slices_of_other_chips_is_named(tmp_path, name, pattern):
    shutil.copytree(corpus(name), tmp_path / "in", copy_function=shutil.copyfile)
    folder = next((tmp_path / "in").glob(pattern.split("/")[0]))
    assert not list(unnoticed_damage(folder, sorted(folder.parent.glob(pattern))))


def operators(count=4):
    capture = RawCapture()
    for task in range(count):
        capture.operator(1000 * (task + 1), f"Add_{task}", task)
    return capture


def test_records_that_zeros_reach_into_give_no_levels(tmp_path):
    capture = operators()
    for time in range(1, 7):
        capture.device("npu_mem", layouts.NPU_MEM, elapsed_us=time, event=1, hbm_bytes=time)
    name = "device_0/data/npu_mem.data.0.slice_0"
    capture.files[name] = capture.files[name][:48] + bytes(56) + capture.files[name][104:]
    rank = capture.open(tmp_path)
    assert rows(rank.table("samples"), "series", "value") == [
        ("Device reserved", v) for v in (1, 5, 6)
    ]
    assert notices_of(rank)["raw-bytes-skipped"].count == 3 * 32


def test_done_files_keep_records_without_a_magic_number_in_step(tmp_path):
    capture = operators()
    for time in range(1, 9):
        capture.device("npu_mem", layouts.NPU_MEM, elapsed_us=time, hbm_bytes=time)
    content = capture.files.pop("device_0/data/npu_mem.data.0.slice_0")
    data = capture.write(tmp_path) / "device_0/data"
    for number, (first, last) in enumerate([(0, 40), (40, 140), (140, 200), (200, 256)]):
        close(data / f"npu_mem.data.0.slice_{number}", content[first:last])
    for number in (0, 2):
        (data / f"npu_mem.data.0.slice_{number}").unlink()
    assert rank_in(tmp_path).table("samples")["value"].tolist() == [3, 4, 8]


def test_a_name_that_zeros_cut_short_is_not_used(tmp_path):
    capture = operators(2)
    file = capture.write(tmp_path) / "host/data/unaging.additional.hash_dic.slice_0"
    file.write_bytes(file.read_bytes().replace(b"d_1\n", bytes(4)))
    assert rank_in(tmp_path).operators["name"].tolist() == ["Add_0", str(capture.hash("Add_1"))]


def test_a_copy_that_stopped_before_the_done_file_is_named(tmp_path):
    folder = operators(40).write(tmp_path)
    close(folder / f"{LOG}.slice_0", (log := (folder / f"{LOG}.slice_0").read_bytes())[:128])
    (folder / f"{LOG}.slice_1").write_bytes(log[128 : 128 + 4096])
    assert notices_of(rank_in(folder))["raw-slice-unclosed"].file.endswith("slice_1")


def test_an_unaging_slice_is_lost_and_never_aged(tmp_path):
    file = operators().write(tmp_path) / "host/data/unaging.additional.hash_dic.slice_0"
    file.rename(file.with_suffix(".slice_1"))
    notices = notices_of(rank_in(tmp_path))
    assert (notices["raw-slices-missing"].count, "raw-aged" in notices) == (1, False)


def test_transfers_without_any_hccl_info_are_noticed(tmp_path):
    capture = RawCapture()
    capture.node(100, "allReduce_", core=9)
    add_task(capture, 101, "Memcpy", (200, 300, 1, 4))
    del capture.files["host/data/aging.additional.hccl_info.slice_0"]
    assert "raw-transfers-missing" in notices_of(capture.open(tmp_path))


@pytest.mark.parametrize(
    ("gone", "code"),
    [
        *((folder, "raw-no-host-tasks") for folder in ("host", "host/data")),
        *((folder, "raw-no-device-data") for folder in ("device_0", "device_0/data")),
    ],
)
def test_a_missing_folder_is_named(tmp_path, gone, code):
    shutil.rmtree(operators().write(tmp_path) / gone)
    assert code in notices_of(rank_in(tmp_path))


COPIES = [
    *("{} (1).slice_0", "{}(2).slice_0", "{} - Copy.slice_0", "{} - 副本.slice_0", "{} 2.slice_0"),
    *("Copy of {}.slice_0", "{}_bak.slice_0", "{}.old.slice_0", "{}.slice_0 (1)", "{}.slice_00"),
    *("{}.slice_0.bak", "{}.slice_0~", "{}.slice_0.crdownload", ".{}.slice_0.Xy12Ab"),
]


@pytest.mark.parametrize("pattern", COPIES)
def test_copies_of_slices_count_once(tmp_path, pattern):
    for file in list(operators().write(tmp_path).rglob("*.slice_0")):
        shutil.copy(file, file.with_name(pattern.format(file.stem)))
    rank = rank_in(tmp_path)
    assert rank.operators["name"].tolist() == [f"Add_{task}" for task in range(4)]
    assert (len(rank.table("calls")), len(rank.table("records:task_track"))) == (4, 4)
    notices = notices_of(rank)
    assert all(notice.severity == "info" for notice in notices.values())
    ignored = " ".join(n.message for n in rank.notices if n.code == "raw-copies-ignored")
    assert all(pattern.format(name.split("/")[-1]) in ignored for name in (TRACK, LOG))
    assert "raw-kinds-unread" not in notices


@pytest.mark.parametrize("original_bytes", [None, 0, 128])
def test_a_whole_copy_stands_in_for_a_missing_or_cut_slice(tmp_path, original_bytes):
    file = operators().write(tmp_path) / f"{LOG}.slice_0"
    close(file, content := file.read_bytes())
    (tmp_path / f"{LOG}.slice_0.part").write_bytes(content[:256])
    (tmp_path / f"{LOG} (1).slice_0").write_bytes(content)
    file.unlink() if original_bytes is None else file.write_bytes(content[:original_bytes])
    rank = rank_in(tmp_path)
    assert len(rank.operators) == 4
    assert notices_of(rank)["raw-copy-read"].file.endswith("(1).slice_0")


def test_a_folder_with_only_the_companions_of_slices_is_no_capture(tmp_path):
    for file in list(operators().write(tmp_path).rglob("*.slice_0")):
        file.rename(file.with_name(f"{file.name}.md5"))
    assert not list(raw.READERS[0].recognise(Folder(tmp_path, [], tmp_path.iterdir())))


def test_companions_of_a_slice_are_no_copies(tmp_path):
    file = operators().write(tmp_path) / f"{LOG}.slice_0"
    close(file, file.read_bytes())
    for pattern in ("._{}", "{}.complete", "{}.zip", "{} (1).done", "{}\uf03aZone.Identifier"):
        file.with_name(pattern.format(file.name)).write_bytes(b"x")
    assert set(notices_of(rank_in(tmp_path))) == {"raw-shapes-missing", "raw-counters-missing"}


def test_communication_kernels_are_not_missing_their_shapes(tmp_path):
    capture = RawCapture()
    capture.operator(1000, "Add", 1)
    capture.operator(2000, "allreduceAicpuKernel", 2)
    assert notices_of(capture.open(tmp_path))["raw-shapes-missing"].count == 1
