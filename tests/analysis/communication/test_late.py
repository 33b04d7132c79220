import pytest

from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.model.sources import Facts
from ascend_viewer.tables.definitions.ranks.breakdown import ranks_table
from ascend_viewer.tables.definitions.ranks.late_collectives import late_collectives_table
from tests.support.build import rank_of, scope_of
from tests.support.ranks import rank_with, training_rows


def job(**late):
    rows = [training_rows(worst_us=40, **(late if rank == 2 else {})) for rank in range(4)]
    return [rank_with(rank, its) for rank, its in enumerate(rows)]


def uneven_rows(is_late, counter=0):
    """Six collectives at uneven distances, which the late rank reaches 7 µs after the other."""
    rows = []
    for index, end in enumerate((100, 230, 300, 470, 560, 790)):
        duration = 10 if is_late else 17
        name = f"hcom_allReduce__111_{counter + index}_1"
        rows.append((1, name, "hcom_allReduce_", "HCCL", end - duration, duration))
    return rows


@pytest.mark.parametrize(("how", "cause"), [("slow_us", "computing"), ("idle_us", "idle")])
def test_a_delayed_rank_is_named_with_what_it_did(how, cause):
    table = late_collectives_table(scope_of(*job(**{how: 40})))
    assert len(table) == 2
    for row in map(table.data.row, range(2)):
        assert (row["lateRank"], row["delay"], row["cause"]) == (2, 40_000, cause)
        assert (row["kernel"], row["shortest"], row["longest"]) == ("mm", 10_000, 50_000)
    arrivals = table.arrivals(1).data
    assert arrivals["waited"].tolist() == [40_000, 40_000, 0, 40_000]
    assert arrivals["row"].tolist() == [3, 3, 3, 3]


def test_ranks_table_adds_up_delay_and_waiting():
    data = ranks_table(scope_of(*job(slow_us=40))).data
    assert data["computing"].tolist() == [200_000, 200_000, 280_000, 200_000]
    assert data["notOverlapped"].tolist() == [100_000, 100_000, 20_000, 100_000]
    assert data["delayCaused"].tolist() == [0, 0, 80_000, 0]
    assert data["waited"].tolist() == [80_000, 80_000, 0, 80_000]
    assert data["wait"].tolist() == [UNKNOWN] * 4


def test_ranks_in_step_name_no_late_rank():
    table = late_collectives_table(scope_of(*job()))
    assert table.data["lateRank"].tolist() == [UNKNOWN, UNKNOWN]


def test_tables_follow_the_step_and_the_range():
    ranks = job(slow_us=40)
    assert late_collectives_table(scope_of(*ranks, step=2)).data["step"].tolist() == [2]
    assert ranks_table(scope_of(*ranks, step=2)).data["total"].tolist() == [150_000] * 4
    first_collective = late_collectives_table(scope_of(*ranks, range_ns=(0, 120_000)))
    assert first_collective.data["step"].tolist() == [1]


def test_clocks_a_minute_apart_and_counters_off_by_one():
    ranks = rank_with(0, uneven_rows(False)), rank_with(1, uneven_rows(True, 1), 60_000_000)
    late = late_collectives_table(scope_of(*ranks)).data
    assert (late["lateRank"].tolist(), late["delay"].tolist()) == ([1] * 6, [7000] * 6)
    assert ranks_table(scope_of(*ranks)).data["clockOffset"].tolist() == [0, 60 * 10**9]


@pytest.mark.parametrize(
    ("kept_by_0", "kept_by_1"),
    [
        (slice(6), slice(1, 6)),
        (slice(6), slice(4)),
        (slice(2, 6), slice(6)),
        (slice(5), slice(1, 6)),
    ],
)
def test_captures_that_began_or_ended_apart_still_match(kept_by_0, kept_by_1):
    ranks = (
        rank_with(0, uneven_rows(False)[kept_by_0]),
        rank_with(1, uneven_rows(True)[kept_by_1], 60_000_000),
    )
    table = late_collectives_table(scope_of(*ranks))
    shared = sorted({*range(6)[kept_by_0]} & {*range(6)[kept_by_1]})
    assert table.data["name"].tolist() == [f"hcom_allReduce__111_{n}_1" for n in shared]
    assert ranks_table(scope_of(*ranks)).data["clockOffset"][1] == 60 * 10**9
    assert [notice.code for notice in table.notices] == ["collectives-unmatched"]


def test_groups_that_share_three_digits_stay_apart():
    ranks = [
        rank_with(
            rank,
            training_rows(slow_us=40 * (rank in (1, 2)), worst_us=40, steps=1),
            groups={"111": [0, 1] if rank < 2 else [2, 3]},
        )
        for rank in range(4)
    ]
    late = late_collectives_table(scope_of(*ranks)).data
    assert (late["lateRank"].tolist(), late["ranks"].tolist()) == ([1, 2], [2, 2])


def test_a_receive_waits_for_its_send():
    def ranks(kind):
        return [
            rank_with(
                rank, [(1, f"hcom_{kind}__111_0_1", "x", "HCCL", 90 - 90 * rank, 5 + 90 * rank)]
            )
            for rank in range(2)
        ]

    late = late_collectives_table(scope_of(*ranks("batchSendRecv"))).data.row(0)
    assert (late["lateRank"], late["delay"]) == (0, 90_000)
    assert (
        "two of the open ranks" in late_collectives_table(scope_of(*ranks("alltoallv"))).why_empty
    )


def test_a_rank_with_only_reported_figures_takes_part():
    reported = rank_of(
        Facts(rank=1),
        reported_steps="""step computing_us communication_us not_overlapped_us free_us
                          1    140          10               10                3""",
        collective_times="""name                    group  step start_us duration_us wait_us
                            hcom_allReduce__111_0_1 987111 1    140      10          2""",
    )
    scope = scope_of(rank_with(0, training_rows(worst_us=40, steps=1)), reported)
    table = ranks_table(scope)
    row = table.data.row(1)
    assert (row["total"], row["wait"], row["reported"]) == (153_000, 2000, True)
    assert [notice.code for notice in table.notices] == ["ranks-reported"]
    late = late_collectives_table(scope).data.row(0)
    assert (late["lateRank"], late["delay"], late["cause"]) == (1, 40_000, None)
