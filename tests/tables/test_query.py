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


MEASURES = Table(
    [
        Column("time", "", Kind.MICROSECONDS),
        Column("size", "", Kind.BYTES),
        Column("share", "", Kind.PERCENT),
        Column("shape", "", is_shape=True),
        Column("address", "", Kind.ID, is_address=True),
    ],
    Frame(
        time=np.array([4_000, 5_000_001, 63_128_660]),
        size=np.array([512, 2_100_000_000, 2_548_069_376]),
        share=np.array([0.5, 9.0, 90.5]),
        shape=Text.of(["4,656,2048;;32", "4;656", None]),
        address=np.array([16, 255, 4096]),
    ),
)


@pytest.mark.parametrize(
    ("key", "text", "rows"),
    [
        ("time", ">5ms", [1, 2]),
        ("time", ">5", [1, 2]),
        ("time", "> 3 us < 0.01 s", [0, 1]),
        ("time", "<5µs", [0]),
        ("time", "5..10ms", [1]),
        ("time", "1μs - 6 MS", [0, 1]),
        ("time", "63.1 ms", [2]),
        ("size", ">2 GiB", [2]),
        ("size", ">2GB", [1, 2]),
        ("size", "2.4gib", [2]),
        ("size", "512", [0]),
        ("share", ">5 %", [1, 2]),
        ("address", "0xFF", [1]),
        ("shape", "4×656", [0]),
        ("shape", "4x656", [0]),
        ("shape", "4,656", [0]),
        ("shape", "==4×656×2048; 32", [0]),
        ("shape", "~^4x", [0]),
        ("shape", "!4x656", [1, 2]),
    ],
)
def test_filters_take_values_as_the_screen_shows_them(key, text, rows):
    assert view_of(MEASURES, Query(filters=[Filter.typed(key, text)])).rows.tolist() == rows


def test_a_search_finds_a_shape_as_it_is_shown():
    assert view_of(MEASURES, Query(search="656X2048")).rows.tolist() == [0]


def test_a_unit_of_another_quantity_is_refused():
    assert "ns, µs, ms, s" in Filter("time", ">2 GiB").complaint(MEASURES.column("time"))
    assert "no unit" in Filter("address", ">2ms").complaint(MEASURES.column("address"))
