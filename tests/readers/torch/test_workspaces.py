"""A grown workspace in the exports, which do not say what is a workspace."""

import pytest

from tests.support.corpus import corpus
from tests.support.traces import EPOCH_NS, rank_in, rows_of, write_database

BLOCKS = [  # name, allocated and released in µs; size, total allocated and reserved in MiB
    ("reserved", 1, None, 200, 0, 200),
    ("weights", 2, None, 200, 200, 1000),
    ("used", 3, 9, 200, 200, 200),
    ("more weights", 4, None, 200, 400, 1000),
    ("last", 10, None, 200, 200, 200),
]


def write_csv(folder):
    header = (
        "Name,Allocation Time(us),Release Time(us),Size(KB),"
        "Allocation Total Allocated(MB),Allocation Total Reserved(MB)"
    )
    rows = [f"{n},{a},{r or ''},{size << 10},{t},{u}" for n, a, r, size, t, u in BLOCKS]
    (folder / "operator_memory.csv").write_text("\n".join([header, *rows, ""]))


def write_sqlite(folder):
    columns = (
        "name allocationTime releaseTime size allocationTotalAllocated allocationTotalReserved"
    )
    rows = [
        (number, EPOCH_NS + start, end and EPOCH_NS + end, *(size << 20 for size in sizes))
        for number, (_name, start, end, *sizes) in enumerate(BLOCKS)
    ]
    names = enumerate(block[0] for block in BLOCKS)
    write_database(folder / "a.db", STRING_IDS=["id value", *names], OP_MEMORY=[columns, *rows])


@pytest.mark.parametrize("write", [write_csv, write_sqlite])
def test_only_the_reservation_is_dropped(tmp_path, write):
    write(tmp_path)
    assert rows_of(rank_in(tmp_path), "allocations", "name") == [b[:1] for b in BLOCKS[1:]]


def test_no_workspace_outlives_its_operator():
    blocks = rows_of(
        rank_in(corpus("mismatches/fw-workspace-growth")), "allocations", "component", "released_ns"
    )
    releases = [released_ns for component, released_ns in blocks if component == "WORKSPACE"]
    assert releases and None not in releases
