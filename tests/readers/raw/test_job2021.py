import csv
from decimal import Decimal

import pytest

from ascend_viewer.store.profiles import open_profiles
from tests.support.corpus import corpus
from tests.support.job2021 import write_job2021

BIGGAN = "raw/910a-biggan-legacy-job"
# The export counts from the device's monotonic clock; both values are in dev_start.log.0.
WALL_LESS_MONOTONIC_NS = 1618702859734232394 - 3772999835061810


def only_rank(folder):
    (profile,) = open_profiles([folder])
    (rank,) = profile.ranks
    rank.read_everything()
    return rank


def rows_of(frame, *columns):
    frame = frame.select(*columns)
    return [tuple(frame.row(index).values()) for index in range(len(frame))]


def key(name):
    with corpus(f"{BIGGAN}/expected/{name}_0_1.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def biggan():
    return only_rank(next(corpus(BIGGAN).glob("JOB*")))


def test_the_published_op_summary(biggan):
    words = {"name": "Op Name", "type": "OP Type", "model_name": "Model Name"} | {
        f"{side}_{part}": f"{side.title()} {header}"
        for side in ("input", "output")
        for part, header in (("shapes", "Shapes"), ("types", "Data Types"), ("formats", "Formats"))
    }
    numbers = {"blocks": "Block Dim", "stream": "Stream ID", "task": "Task ID", "model": "Model ID"}
    expected = sorted(
        (
            int(row["Task Start Time"]) + WALL_LESS_MONOTONIC_NS,
            round(Decimal(row["Task Duration(us)"]) * 1000),
            *(int(row[header]) for header in numbers.values()),
            *(row[header].replace('"', "").replace("FORMAT_", "") for header in words.values()),
        )
        for row in key("op_summary")
    )
    # The export ends with its first iteration, and has no operator that lacks tensors.
    operators = biggan.operators
    exported = (operators["start_ns"] <= expected[-1][0]) & ~operators["type"].isin(
        "AtomicAddrClean"
    )
    found = rows_of(operators.take(exported), "start_ns", "duration_ns", *numbers, *words)
    assert sorted(tuple("" if cell is None else cell for cell in row) for row in found) == expected
    assert (biggan.facts.chip, biggan.facts.device, len(found)) == ("910A", 0, 4144)


def test_the_published_ai_cpu_runs(biggan):
    tasks = biggan.table("tasks")
    found = rows_of(tasks.take(tasks["kind"].isin("AI_CPU")), "name", "duration_ns")
    expected = [(r["Node"], round(Decimal(r["Task_time(ms)"]) * 10**6)) for r in key("aicpu")]
    assert found[: len(expected)] == expected


@pytest.fixture
def job(tmp_path):
    return write_job2021(tmp_path)


def counts(rank):
    return {notice.code: notice.count for notice in rank.notices}


def test_descriptions_join_every_run(job):
    rank = only_rank(job)
    assert rows_of(rank.operators, "start_ns", "duration_ns", "wait_ns") == [
        (7_001_000, 500, 0),
        (7_002_000, 300, 500),
    ]
    columns = ("name", "type", "core", "blocks", "input_shapes", "input_types", "output_formats")
    assert set(rows_of(rank.operators, *columns)) == {
        ("sum", "ReduceSum", "AI_CORE", 32, "8,4;", "FLOAT16;INT32", "FRACTAL_NZ")
    }
    assert (rank.device, counts(rank)) == (5, {"legacy-undescribed": 1})


def test_damage_is_counted_and_the_rest_opens(job):
    log = job / "data/hwts.data.5.slice_0"
    log.write_bytes(log.read_bytes()[:-10])
    (job / "data/Framework.graph_desc_info.5.slice_0").write_text("model_name:net op_na")
    (job / "dev_start.log.5").unlink()
    rank = only_rank(job)
    assert rows_of(rank.operators, "name", "type", "duration_ns") == [("sum", None, 500)]
    assert counts(rank) == {
        "legacy-bad-lines": 1,
        "legacy-undescribed": 1,
        "legacy-unpaired": 1,
        "legacy-missing": None,
        "raw-bytes-skipped": 54,
    }


@pytest.mark.parametrize("name", ["data/hwts.data.5.slice_0", "info.json.5"])
def test_without_times_the_message_names_the_file(job, name):
    (job / name).unlink()
    (notice,) = only_rank(job).notices
    assert name.partition(".5")[0] in notice.message
