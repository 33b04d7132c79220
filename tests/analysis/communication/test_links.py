import pytest

from ascend_viewer.tables.definitions.ranks.breakdown import ranks_table
from ascend_viewer.tables.definitions.ranks.links import links_table
from tests.support.build import scope_of
from tests.support.ranks import rank_with, training_rows

TOTALS = "group step source_rank target_rank link bytes transit_us is_total"


def rank_sending(rank_id, *lines, header=TOTALS, groups=None):
    return rank_with(rank_id, training_rows(), groups=groups, transfers="\n".join([header, *lines]))


def links(*ranks, **narrowing):
    data = links_table(scope_of(*ranks, **narrowing)).data
    return {(row["source"], row["target"]): row for row in map(data.row, range(len(data)))}


def test_numbers_within_a_listed_group_become_global():
    found = links(rank_sending(4, "111 1 0 1 HCCS 2000000 100 1", groups={"111": [4, 6]}))
    assert list(found) == [(4, 6)]
    assert (found[4, 6]["bandwidth"], found[4, 6]["inGroup"]) == (20, False)


def test_global_numbers_stay():
    found = links(rank_sending(1, "111 1 1 3 HCCS 8 1 1", groups={"111": [1, 3, 5, 7]}))
    assert list(found) == [(1, 3)]


def test_without_a_list_the_ranks_identify_themselves():
    first, second = rank_sending(4, "111 1 0 1 HCCS 8 1 1"), rank_sending(6, "111 1 1 0 HCCS 8 1 1")
    assert list(links(first, second)) == [(4, 6), (6, 4)]


def test_a_group_with_an_unknown_rank_keeps_its_own_numbers():
    lines = "111 1 0 1 RDMA 8 1 1", "111 1 0 0 LOCAL 9 1 1", "222 1 1 2 HCCS 7 1 1"
    found = links(rank_sending(1, *lines, "222 1 1 1 LOCAL 6 1 1"))
    assert {ends: (row["bytes"], row["group"], row["inGroup"]) for ends, row in found.items()} == {
        (0, 1): (8, "111", True),
        (0, 0): (9, "111", True),
        (1, 2): (7, "222", True),
        (1, 1): (6, None, False),
    }


def test_a_slow_link_falls_below_its_kind_but_a_small_transfer_does_not():
    lines = [
        f"111 1 0 {target} HCCS 2000000 {us} 1" for target, us in ((1, 100), (2, 100), (3, 250))
    ]
    found = links(rank_sending(0, *lines, "111 1 0 4 HCCS 8 9 1", groups={"111": [0, 1, 2, 3, 4]}))
    assert [row["ofTypical"] for row in found.values()] == [100, 100, pytest.approx(40), None]


def test_tasks_follow_the_scope_and_an_rdma_post_has_no_bandwidth():
    rank = rank_sending(
        0,
        "Memcpy      111 0 1 HCCS SDMA 4000 101 2",
        "Memcpy      111 0 1 HCCS SDMA 2000 211 2",
        "Notify_Wait 111 0 1 HCCS SDMA 4    213 5",
        "RDMASend    111 0 2 RDMA RDMA 9000 218 1",
        header="name group source_rank target_rank link transport bytes start_us duration_us",
        groups={"111": [0, 1, 2]},
    )
    assert links(rank)[0, 1]["bandwidth"] == 1.5
    assert (links(rank)[0, 2]["bytes"], links(rank)[0, 2]["bandwidth"]) == (9000, None)
    assert links(rank, step=2)[0, 1]["bytes"] == 2000
    assert links(rank, range_ns=(0, 110_000))[0, 1]["bytes"] == 4000


def test_tasks_split_a_collective_into_transit_and_wait():
    header = "name group source_rank target_rank transport bytes start_us duration_us"
    tasks = "Memcpy 111 0 1 SDMA 9 103 4", "Memcpy 111 0 2 SDMA 9 105 4"
    row = ranks_table(scope_of(rank_sending(0, *tasks, header=header), step=1)).data.row(0)
    assert (row["transit"], row["wait"]) == (6000, 4000)
    posted = rank_sending(0, *tasks, "RDMASend 111 0 3 RDMA 9 101 1", header=header)
    assert ranks_table(scope_of(posted)).data.row(0)["transit"] is None
