"""Rows go by their start, but totals of time hold only what lies inside the range."""

import pytest

from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.definitions.overview import time_split
from ascend_viewer.tables.query import view_of
from tests.support.build import rank_of, scope_of
from tests.support.commands import run
from tests.support.corpus import SAMPLE_S, corpus


@pytest.fixture
def rank():
    return rank_of(
        operators="""
        start_us duration_us name                    type   core    step
        0        10          mm                      MatMul AI_CORE 1
        15       100         hcom_allReduce__123_0_1 -      HCCL    1
        18       6           mm                      MatMul AI_CORE 1
        120      10          mm                      MatMul AI_CORE 2""",
        collective_times="""
        start_us duration_us name                    wait_us transit_us
        15       100         hcom_allReduce__123_0_1 90      10""",
        calls="""
        start_us duration_us level name
        5        200         acl   aclrtSynchronizeStream""",
    )


def rows_of(name, rank, start_us, end_us, *keys):
    scope = scope_of(rank, range_ns=(start_us * 1000, end_us * 1000))
    view = view_of(find_table(name).build(scope))
    return [tuple(row) for row in zip(*(view.values(key) / 1000 for key in keys), strict=True)]


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ((0, 20), [(12, 5, 3, 5, 20)]),
        ((50, 60), [(0, 10, 10, 0, 10)]),  # inside the collective, where no row starts
        ((110, 125), [(0, 5, 5, 5, 10), (5, 0, 0, 0, 5)]),
        ((125, 999), [(5, 0, 0, 0, 5)]),
    ],
)
def test_steps_hold_only_the_range(rank, span, expected):
    keys = ("computing", "communication", "notOverlapped", "free", "total")
    assert rows_of("steps", rank, *span, *keys) == expected


def test_the_overview_adds_up_to_the_range(rank):
    parts_ns = time_split(scope_of(rank, range_ns=(0, 20_000))).parts_ns
    assert parts_ns == {"computing": 12_000, "notOverlapped": 3_000, "free": 5_000}


def test_totals_stop_at_the_end_of_the_range_and_single_times_stay_whole(rank):
    assert rows_of("operator-types", rank, 0, 20, "totalTime", "maxTime") == [(12, 10)]
    assert rows_of("communication-types", rank, 0, 20, "totalTime", "maxTime") == [(5, 100)]
    assert rows_of("communication", rank, 0, 20, "duration") == [(100,)]
    assert rows_of("api", rank, 0, 20, "totalTime") == [(15,)]
    assert rows_of("ranks", rank, 0, 20, "total", "wait", "transit") == [(20, 5, 0)]
    table = find_table("communication-types").build(scope_of(rank, range_ns=(0, 20_000)))
    assert [notice.code for notice in table.notices] == ["totals-clipped"]


def test_a_range_without_calls_does_not_blame_the_capture(rank):
    table = find_table("api").build(scope_of(rank, range_ns=(50_000, 60_000)))
    assert not table and table.why_empty.startswith("No host call starts in the chosen scope")


def test_a_finding_saves_no_more_than_the_range_holds(rank):
    scope = scope_of(rank, range_ns=(50_000, 60_000))
    first = view_of(find_table("findings").build(scope)).table.data.row(0)
    assert (first["rule"], first["saving"]) == ("C1", 10_000)


@pytest.mark.parametrize(
    ("profile", "span", "total_ms", "most_exposed_ms"),
    [("exported/cnn-2rank-l2", "0:27.2", 27.2, 0.4), (SAMPLE_S, "0.6:158.5", 157.9, 5)],
)
def test_real_ranges(capfd, profile, span, total_ms, most_exposed_ms):
    steps = run(capfd, "table", corpus(profile), "steps", "--range", span)
    assert [float(cell) for cell in steps.column("total")] == [pytest.approx(total_ms * 1000)]
    assert float(steps.column("notOverlapped")[0]) < most_exposed_ms * 1000
