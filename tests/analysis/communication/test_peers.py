import pytest

from ascend_viewer.analysis.communication.peers import peers_of
from ascend_viewer.analysis.communication.summary import timing_summary
from ascend_viewer.model.sources import Facts
from tests.support.build import rank_of

# A pipeline of three stages. The clock of the last is a second ahead.
RANKS = (
    ["0 100 allReduce_1 w", "200 10 send_1 p", "5000 10 alltoallv_1 w", "9000 10 send_2 p"],
    ["50 50 allReduce_1 w", "110 102 receive_1 p", "300 10 send_1 p", "4000 3000 alltoallv_1 w"],
    ["1000090 10 allReduce_7 w", "1000110 201 receive_1 p", "1005000 90 alltoallv_1 w"],
)


@pytest.mark.parametrize(
    ("rank", "start_us", "name", "expected"),
    [
        (0, 0, "allReduce_1", [(0, 0), (1, 50), (2, 1_000_090)]),
        (0, 200, "send_1", [(0, 200), (1, 110)]),
        (1, 110, "receive_1", [(0, 200), (1, 110)]),
        (2, 1_000_110, "receive_1", [(1, 300), (2, 1_000_110)]),
        (1, 4000, "alltoallv_1", [(0, 5000), (1, 4000), (2, 1_005_000)]),
        (0, 9000, "send_2", []),
        (0, 1, "allReduce_1", []),
    ],
)
def test_a_collective_is_found_on_its_other_ranks(rank, start_us, name, expected):
    found = peers_of(summaries(RANKS), rank, start_us * 1000, name)
    rows = map(found.row, range(len(found)))
    assert [(row["rank"], row["start_ns"] // 1000) for row in rows] == expected


def test_a_receive_is_not_paired_with_a_send_that_another_receive_fits_better():
    ranks = ["200 10 send_1 p"], ["110 102 receive_1 p"], ["110 201 receive_1 p"]
    assert not peers_of(summaries(ranks), 2, 110_000, "receive_1")


def summaries(ranks):
    header = "start_us duration_us name group core"
    texts = ("\n".join([header, *(f"{row} HCCL" for row in rows)]) for rows in ranks)
    return [timing_summary(rank_of(Facts(rank=n), operators=text)) for n, text in enumerate(texts)]
