"""Whatever happens to its files, a capture gives rows and notices or one clear error."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascend_viewer.cli import main
from ascend_viewer.columns.joins import AsOfIndex
from ascend_viewer.demo import write_demo
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.progress import no_progress
from ascend_viewer.model.sources import Wanted
from ascend_viewer.readers import raw
from ascend_viewer.readers.normalise import normalise
from ascend_viewer.readers.reader import Folder
from ascend_viewer.store.profiles import open_profiles
from tests.support.corpus import corpus
from tests.support.expansion import fused_matmul, two_all_reduces
from tests.support.raw_capture import RawCapture, notices_of, rank_in, rows
from tests.support.traffic import sampled_traffic

LOG = "device_0/data/stars_soc.data.0.slice_"
OPERATOR_BYTES = 128


def twelve_operators():
    capture = RawCapture()
    for task in range(12):
        capture.operator(1000 * (task + 1), f"Add_{task}", task)
    return capture


def in_slices(capture, slice_bytes):
    log = capture.files.pop(f"{LOG}0")
    for number, first in enumerate(range(0, len(log), slice_bytes)):
        capture.files[f"{LOG}{number}"] = log[first : first + slice_bytes]
    return capture


def tasks_of(rank):
    return rank.operators["task"].tolist()


def test_slices_join_in_numeric_order_though_they_end_inside_records(tmp_path):
    rank = in_slices(twelve_operators(), 100).open(tmp_path)
    assert tasks_of(rank) == list(range(12))
    assert all(notice.severity == "info" for notice in notices_of(rank).values())


@pytest.mark.parametrize(
    ("number", "survivors", "code"),
    [(0, range(3, 12), "raw-aged"), (2, [0, 1, 2, 3, 8, 9, 10, 11], "raw-slices-missing")],
)
def test_a_lost_slice_costs_only_the_operators_in_it(tmp_path, number, survivors, code):
    capture = in_slices(twelve_operators(), 300)
    del capture.files[f"{LOG}{number}"]
    rank = capture.open(tmp_path)
    assert tasks_of(rank) == list(survivors)
    assert notices_of(rank)[code].count == 1
    assert notices_of(rank)["raw-host-tasks-unmatched"].count == 12 - len(survivors)


@pytest.mark.parametrize("has_done_file", [True, False])
def test_a_cut_slice_is_named_and_the_next_still_reads(tmp_path, has_done_file):
    capture = in_slices(twelve_operators(), 4 * OPERATOR_BYTES)
    capture.files[f"{LOG}1"] = capture.files[f"{LOG}1"][:-70]
    if has_done_file:
        capture.files[f"{LOG}1.done"] = b"filesize:512\n"
    rank = capture.open(tmp_path)
    assert tasks_of(rank) == [task for task in range(12) if task != 7]
    assert "stars_soc" in notices_of(rank)["raw-bytes-skipped"].message
    assert ("raw-slice-cut" in notices_of(rank)) == has_done_file


def test_tasks_without_a_host_record_stay_and_their_share_is_told(tmp_path):
    capture = twelve_operators()
    capture.run(50_000, 50_400, task=1, stream=9)
    rank = capture.open(tmp_path)
    assert rows(rank.table("tasks"), "stream", "unattributed")[-2:] == [(2, False), (9, True)]
    assert "25.0% of the device's time" in notices_of(rank)["raw-device-tasks-unmatched"].message


@pytest.mark.parametrize(
    ("pattern", "code", "operator_count"),
    [
        ("host/data/*hash_dic*", "raw-names-missing", 12),
        ("host/data/*type_info_dic*", "raw-types-missing", 12),
        ("host/data/*node_basic_info*", "raw-descriptions-missing", 12),
        ("device_0/dev_start.log.0", "raw-device-clock-missing", 12),
        ("host/data/*", "raw-no-host-tasks", 0),
        ("device_0/data/*", "raw-no-device-data", 0),
    ],
)
def test_a_missing_piece_is_named_and_the_rest_opens(tmp_path, pattern, code, operator_count):
    for file in twelve_operators().write(tmp_path).glob(pattern):
        file.unlink()
    rank = rank_in(tmp_path)
    assert rank.operators["duration_ns"].tolist() == [100] * operator_count
    assert code in notices_of(rank)
    assert len(rank.table("tasks")) or len(rank.table("calls")) == 12


def test_parts_are_recognised_under_any_name_and_alone(tmp_path):
    folder = twelve_operators().write(tmp_path / "whole")
    (folder / "host").rename(folder / "cpu side")
    (folder / "device_0").rename(folder / "npu side")
    (profile,) = open_profiles([folder])
    assert [len(rank.operators) for rank in profile.ranks] == [12]
    alone = shutil.copytree(folder / "npu side", tmp_path / "other/alone")
    assert len(rank_in(alone).table("tasks")) == len(rank_in(alone / "data").table("tasks")) == 12


def test_lfs_pointers_get_one_message(tmp_path, capsys):
    for file in twelve_operators().write(tmp_path).rglob("*.slice_*"):
        file.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 640\n")
    assert main(["table", str(tmp_path), "operators"]) == 1
    assert "Git LFS" in capsys.readouterr().err


def harm(files, random):
    file, other = (files[index] for index in random.integers(len(files), size=2))
    if not (file.exists() and other.exists()):
        return
    content = np.frombuffer(file.read_bytes(), np.uint8).copy()
    how = random.choice(["cut", "drop", "swap", "flip", "ones", "zeros"])
    if how == "drop":
        file.unlink()
        return
    if how == "swap":
        content, theirs = np.frombuffer(other.read_bytes(), np.uint8), content
        other.write_bytes(theirs.tobytes())
    elif how == "cut":
        content = content[: random.integers(len(content) + 1)]
    elif len(content):
        places = random.integers(len(content), size=(1 + len(content) // 100, 1)) + np.arange(8)
        values = {"ones": 255, "zeros": 0, "flip": random.integers(256, size=places.shape)}[how]
        content[np.minimum(places, len(content) - 1)] = values
    file.write_bytes(content.tobytes())


def check_survives(original, seed, pattern="*"):
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(original, Path(scratch, "PROF"), copy_function=shutil.copyfile)
        files = sorted(f for f in folder.rglob(pattern) if f.is_file() and f.suffix != ".done")
        for _harm in range(random.integers(1, 8)):
            harm(files, random)
        (reader,) = raw.READERS
        (source,) = [*reader.recognise(Folder(folder, [], folder.iterdir()))] or [None]
        tables = source.provides if source else ()
        for wanted in {reader.widen(source, Wanted(frozenset([table]))) for table in tables}:
            try:
                readings = [normalise(r, source) for r in reader.read(source, wanted, no_progress)]
            except ProfileError as error:
                assert str(folder) in str(error)
                continue
            for reading in readings:
                assert all(notice.message for notice in reading.notices)
                operators = reading.tables.get("operators")
                assert not operators or (operators["duration_ns"] >= 0).all()
                assert "operators" not in wanted.tables or operators or reading.notices


@pytest.fixture(scope="module")
def small_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    write_demo(folder, operators=500)
    return next(folder.rglob("PROF_*"))


@pytest.mark.filterwarnings("error")
@settings(max_examples=30)
@given(seed=st.integers(0, 2**32))
def test_any_damage_to_the_demo_gives_rows_and_notices(small_demo, seed):
    check_survives(small_demo, seed)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("build", [two_all_reduces, fused_matmul, sampled_traffic])
def test_any_damage_to_expansion_and_traffic_gives_rows_and_notices(tmp_path, build):
    folder = build().write(tmp_path)
    for seed in range(10):
        check_survives(folder, seed, "device_0/data/*" if seed % 3 else "*")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    [
        *("graph-mode", "acl-graph", "npu-mem", "chip-910a", "chip-950"),
        *("a3-aicpu-collectives", "a3-mc2", "memory-curves"),
    ],
)
def test_any_damage_to_other_kinds_and_chips_gives_rows_and_notices(name):
    for seed in range(6):
        check_survives(next(corpus(f"constructed/{name}").glob("PROF_*")), seed)


_NUMBERS = st.sampled_from([0, 1, 2, 3, 2**40, 2**61, 2**63 - 1, -(2**62)])


@given(st.lists(st.tuples(_NUMBERS, _NUMBERS)), st.lists(st.tuples(_NUMBERS, _NUMBERS)))
def test_history_finds_the_latest_however_wide_its_numbers(events, questions):
    history = AsOfIndex(*np.array(events, np.int64).reshape(-1, 2).T)
    assert history.latest(*np.array(questions, np.int64).reshape(-1, 2).T).tolist() == [
        max([(t, row) for row, (k, t) in enumerate(events) if k == key and t <= time] or [(0, -1)])[
            1
        ]
        for key, time in questions
    ]
