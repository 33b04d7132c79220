import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import sorted_by, stable_order

wide = st.one_of(st.integers(-3, 3), st.integers(-(2**63), 2**63 - 1))
pairs = st.lists(st.tuples(wide, wide))


def columns_of(rows):
    return np.array(rows, np.int64).reshape(-1, 2).T


@given(pairs)
def test_stable_order_equals_pythons_sort(rows):
    assert stable_order(*columns_of(rows)).tolist() == sorted(
        range(len(rows)), key=rows.__getitem__
    )


@given(pairs)
def test_groups_are_numbered_in_key_order(rows):
    groups = group_rows(*columns_of(rows))
    distinct = sorted(set(rows))
    assert groups.ids.tolist() == [distinct.index(row) for row in rows]
    assert groups.first_rows.tolist() == [rows.index(key) for key in distinct]


def test_hashes_past_2_to_the_63_stay_apart():
    hashes = np.array([2**64 - 1, 2**64 - 2, 2**64 - 1], np.uint64)
    assert group_rows(hashes).ids.tolist() == [1, 0, 1]
    assert find(hashes, np.array([2**64 - 1, 5, 2**64 - 2], np.uint64)).tolist() == [2, -1, 1]


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0, 1 + 2**-52])))
def test_floats_sort_exactly(values):
    order = stable_order(np.array(values, float))
    assert order.tolist() == sorted(range(len(values)), key=values.__getitem__)


def test_many_rows_of_few_scattered_keys():
    keys = np.random.default_rng(0).choice([7, 10**9, -(10**9), 12345], 10_000)
    _distinct, first_rows, ids = np.unique(keys, return_index=True, return_inverse=True)
    groups = group_rows(keys)
    assert (groups.ids.tolist(), groups.first_rows.tolist()) == (ids.tolist(), first_rows.tolist())


@given(pairs, st.booleans())
def test_rows_are_sorted_by_their_keys_and_ties_keep_their_order(pairs, is_reversed):
    keys, rows = columns_of(pairs)[0], 3 * np.arange(len(pairs))[:: -1 if is_reversed else 1]
    expected = [row for _key, row in sorted(zip(keys, rows, strict=True), key=lambda pair: pair[0])]
    assert sorted_by(rows, keys).tolist() == expected
