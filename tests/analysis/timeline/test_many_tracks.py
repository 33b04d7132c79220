"""All tracks are handled at once. Each must get the answer that it would get alone."""

import cProfile
import pstats
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.timeline import stacking
from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.analysis.timeline.kernels import tasks_of_operators
from ascend_viewer.analysis.timeline.ranges import Chosen, range_statistics
from ascend_viewer.analysis.timeline.search import Query, search
from ascend_viewer.analysis.timeline.stacking import stack, stack_tracks
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from tests.support.build import rank_of
from tests.support.timeline import all_slices

CALLS = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 40), st.integers(0, 15)), min_size=1, max_size=30
)
"""The thread, start and duration of each."""


def timeline_with(calls):
    thread, start_ns, duration_ns = np.array(calls).T
    names = Text.of("ab"[row % 2] for row in range(len(calls)))
    table = Frame(thread=thread, start_ns=start_ns, duration_ns=duration_ns, name=names)
    return build_timeline(rank_of(calls=table))


@pytest.mark.parametrize("unit_ns", [1, 2**56])
@given(CALLS, st.integers(1, 40))
def test_tracks_are_stacked_as_each_is_alone(unit_ns, calls, chunk_slices):
    tracks, start, duration = np.array(calls).T
    start_ns, end_ns = start * unit_ns, (start + duration) * unit_ns
    expected = []
    for track in np.unique(tracks):
        own = np.array(
            sorted(np.flatnonzero(tracks == track), key=lambda r: (start[r], -duration[r]))
        )
        expected += [own[lane].tolist() for lane in stack(start_ns[own], end_ns[own])]
    with mock.patch.object(stacking, "CHUNK_SLICES", chunk_slices):
        rows, sizes = stack_tracks(tracks, start_ns, end_ns)
    assert [lane.tolist() for lane in np.split(rows, np.cumsum(sizes)[:-1])] == expected


@given(CALLS, st.integers(0, 50), st.integers(1, 30))
def test_a_range_counts_the_slices_that_touch_it(calls, start, length):
    timeline, end = timeline_with(calls), start + length
    touching = [(s, s + d) for _thread, s, d in calls if s < end and (s >= start or s + d > start)]
    moments = [t for s, e in touching for t in range(max(s, start), min(e, end))]
    found = range_statistics([Chosen(timeline, timeline.tracks)], start, end)
    assert found[1:] == (len(touching), len(moments), len(set(moments)))


@given(CALLS)
def test_hits_are_ordered_by_start_and_number(calls):
    timeline = timeline_with(calls)
    hits, slices = search(timeline, Query("a")), all_slices(timeline)
    places = [(found.start_ns, found.number) for found in slices if found.name == "a"]
    for here in ((found.start_ns, found.number) for found in slices):
        before = [place for place in places if place < here]
        assert hits.count_before(*here) == len(before)
        assert hits.neighbour(*here, False) == max(before, default=None)
        assert hits.neighbour(*here, True) == min(set(places) - set(before), default=None)


def test_kernels_at_one_moment_find_the_task_of_their_own_stream():
    rank = rank_of(
        operators="start_us duration_us name stream \n 3 5 k 3 \n 10 5 k 1 \n 10 5 k 2 \n 20 5 k 2",
        tasks="start_us duration_us name stream \n 9.9 5 k 2 \n 10.1 5 k 1 \n 20 5 k 2 \n 40 5 k 3",
    )
    assert tasks_of_operators(rank.operators, rank.table("tasks")).tolist() == [-1, 1, 0, 2]


def test_a_stream_adds_only_a_few_function_calls():
    def function_calls(streams):
        numbers = np.arange(2000)
        work = Frame(start_ns=numbers * 10, duration_ns=numbers * 0 + 8, stream=numbers % streams)
        rank = rank_of(operators=work, tasks=work)
        with cProfile.Profile() as profile:
            timeline = build_timeline(rank)
            assert timeline.slice_of_row("operators", 1999, 19_990).track.number == streams - 1
            range_statistics([Chosen(timeline, timeline.tracks)], 0, 20_000)
        return pstats.Stats(profile).total_calls

    assert function_calls(2000) - function_calls(2) < 20 * 2000
