import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns.frame import UNKNOWN, Frame, cell
from ascend_viewer.columns.text import Text
from ascend_viewer.reports.csv import write_csv
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.groups import groups_of
from ascend_viewer.tables.query import GroupedBy, Query, view_of
from ascend_viewer.tables.table import Column, Kind, Table
from ascend_viewer.tables.totals import totals_of

GAPS = Table(
    [
        Column("cause", ""),
        Column("start", "", Kind.MILLISECONDS),
        Column("blocks", "", Kind.COUNT),
        Column("time", "", Kind.MICROSECONDS, adds_up=True),
    ],
    Frame(
        cause=Text.of(["host", "sync", "host", None, "host", "sync"]),
        start=np.arange(6) * 10**6,
        blocks=np.array([1, 8, 2, 8, 2, 8], np.int32),
        time=np.array([1000, 13_000, 2000, UNKNOWN, 4000, UNKNOWN]),
    ),
)


def grouped_csv(grouped_by, *filters):
    groups = groups_of(view_of(GAPS, Query(filters=filters)), grouped_by)
    write_csv(view_of(groups), stream := io.BytesIO())
    return stream.getvalue().decode().splitlines()


def test_groups_have_statistics_of_the_time_and_count_unknown_cells():
    assert grouped_csv(GroupedBy("cause")) == [
        "cause,count(*),sum(time),share(time),mean(time),p50(time),p95(time),max(time),unknown(time)",
        "sync,2,13.000,65.000,13.000,13.000,13.000,13.000,1",
        "host,3,7.000,35.000,2.333,2.000,3.800,4.000,0",
        ",1,,,,,,,1",
    ]


def test_groups_are_of_the_filtered_rows_and_the_chosen_column():
    assert grouped_csv(GroupedBy("cause", "blocks"), Filter("cause", "host")) == [
        "cause,count(*),sum(blocks),mean(blocks),p50(blocks),p95(blocks),max(blocks)",
        "host,3,5,1.667,2.000,2.000,2",
    ]
    assert len(grouped_csv(GroupedBy("cause"), Filter("cause", "nothing"))) == 1
    assert "sum" not in grouped_csv(GroupedBy("cause", "start"))[0]


@pytest.mark.parametrize(
    ("kind", "cells", "make"),
    [
        (Kind.TEXT, st.sampled_from([None, "", "32", "32;", "~a", "=", "4,8", "4×8"]), Text.of),
        (Kind.MICROSECONDS, st.sampled_from([UNKNOWN, -1, 0, 1, 1001, 10**14 + 1]), np.array),
        (Kind.MILLISECONDS, st.sampled_from([np.nan, 0.2, 1.0, 1234.4, 1234.6]), np.array),
        (Kind.NUMBER, st.sampled_from([np.nan, -np.inf, 0.25, 0.251, 1 / 3, 7e303]), np.array),
        (Kind.ID, st.sampled_from([UNKNOWN, 0, 2**62, 2**62 + 1]), np.array),
        (Kind.FLAG, st.booleans(), np.array),
    ],
)
@given(data=st.data())
def test_the_filter_of_a_group_finds_exactly_its_rows(kind, cells, make, data):
    column = Column("x", "", kind, is_shape=kind is Kind.TEXT, is_address=kind is Kind.ID)
    table = Table([column], Frame(x=make(data.draw(st.lists(cells, min_size=1, max_size=8)))))
    groups = groups_of(view_of(table), GroupedBy("x"))
    for group in range(len(groups)):
        found = view_of(
            table, Query(filters=[Filter.of_cell(column, cell(groups.data["x"], group))])
        )
        assert found.rows.tolist() == np.flatnonzero(groups.member_groups == group).tolist()


def test_totals_are_of_the_columns_that_add_up_and_count_unknown_cells():
    assert totals_of(view_of(GAPS)) == (6, {"time": (20_000, 2)})
    unknown_only = view_of(GAPS, Query(filters=[Filter.typed("cause", "==")]))
    assert totals_of(unknown_only) == (1, {"time": (None, 1)})


def test_totals_of_ten_million_rows_are_exact():
    count, time_ns = 10**7, 10**12 + 1  # their sum is beyond 64 bits
    table = Table(
        [Column(key, "", Kind.COUNT, adds_up=True) for key in ("time", "narrow")],
        Frame(time=np.broadcast_to(time_ns, count), narrow=np.broadcast_to(np.int32(2**30), count)),
    )
    assert totals_of(view_of(table)).by_key == {
        "time": (count * time_ns, 0),
        "narrow": (count * 2**30, 0),
    }
