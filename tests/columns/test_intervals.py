import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns.intervals import Intervals, Nesting

spans = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=12)


def union(pairs):
    return Intervals.union_of(*np.array(pairs, np.int64).reshape(-1, 2).T)


def moments(pairs):
    return {time for start, end in pairs for time in range(start, end)}


def covered(intervals):
    return moments(zip(intervals.start_ns, intervals.end_ns, strict=True))


@given(spans, spans)
def test_set_operations_equal_those_on_single_nanoseconds(left, right):
    assert union(left).total_ns == len(moments(left))
    assert covered(union(left) | union(right)) == moments(left) | moments(right)
    assert covered(union(left) & union(right)) == moments(left) & moments(right)
    assert covered(union(left) - union(right)) == moments(left) - moments(right)
    inside = union(left).covered_ns(np.array([5]), np.array([30]))
    assert inside.tolist() == [len(moments(left) & set(range(5, 30)))]


def test_nesting_keeps_threads_apart():
    thread = np.array([7, 7, 7, 7, 9])
    nesting = Nesting(thread, np.array([10, 0, 12, 50, 11]), np.array([20, 100, 15, 60, 13]))
    assert nesting.parents.tolist() == [1, -1, 0, 1, -1]
    asked = np.array([7, 7, 7, 9, 9, 8, 7]), np.array([13, 30, 101, 12, 14, 12, 10])
    assert nesting.innermost(*asked).tolist() == [2, 1, -1, 4, -1, -1, 0]
    assert nesting.innermost(*asked, at_start=False)[-1] == 1


def test_nesting_of_nothing():
    nothing = np.zeros(0, np.int64)
    assert Nesting(nothing, nothing, nothing).innermost(np.array([1]), np.array([1])).tolist() == [
        -1
    ]


@pytest.mark.parametrize("longest_ns", [3, 40, 5000])
def test_parents_in_long_threads_equal_those_of_a_plain_search(longest_ns):
    draw = np.random.default_rng(longest_ns)
    thread, start_ns = draw.integers(0, 2, 2400), np.arange(2400)
    end_ns = start_ns + draw.integers(0, longest_ns, 2400)
    holders = (
        np.flatnonzero((thread[:call] == thread[call]) & (end_ns[:call] >= end_ns[call]))
        for call in range(2400)
    )
    expected = [rows.max(initial=-1) for rows in holders]
    assert Nesting(thread, start_ns, end_ns).parents.tolist() == expected
