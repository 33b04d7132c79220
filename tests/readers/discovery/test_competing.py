"""Copies, extracts and our own output beside a profile change nothing, and are named."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from ascend_viewer.store.profiles import open_profiles
from tests.support.commands import run
from tests.support.corpus import corpus
from tests.support.exports import (
    START_US,
    codes_of,
    kernels_csv,
    only_profile,
    only_rank,
    op_summary_csv,
    rows_of,
    write,
    write_rank,
)
from tests.support.job2021 import write_job2021

OUTPUT = "ASCEND_PROFILER_OUTPUT"
HEADER = "Name,Type,Accelerator Core,Start Time(us),Duration(us)\n"
SUMMARY_HEADER = "Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)\n"


def kernels(rows=range(20), header=HEADER):
    return header + "".join(f"k{n},Add,AI_CORE,{START_US + 100 * n}.5,{n + 1}\n" for n in rows)


def trace(rows=range(20)):
    process = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Ascend Hardware"}}
    task = {"ph": "X", "pid": 1, "tid": 2, "dur": 5, "args": {"Task Type": "AI_CORE"}}
    tasks = [task | {"name": f"k{n}", "ts": f"{START_US + 100 * n}.5"} for n in rows]
    return json.dumps([process, *tasks])


def communication(rows=range(20)):
    times = {"Start Timestamp(us)": START_US, "Elapse Time(ms)": 1, "Wait Time(ms)": 0.5}
    entries = {f"hcom_allReduce__1_{n}_1@1": {"Communication Time Info": times} for n in rows}
    return json.dumps({"step1": {"p2p": {}, "collective": entries}})


def database(file, rows=range(20)):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.executescript(
            "CREATE TABLE STRING_IDS (id INTEGER, value TEXT);"
            "INSERT INTO STRING_IDS VALUES (0, 'k'), (1, 'AI_CORE');"
            "CREATE TABLE TASK (startNs, endNs, deviceId, globalTaskId, taskType, streamId,"
            " taskId);"
            "CREATE TABLE COMPUTE_TASK_INFO (name, globalTaskId, taskType, opType);"
        )
        for n in rows:
            start_ns = (START_US + 100 * n) * 1000
            task = (start_ns, start_ns + 5000, n, n)
            connection.execute("INSERT INTO TASK VALUES (?, ?, 0, ?, 1, 2, ?)", task)
            connection.execute("INSERT INTO COMPUTE_TASK_INFO VALUES (0, ?, 1, 0)", (n,))


def save(file, rows):
    """A file of the kind that its ending and name suggest."""
    if ".db" in file.suffixes:
        return database(file, rows)
    if ".csv" in file.suffixes:
        return write(file, kernels(rows))
    return write(file, (communication if "comm" in file.name else trace)(rows))


def told(profile):
    return " ".join(notice.message for notice in profile.notices)


@pytest.fixture
def capture(demo, tmp_path):
    return shutil.copytree(next(demo.glob("*rank0*/PROF_*")), tmp_path / "P")


def figures(profile):
    columns = ("name", "start_ns", "duration_ns")
    return [(rows_of(r.operators, *columns), len(r.table("tasks"))) for r in profile.ranks]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("table {0} operators --top 3 -o {0}/slowest.csv", "slowest.csv"),
        ("table {0} operators --top 3 -o {0}/kernel_details.csv", "kernel_details.csv"),
        ("table {0} operators --columns name,duration,blockNum -o {0}/../few.csv", "few.csv"),
        ("table {0} operator-types --top 1 -o {0}/types.csv", "types.csv"),
        ("report {0} -o {0}", "operators.csv"),
        ("report {0} -o {0}/../out", "operators.csv"),
        ("export {0} --range 0:1 -o {0}", "op_summary_"),
        ("export {0} --range 0:1 -o {0}/mindstudio_profiler_output", "op_summary_"),
        ("export {0} --trace -o {0}/../out", "trace.json"),
        ("compare {0} {0} -o {0}/changes.csv", ""),
    ],
)
def test_own_output_changes_nothing(capture, capfd, command, named):
    before = figures(only_profile(capture))
    assert run(capfd, *(word.format(capture) for word in command.split())).status == 0
    profile = only_profile(capture.parent)
    assert figures(profile) == before
    assert {source.kind for source in profile.ranks[0].process.sources if source.provides} == {
        "raw"
    }
    assert named in told(profile)


def test_an_own_table_is_known_after_a_spreadsheet_saved_it(tmp_path):
    write(tmp_path / "op_summary.csv", kernels(header=SUMMARY_HEADER))
    write(
        tmp_path / "a.txt", "最慢的算子\r\nname\tstartTime\tduration\tblockNum\r\nk1\t0.1\t2\t8\r\n"
    )
    profile = only_profile(tmp_path)
    assert len(profile.ranks[0].operators) == 20
    assert codes_of(profile) == {"own-output": None}


def test_an_own_table_opens_alone_with_its_units(tmp_path, capfd):
    source, saved = write(tmp_path / "k.csv", kernels_csv()), tmp_path / "out/saved.csv"
    saved.parent.mkdir()
    run(capfd, "table", source, "operators", "-o", saved)
    rank = only_rank(saved)
    assert rows_of(rank.operators, "start_ns", "duration_ns", "input_shapes") == [
        (0, 1_892_920, "4096,1024;1024,64"),
        (1_999_362, 4_500, "64;"),
    ]
    assert "own-table" in codes_of(rank)


@pytest.mark.parametrize("command", ["report", "export", "export --trace"])
def test_an_own_folder_opens_alone(capture, capfd, command):
    run(capfd, *command.split(), capture, "-o", capture.parent / "out")
    table = ("operator-types", "--columns", "opType,accCore,count,totalTime,minTime,maxTime")
    exported, original = (run(capfd, "table", capture.parent / n, *table) for n in ("out", "P"))
    assert exported.rows == original.rows != []


@pytest.mark.parametrize("rows", [range(20), range(5, 9)], ids=["whole", "extract"])
@pytest.mark.parametrize(
    ("original", "table", "copy"),
    [
        ("kernel_details.csv", "operators", f"w_ascend_pt/{OUTPUT}/kernel_details - 副本.csv"),
        ("kernel_details.csv", "operators", f"w_ascend_pt/{OUTPUT}/kernel_details (1).csv"),
        ("kernel_details.csv", "operators", f"w_ascend_pt/{OUTPUT}/kernel_details_1.csv"),
        ("kernel_details.csv", "operators", f"w_ascend_pt/{OUTPUT}/a_filtered.csv"),
        ("kernel_details.csv", "operators", f"w_ascend_pt/{OUTPUT}/old/kernel_details.csv"),
        ("kernel_details.csv", "operators", "w_ascend_pt/kernel_details.csv"),
        ("kernel_details.csv", "operators", "a.csv"),
        ("kernel_details.csv", "operators", "kernel_details.csv"),
        ("kernel_details.csv", "operators", "notes/a.csv"),
        ("trace_view.json", "tasks", f"w_ascend_pt/{OUTPUT}/a.json"),
        ("trace_view.json", "tasks", "a.json"),
        ("ascend_pytorch_profiler.db", "operators", f"w_ascend_pt/{OUTPUT}/a.db"),
        ("ascend_pytorch_profiler.db", "operators", "a.db"),
        ("communication.json", "collective_times", f"w_ascend_pt/{OUTPUT}/a_comm.json"),
    ],
)
def test_the_original_wins_over_a_copy(tmp_path, original, table, copy, rows):
    original = tmp_path / "w_ascend_pt" / OUTPUT / original
    save(original, range(20))
    save(tmp_path / copy, rows)
    profile = only_profile(tmp_path)
    (rank,) = profile.ranks
    assert (rank.source_of(table).path, len(rank.table(table))) == (original, 20)
    assert codes_of(profile) == {"copy-passed-over": None}
    assert str(tmp_path / copy) in told(profile)


@pytest.mark.parametrize("whole", ["kernel_details.csv", "k.csv"])
def test_a_loose_extract_is_no_run_of_its_own(tmp_path, whole):
    write(tmp_path / whole, kernels())
    write(tmp_path / "a.csv", kernels(range(5, 9)))
    assert len(only_rank(tmp_path).operators) == 20


@pytest.mark.parametrize("name", ["analysis.csv", "msprof.csv", "communication.csv"])
def test_a_copy_may_bear_the_name_of_a_profiler_file_of_another_type(tmp_path, name):
    write(tmp_path / "kernel_details.csv", kernels())
    write(tmp_path / name, re.sub(r"\d{16}\.5", "1.76425E+15", kernels()))
    assert only_rank(tmp_path).source_of("operators").path.name == "kernel_details.csv"


def test_an_extract_above_a_renamed_folder_is_a_copy(tmp_path):
    write(tmp_path / "results/kernel_details.csv", kernels())
    write(tmp_path / "slow.csv", kernels(range(5, 9)))
    assert len(only_rank(tmp_path).operators) == 20


def test_an_extract_does_not_part_a_job_capture_from_its_moved_export(tmp_path):
    write_job2021(tmp_path / "JOBABCDEFGHIJ")
    rows = "sum,ReduceSum,AI_CORE,7001,0.5\n", "sum,ReduceSum,AI_CORE,7002,0.3\n"
    write(tmp_path / "results/op_summary.csv", SUMMARY_HEADER + "".join(rows))
    write(tmp_path / "slow.csv", SUMMARY_HEADER + rows[0])
    rank = only_rank(tmp_path)
    assert (len(rank.operators), len(rank.table("tasks"))) == (2, 3)


def test_an_interrupted_copy_of_a_database_is_no_run_of_its_own(tmp_path):
    whole = tmp_path / "w_ascend_pt" / OUTPUT / "ascend_pytorch_profiler.db"
    database(whole, range(2000))
    copy = shutil.copytree(whole.parents[1], tmp_path / "w_ascend_pt - Copy")
    (copy / OUTPUT / whole.name).write_bytes(whole.read_bytes()[:20_000])
    assert len(only_rank(tmp_path).operators) == 2000


def test_an_interrupted_copy_is_known_by_the_name_of_the_folder_above(tmp_path):
    rows = ["full_op_name,execution_time\n", "Add-op1,0.002\n", "Cast-op2,0.5\n"]
    for name, count in (("run", 3), ("run (1)", 2)):
        write(tmp_path / name / "profiler/aicore_intermediate_1_detail.csv", "".join(rows[:count]))
    assert len(only_rank(tmp_path).operators) == 2


def test_a_rank_whose_data_was_not_copied_is_named(tmp_path):
    for rank in (0, 1):
        write_rank(tmp_path / f"w{rank}_ascend_pt", rank, rank)
    shutil.rmtree(tmp_path / "w1_ascend_pt" / OUTPUT)
    (notice,) = only_profile(tmp_path).notices
    assert (notice.code, notice.file) == ("rank-without-data", str(tmp_path / "w1_ascend_pt"))


def test_the_lock_of_an_open_spreadsheet_is_no_damaged_table(tmp_path):
    write(tmp_path / "kernel_details.csv", kernels())
    (tmp_path / "~$kernel_details.xlsx").write_bytes(b"\x05alice" + bytes(160))
    assert only_profile(tmp_path).notices == []


@pytest.mark.parametrize("part", ["op_summary_0_1_{}.csv", "msprof_0_1_{}.json"])
def test_an_extract_named_like_a_further_iteration_counts_once(tmp_path, part):
    for number, rows in enumerate([range(10), range(10, 20), range(3, 7)]):
        save(tmp_path / part.format(number), rows)
    rank = only_rank(tmp_path)
    assert len(rank.operators) == 20
    assert len(rank.table("tasks")) == (20 if "json" in part else 0)
    assert codes_of(rank)["rows-duplicated"] == 4


def test_a_missing_slice_of_a_trace_is_named(tmp_path):
    for number in (0, 2):
        rows = range(10 * number, 10 * number + 10)
        save(tmp_path / f"msprof_slice_{number}_20260101000000.json", rows)
    rank = only_rank(tmp_path)
    assert len(rank.operators) == 20
    assert "slices are missing: 1." in told(rank)


@pytest.mark.parametrize("is_rounded", [False, True])
@pytest.mark.parametrize(("step", "is_told"), [(1, False), (3, True)])
def test_waits_show_that_a_lone_list_was_filtered(tmp_path, step, is_told, is_rounded):
    starts_us = [START_US + 103 * n for n in range(0, 30, step)]
    rows = [f"k,Add,AI_CORE,{round(us, -1) if is_rounded else us},63,40\n" for us in starts_us]
    write(tmp_path / "kernel_details.csv", HEADER.replace("\n", ",Wait Time(us)\n") + "".join(rows))
    rank = only_rank(tmp_path)
    assert len(rank.operators) == len(rows)
    assert ("operator-list-filtered" in codes_of(rank)) == is_told


def test_a_loose_extract_with_changed_columns_is_still_a_copy(tmp_path):
    write(tmp_path / "a/kernel_details.csv", kernels())
    write(tmp_path / "b/top.csv", kernels(range(5, 9)).replace(",Add,", ",Sum,"))
    assert len(only_rank(tmp_path).operators) == 20


@pytest.mark.parametrize(
    "name", ["kernel_details.csv", "trace_view.json", "ascend_pytorch_profiler.db"]
)
def test_a_backup_wins_over_a_file_that_was_filtered_in_place(tmp_path, name):
    save(tmp_path / OUTPUT / name, range(5))
    save(tmp_path / OUTPUT / f"{name}.bak", range(20))
    profile = only_profile(tmp_path)
    assert len(profile.ranks[0].operators) == 20
    assert codes_of(profile) == {"extract-passed-over": None}


@pytest.mark.parametrize("whole", ["op_summary_20260101000000.csv", "msprof_20260101000000.db"])
def test_a_list_that_was_filtered_in_place_yields_to_another_form(tmp_path, whole):
    write(tmp_path / OUTPUT / "kernel_details.csv", kernels(range(5)))
    if whole.endswith(".db"):
        database(tmp_path / OUTPUT / whole)
    else:
        write(tmp_path / OUTPUT / whole, kernels(header=SUMMARY_HEADER))
    profile = only_profile(tmp_path)
    assert len(profile.ranks[0].operators) == 20
    assert codes_of(profile) == {"extract-passed-over": None}


def test_a_merged_list_does_not_displace_the_original(tmp_path):
    write(tmp_path / OUTPUT / "kernel_details.csv", kernels())
    write(tmp_path / OUTPUT / "all_ranks.csv", kernels(range(40)))
    assert len(only_rank(tmp_path).operators) == 20


def test_a_renamed_list_yields_to_the_raw_capture(capture):
    before = figures(only_profile(capture))
    start_us = before[0][0][0][1] // 1000
    write(capture / "op_summary_top.csv", f"{SUMMARY_HEADER}a,Add,AI_CORE,{start_us},1\n")
    profile = only_profile(capture)
    assert figures(profile) == before
    assert codes_of(profile) == {"renamed-passed-over": None}


@pytest.mark.parametrize(
    ("part", "copy"),
    [
        ("op_summary_slice_{}_20260101000000.csv", "op_summary_slice_0_20260101000000 (1).csv"),
        ("op_summary_slice_{}_20260101000000.csv", "op_summary_slice_2_20260101000000.csv"),
        ("op_summary_0_1_{}.csv", "op_summary_0_1_0 - Copy.csv"),
        ("op_summary_0_1_{}.csv", "op_summary_0_1_2.csv"),
        ("op_summary_0_1_{}.csv", "op_summary_0_1_0_1.csv"),
        ("msprof_slice_{}_20260101000000.json", "msprof_slice_0_20260101000000 (1).json"),
        ("msprof_slice_{}_20260101000000.json", "msprof_slice_2_20260101000000.json"),
        ("msprof_0_1_{}.json", "msprof_0_1_2.json"),
    ],
)
def test_a_copied_part_of_a_series_counts_once(tmp_path, part, copy):
    folder = tmp_path / "PROF_000001_2026_A/mindstudio_profiler_output"
    for number in (0, 1):
        save(folder / part.format(number), range(10 * number, 10 * number + 10))
    shutil.copy(folder / part.format(0), folder / copy)
    profile = only_profile(tmp_path)
    assert len(profile.ranks[0].operators) == 20
    assert copy in told(profile)


@pytest.mark.parametrize("name", ["{} - Copy", "{}_副本", "Copy of {}", "a", "backup/{}"])
@pytest.mark.parametrize("pattern", ["device_0", "host"])
def test_a_copied_part_of_a_raw_capture(capture, pattern, name):
    before = figures(only_profile(capture))
    shutil.copytree(capture / pattern, capture / name.format(pattern))
    profile = only_profile(capture)
    assert figures(profile) == before
    assert str(capture / name.format(pattern).split("/")[0]) in told(profile)


@pytest.mark.parametrize("name", ["{} - Copy", "a", "backup/{}"])
@pytest.mark.parametrize("pattern", ["*rank1*", "*rank1*/PROF_*", "*rank1*/FRAMEWORK"])
def test_a_copied_folder_of_a_job(demo, tmp_path, pattern, name):
    job = shutil.copytree(demo, tmp_path / "job")
    original = next(job.glob(pattern))
    copy = shutil.copytree(original, original.parent / name.format(original.name))
    profile = only_profile(job)
    assert [rank.rank_id for rank in profile.ranks] == [0, 1, 2, 3]
    sources = profile.ranks[1].process.sources
    assert not any(source.path.is_relative_to(copy) for source in sources if source.provides)
    assert str(copy) in told(profile)


@pytest.mark.parametrize("name", [f"{OUTPUT} - Copy", "a"])
def test_a_copied_output_folder(tmp_path, name):
    write_rank(tmp_path, 0)
    shutil.copytree(tmp_path / OUTPUT, tmp_path / name)
    profile = only_profile(tmp_path)
    assert profile.ranks[0].source_of("operators").path.parent.name == OUTPUT
    assert name in told(profile)


@pytest.mark.parametrize("name", ["job", "download"])
def test_an_archive_beside_its_unpacked_folder(tmp_path, name):
    for rank in (0, 1):
        write_rank(tmp_path / f"job/w{rank}_ascend_pt", rank, rank)
    shutil.make_archive(tmp_path / name, "zip", tmp_path, "job")
    profile = only_profile(tmp_path)
    assert [rank.process.path.parent for rank in profile.ranks] == [tmp_path / "job"] * 2
    assert f"{name}.zip" in told(profile)


def test_files_that_only_look_like_copies_stay_runs_of_their_own(tmp_path):
    write(tmp_path / "kernel_details.csv", kernels())
    write(tmp_path / "kernel_details (1).csv", kernels().replace(".5,1", ".5,7"))
    write(tmp_path / "op_summary_a.csv", op_summary_csv(later_s=900))
    write(tmp_path / "op_summary_a (1).csv", op_summary_csv(later_s=930))
    assert [profile.notices for profile in open_profiles([tmp_path])] == [[]] * 4


def test_a_copy_opened_together_with_its_original_stays_apart(tmp_path):
    files = [write(tmp_path / name, kernels()) for name in ("k.csv", "k (1).csv")]
    assert len(open_profiles(files)) == 2


def test_real_profiles_with_competing_files(tmp_path, capfd):
    raw = shutil.copytree(next(corpus("constructed/npu-mem").glob("PROF*")), tmp_path / "P")
    raw.chmod(0o755)
    shutil.copytree(raw / "device_0", raw / "device_0 - Copy")
    run(capfd, "table", raw, "operators", "--top", 3, "-o", raw / "slowest.csv")
    run(capfd, "report", raw, "-o", raw)
    assert len(only_rank(raw).operators) == 48
    assert round(float(run(capfd, "table", raw, "steps").column("total")[0])) == 219_169
