import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.query import Query, view_of
from ascend_viewer.tables.table import Column, Kind, Table

TABLE = Table(
    [Column("name", ""), Column("time", "", Kind.MICROSECONDS), Column("ratio", "", Kind.NUMBER)],
    Frame(
        name=Text.of(["Add", "a_d", None, "AddN", "100%"]),
        time=np.array([9_047_220, 63_128_660, 500, UNKNOWN, 500]),
        ratio=np.array([0.25, np.nan, 0.1234, 1.0, 0.0]),
    ),
)


@pytest.mark.parametrize(
    ("key", "text", "rows"),
    [
        ("name", "aDD", [0, 3]),
        ("name", "a_d", [1]),
        ("name", "%", [4]),
        ("time", ">9047.22", [1]),
        ("time", ">=9,047.22", [0, 1]),
        ("time", "<1", [2, 4]),
        ("time", "0.5", [2, 4]),
        ("time", "1..10000", [0]),
        ("time", "> 1 < 1e4", [0]),
        ("ratio", "0.123", [2]),
        ("ratio", "0.2-1", [0, 3]),
    ],
)
def test_filters(key, text, rows):
    assert view_of(TABLE, Query(filters=[Filter(key, text)])).rows.tolist() == rows


def test_an_exact_filter_leaves_longer_names_out():
    assert view_of(TABLE, Query(filters=[Filter("name", "Add", is_exact=True)])).rows.tolist() == [
        0
    ]


cells = st.one_of(
    st.lists(st.none() | st.integers(-(2**62), 2**62)),
    st.lists(st.none() | st.sampled_from([0.001, 0.25, 1 / 3, -2.0, 7e300])),
    st.lists(st.none() | st.text("abB算", max_size=2)),
)


@given(cells, st.booleans())
def test_sorting_is_stable_with_unknown_last(values, descending):
    kinds = {type(value) for value in values}
    if str in kinds:
        column = Text.of(values)
    else:
        unknown = np.nan if float in kinds else UNKNOWN
        column = np.array([unknown if value is None else value for value in values], type(unknown))
    view = view_of(Table([Column("x", "")], Frame(x=column)), Query("x", descending))
    present = [row for row, value in enumerate(values) if value is not None]
    absent = [row for row, value in enumerate(values) if value is None]
    assert (
        view.rows.tolist() == sorted(present, key=values.__getitem__, reverse=descending) + absent
    )


@pytest.mark.parametrize(
    "text", ["mat", "==Add", "!=Add", "!mat", "~^A", "!~^A", "=~x", ">5", "=="]
)
def test_a_filter_box_shows_what_was_typed_into_it(text):
    assert Filter.typed("type", text).as_typed == text
