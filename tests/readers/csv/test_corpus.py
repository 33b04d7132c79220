"""Every real export opens by one drop, and gives the figures that the vendor computed."""

import csv
import sqlite3
from collections import defaultdict
from contextlib import closing
from decimal import Decimal

import pytest

from ascend_viewer import open_profile
from ascend_viewer.store.profiles import open_profiles
from tests.support.corpus import corpus
from tests.support.exports import only_rank, rows_of

OPERATORS_BY_RUN_AND_RANK = {
    "310b-no-kernels": [[0], [0]],
    "310b-scatter-pair": [[1], [1]],
    "cnn-2rank-db-l0": [[191, 191]],
    "cnn-2rank-db-l2": [[191, 191]],
    "cnn-2rank-l0": [[191, 191]],
    "cnn-2rank-l2": [[191, 191]],
    "db-early-schema": [[11]],
    "gan-2021-before-after": [[7547], [14538]],
    "gpt-2023-trimmed": [[21, 22]],
    "kernels-2023-arith": [[591]],
    "kernels-edited": [[26]],  # of its 29 rows, four are the same
    "llm-infer-longcat": [[3635]],
    "llm-train-4rank": [[2463, 0, 2587, 0]],
    "mindspore-legacy": [[105]],
    "mul-three-ways-l0": [[700], [300], [700]],
    "triton-matmul-10steps": [[10]],
    "triton-matmul-48col": [[2246]],
    "triton-matmul-msprof": [[9]],
}
WITH_STATISTICS = [
    "llm-train-4rank",
    "cnn-2rank-l2",
    "gan-2021-before-after",
    "triton-matmul-48col",
    "triton-matmul-msprof",
    "triton-matmul-10steps",
    "310b-scatter-pair",
]
WITH_STEP_TIMES = [
    "llm-train-4rank",
    "cnn-2rank-l2",
    "cnn-2rank-l0",
    "cnn-2rank-db-l2",
    "cnn-2rank-db-l0",
    "triton-matmul-10steps",
]


def vendor_rows(file):
    with file.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def ranks_with_operators(name):
    """Each as the public profile, the arguments that choose it, and its folder."""
    folder = corpus(f"exported/{name}")
    found = [
        (open_profile(folder, run), {"rank": rank.rank_id}, rank.process.path)
        for run, profile in enumerate(open_profiles([folder]))
        for rank in profile.ranks
        if len(rank.operators)
    ]
    assert found
    return found


@pytest.mark.parametrize("name", OPERATORS_BY_RUN_AND_RANK)
def test_operator_counts(name):
    profiles = open_profiles([corpus(f"exported/{name}")])
    counts = [[len(rank.operators) for rank in profile.ranks] for profile in profiles]
    assert counts == OPERATORS_BY_RUN_AND_RANK[name]
    assert [profile.notices for profile in profiles] == [[]] * len(profiles)


def test_counts_of_the_exports_that_are_only_traces():
    assert len(only_rank(corpus("exported/trace-only-2024")).table("tasks")) == 276
    (profile,) = open_profiles([corpus("exported/old-timeline-2rank")])
    kernels = [int((~rank.operators["is_communication"]).sum()) for rank in profile.ranks]
    assert kernels == [139 * 10] * 2


@pytest.mark.parametrize("name", WITH_STATISTICS)
def test_statistics_equal_op_statistic(name):
    for profile, which, folder in ranks_with_operators(name):
        by_model = defaultdict(list)
        for row in vendor_rows(next(folder.rglob("op_statistic*.csv"))):
            by_model[row.get("Model Name")].append(row)
        for model, expected in by_model.items():
            table = profile.table("operator-types", model=model, **which)
            ours = table.set_index(["opType", "accCore"])
            assert len(ours) == len(expected)
            for row in expected:
                group = ours.loc[row["OP Type"], row["Core Type"].upper().replace(" ", "_")]
                assert group["count"] == int(row["Count"])
                assert group["totalTime"] == pytest.approx(float(row["Total Time(us)"]), abs=0.02)
                assert group["share"] == pytest.approx(float(row["Ratio(%)"]), abs=0.002)


def vendor_step_times(folder):
    if file := next(folder.rglob("step_trace_time.csv"), None):
        titles = ("Computing", "Communication", "Overlapped", "Free")
        return [[float(row[title]) for title in titles] for row in vendor_rows(file)]
    address = next(folder.rglob("analysis.db")).as_uri() + "?mode=ro&immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        query = "SELECT computing, communication, overlapped, free FROM StepTraceTime"
        return database.execute(query).fetchall()


@pytest.mark.parametrize("name", WITH_STEP_TIMES)
def test_step_times_equal_the_vendors(name):
    for profile, which, folder in ranks_with_operators(name):
        steps = profile.table("steps", **which)
        ours = steps[["computing", "communication", "overlapped", "free"]].to_numpy().tolist()
        assert ours == [pytest.approx(row, abs=0.03) for row in vendor_step_times(folder)]


@pytest.mark.parametrize("variant", ["ascendc_b64", "pypto_b64", "torch_b64"])
def test_database_and_csv_hold_the_same_operators(variant):
    folder = corpus(f"exported/mul-three-ways-l0/{variant}")
    file = next(folder.rglob("op_summary*.csv"))
    expected = sorted(
        (
            row["Op Name"],
            *(Decimal(row[f"Task {t}(us)"]) * 1000 for t in ("Start Time", "Duration")),
        )
        for row in vendor_rows(file)
    )
    for path in (file, next(folder.rglob("*.db"))):
        operators = only_rank(path).operators
        assert sorted(rows_of(operators, "name", "start_ns", "duration_ns")) == expected


def test_links_of_a_pipeline_stage_are_between_global_ranks():
    rank = only_rank(corpus("exported/llm-train-4rank/rank_2_ascend_pt"))
    links = rows_of(rank.table("transfers"), "name", "source_rank", "target_rank", "link")
    assert ("batchsendrecv", 2, 0, "HCCS") in links
    assert {source for _name, source, _target, link in links if link == "LOCAL"} == {2}


@pytest.mark.parametrize("family", ["raw", "constructed"])
def test_a_capture_with_its_export_beside_it_is_one_run(family):
    for folder in filter(lambda path: path.is_dir(), corpus(family).iterdir()):
        (profile,) = open_profiles([folder])
        assert len(profile.ranks) == (2 if "2rank" in folder.name or "two" in folder.name else 1)
