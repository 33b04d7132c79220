import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import Groups, cumulative_count, group_by, group_rows
from ascend_viewer.columns.joins import AsOfIndex, find, find_in_order
from ascend_viewer.columns.text import Text

small = st.integers(-3, 3)
rows_with_gaps = st.lists(
    st.tuples(st.sampled_from("abc"), small, st.none() | st.integers(-99, 99))
)


def integers(values):
    return np.array([UNKNOWN if value is None else value for value in values], np.int64)


@given(rows_with_gaps.filter(len), st.sampled_from([np.int64, np.float64]))
def test_figures_equal_those_of_pandas(rows, kind):
    names, keys, values = zip(*rows, strict=True)
    column = integers(values) if kind is np.int64 else np.array(values, float)
    frame = Frame(name=Text.of(names), key=integers(keys), value=column)
    figures = ("sum", "min", "max", "mean", "median")
    ours = group_by(frame, "name", "key").agg(count="count", **{f: ("value", f) for f in figures})
    theirs = pd.DataFrame(rows, columns=["name", "key", "value"]).astype({"value": float})
    groups = theirs.groupby(["name", "key"])["value"]
    assert len(ours) == groups.ngroups
    for row in map(ours.row, range(len(ours))):
        group = groups.get_group((row["name"], row["key"]))
        assert row["count"] == len(group)
        for figure in figures:
            expected = pytest.approx(group.agg(figure)) if group.count() else None
            assert row[figure] == expected


def test_sums_of_nanoseconds_are_exact():
    assert group_rows(np.zeros(2, int)).sum(np.array([2**60, 1])).tolist() == [2**60 + 1]


def test_a_numbered_group_without_rows_sums_to_zero_and_has_no_other_figure():
    groups, values = Groups.numbered(np.array([2, 0, 2]), 4), integers([5, None, 7])
    assert groups.first_rows.tolist() == [1, -1, 0, -1]
    assert groups.sum(values).tolist() == [UNKNOWN, 0, 12, 0]
    for figure in (groups.min, groups.max, groups.mean, groups.median):
        assert known(figure(values)).tolist() == [False, False, True, False]


def test_a_groups_sole_string_is_unknown_where_its_rows_disagree():
    groups = group_rows(np.array([0, 0, 1, 1, 2, 2, 3]))
    values = Text.of(["a", "a", "a", "b", None, "b", None])
    assert groups.sole(values).tolist() == ["a", None, "b", None]


@given(st.lists(small))
def test_cumulative_count_counts_earlier_rows_of_the_key(keys):
    assert cumulative_count(integers(keys)).tolist() == [
        keys[:row].count(key) for row, key in enumerate(keys)
    ]


def test_repeated_keys_are_paired_in_order():
    assert find_in_order(integers([7, 8, 7]), integers([8, 7, 7, 7, 9])).tolist() == [
        1,
        0,
        2,
        -1,
        -1,
    ]


@given(st.lists(st.tuples(small, small)), st.lists(st.tuples(small, small)))
def test_the_as_of_join_finds_the_latest_row_of_a_key(rows, asked):
    keys, times = np.array(rows, np.int64).reshape(-1, 2).T
    found = AsOfIndex(keys, times).latest(*np.array(asked, np.int64).reshape(-1, 2).T)
    expected = [
        max(
            ((t, row) for row, (k, t) in enumerate(rows) if k == key and t <= time), default=(0, -1)
        )
        for key, time in asked
    ]
    assert found.tolist() == [row for _time, row in expected]


def test_unknown_values_become_arrow_nulls():
    frame = Frame(
        task=integers([4, None]),
        ratio=np.array([np.nan, 0.5]),
        name=Text.of(["a", None]),
        flag=np.array([True, False]),
    )
    assert frame.to_arrow().to_pylist() == [
        {"task": 4, "ratio": None, "name": "a", "flag": True},
        {"task": None, "ratio": 0.5, "name": None, "flag": False},
    ]


def test_ids_that_count_up_are_found_like_any_others():
    random = np.random.default_rng(0)
    keys = random.integers(-50, 3000, 2000)
    wanted = np.append(random.integers(-100, 3100, 40_000), [UNKNOWN, 2**62])
    last_rows = {key: row for row, key in enumerate(keys.tolist())}
    assert find(keys, wanted).tolist() == [last_rows.get(key, -1) for key in wanted.tolist()]
