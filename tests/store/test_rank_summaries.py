import csv
import subprocess
import sys
from decimal import Decimal

import pytest

from ascend_viewer.model.errors import Cancelled
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.store.rank_summaries import FEW_RANKS, are_summaries_ready, summaries_of
from ascend_viewer.tables.definitions.ranks.breakdown import ranks_table
from ascend_viewer.tables.definitions.ranks.late_collectives import late_collectives_table
from ascend_viewer.tables.definitions.ranks.links import links_table
from tests.support.corpus import corpus
from tests.support.ranks import write_job

MANY = FEW_RANKS + 2


def scope_in(path, **narrowing):
    (profile,) = open_profiles([path])
    return Scope(profile, profile.ranks[0], **narrowing)


@pytest.mark.parametrize("count", [3, MANY])
def test_an_unreadable_rank_is_a_notice_and_an_empty_row(tmp_path, count):
    files = write_job(tmp_path, count, late=2)
    scope = scope_in(tmp_path)
    files[1].unlink()
    table = ranks_table(scope)
    totals = [table.data.row(row)["total"] for row in range(count)]
    assert totals == [300_000, None, *[300_000] * (count - 2)]
    assert table.data["delayCaused"].argmax() == 2
    (notice,) = table.notices
    assert str(files[1]) in notice.message


def test_workers_leave_the_cache_alone_and_no_step_reads_again(tmp_path, empty_cache):
    files = write_job(tmp_path / "job", MANY, late=2)
    scope = scope_in(tmp_path / "job")
    cached = {*empty_cache.glob("imports/*")}
    assert not are_summaries_ready(scope)
    summaries_of(scope)
    assert {*empty_cache.glob("imports/*")} == cached
    for file in files:
        file.unlink()
    again = summaries_of(Scope(scope.profile, scope.rank, step=2))
    assert [summary.times.total_ns for summary in again] == [150_000] * MANY


def test_a_cancelled_run_keeps_what_it_finished(tmp_path):
    write_job(tmp_path, 4, late=2)
    scope, shares = scope_in(tmp_path), []

    def cancel_half_way(share):
        if share >= 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        summaries_of(scope, cancel_half_way)
    assert len(summaries_of(scope, shares.append)) == 4
    assert shares == [0.5, 0.75]


def test_a_script_needs_no_main_guard(tmp_path):
    write_job(tmp_path / "job", MANY, late=5)
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, ascend_viewer\n"
        "print('started')\n"
        "ranks = ascend_viewer.open_profile(sys.argv[1]).table('ranks')\n"
        "print(ranks['delayCaused'].idxmax())\n"
    )
    done = subprocess.run(
        [sys.executable, script, tmp_path / "job"], capture_output=True, text=True
    )
    assert (done.stdout.split(), done.stderr) == (["started", "5"], "")


def test_the_demo_names_its_late_rank(demo):
    from ascend_viewer.demo.schedule import LATE_RANK

    scope = scope_in(demo)
    assert ranks_table(scope).data["delayCaused"].argmax() == LATE_RANK
    links = links_table(scope).data
    assert {*links["source"].tolist()} == {0, 1, 2, 3}
    assert not links["inGroup"].any()


@pytest.mark.parametrize("name", ["llm-train-4rank", "cnn-2rank-l2", "cnn-2rank-l0"])
def test_times_equal_the_vendors(name):
    folder = corpus(f"exported/{name}")
    data = ranks_table(scope_in(folder)).data
    files = sorted(folder.rglob("step_trace_time.csv"))
    stated = [next(csv.DictReader(file.read_text().splitlines())) for file in files]
    for key, header in (
        ("computing", "Computing"),
        ("notOverlapped", "Communication(Not Overlapped)"),
        ("free", "Free"),
    ):
        expected = sorted(int(Decimal(row[header]) * 1000) for row in stated)
        assert sorted(data[key].tolist()) == pytest.approx(expected, abs=30)


def test_a_real_pipeline_job():
    """The figures are from each rank's communication.json and communication_matrix.json."""
    scope = scope_in(corpus("exported/llm-train-4rank"))
    late = late_collectives_table(scope).data
    row = late.row(late["name"].tolist().index("hcom_allReduce__170_1_1"))
    assert (row["lateRank"], row["delay"]) == (0, 120_988_480 - 34_623_920)
    links = links_table(scope).data
    (size,) = links["bytes"][(links["source"] == 2) & (links["target"] == 3)]
    assert size == 751_633_408 + 375_816_704 + 96


def test_links_come_from_the_matrix_and_agree_with_the_trace():
    folder = corpus("exported/cnn-2rank-l2")
    stated = links_table(scope_in(folder)).data
    traced = links_table(scope_in(folder, range_ns=(0, 10**12))).data
    between = stated["source"] != stated["target"]
    assert traced["bytes"][between] == pytest.approx(stated["bytes"][between], rel=1e-6)
    assert traced["bandwidth"][between] == pytest.approx(stated["bandwidth"][between], rel=1e-3)
