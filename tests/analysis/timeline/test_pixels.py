"""The drawing against brute force."""

import math
from fractions import Fraction

import numpy as np
import pytest

from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.analysis.timeline.pixels import NO_SLICE, Columns, sample_curve, sample_lanes
from ascend_viewer.analysis.timeline.search import Query, search
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from tests.support.build import rank_of

ZERO_NS = 1_750_000_000 * 10**9
WIDTH_PX = 256
COUNT, LONE = 20_000, 12_345


@pytest.fixture(scope="module")
def timeline():
    """Bursts of slices of very different lengths, and one of 1 ns in a long empty stretch."""
    random = np.random.default_rng(5)
    duration_ns = random.lognormal(5, 2, COUNT).astype(np.int64)
    gap_ns = random.lognormal(4, 2.5, COUNT).astype(np.int64) + 1
    duration_ns[LONE], gap_ns[LONE : LONE + 2] = 1, 5 * 10**6
    start_ns = ZERO_NS + np.cumsum(gap_ns + duration_ns) - duration_ns
    names = Text.coded((np.arange(COUNT) % 997 == 0).astype(int), ["common", "rare"])
    return build_timeline(
        rank_of(calls=Frame(start_ns=start_ns, duration_ns=duration_ns, name=names))
    )


def brute_force(lane, left_ns, pixel_ns):
    """The duration of the longest slice that touches each pixel, or -1."""
    longest = [-1] * WIDTH_PX
    for start_ns, end_ns in zip(lane.start_ns.tolist(), lane.end_ns.tolist(), strict=True):
        if end_ns < left_ns or start_ns > left_ns + WIDTH_PX * pixel_ns:
            continue
        first = math.floor((start_ns - left_ns) / pixel_ns)
        last = max(first, math.ceil((end_ns - left_ns) / pixel_ns) - 1)
        for x in range(max(first, 0), min(last + 1, WIDTH_PX)):
            longest[x] = max(longest[x], end_ns - start_ns)
    return np.array(longest)


def drawn(lane, left_ns, pixel_ns):
    columns = Columns(left_ns, 0.0, float(WIDTH_PX * pixel_ns), WIDTH_PX)
    (slices,) = sample_lanes([lane], columns).slices
    return np.where(slices == NO_SLICE, -1, (lane.end_ns - lane.start_ns)[slices])


@pytest.mark.parametrize("pixel_ns", [Fraction(1, 64), 1, 37, 500, 300_000])
def test_without_the_pyramid_every_pixel_equals_brute_force(timeline, pixel_ns):
    (lane,) = timeline.lanes
    assert len(lane.levels) >= 2
    raw = lane._replace(levels=[])
    for position in (0, 7000, LONE, COUNT - 1):
        left_ns = int(lane.start_ns[position]) - math.ceil(100 * pixel_ns)
        assert (drawn(raw, left_ns, pixel_ns) == brute_force(lane, left_ns, pixel_ns)).all()


@pytest.mark.parametrize("pixel_ns", [3000, 20_000, 90_001, 400_000])
def test_the_pyramid_is_at_most_a_pixel_off(timeline, pixel_ns):
    (lane,) = timeline.lanes
    left_ns = int(lane.start_ns[9000]) - 100 * pixel_ns
    ours, truth = drawn(lane, left_ns, pixel_ns), brute_force(lane, left_ns, pixel_ns)
    for one, other in ((ours, truth), (truth, ours)):
        nearby = np.maximum.reduce([other[:-2], other[1:-1], other[2:]])
        assert (one[1:-1] <= nearby).all()


@pytest.mark.parametrize("zoom", [1, 1.7, 3, 10, 1000, 10**7])
def test_a_lone_short_slice_stays_visible_at_every_zoom(timeline, zoom):
    (lane,) = timeline.lanes
    half_ns = (timeline.extent_ns[1] - timeline.extent_ns[0]) / zoom
    columns = Columns(int(lane.start_ns[LONE]), -half_ns, half_ns, WIDTH_PX)
    assert LONE in sample_lanes([lane], columns).slices[0, 127:130]


def test_a_pixel_tells_how_busy_it_is():
    start_ns = np.arange(8192) * 64
    calls = Frame(start_ns=start_ns, duration_ns=np.full(8192, 16), name=Text.repeat("a", 8192))
    pixels = sample_lanes(build_timeline(rank_of(calls=calls)).lanes, Columns(0, 0, 2**19, 128))
    assert pixels.busy == pytest.approx(0.25)


@pytest.mark.parametrize("pixel_ns", [1, 37, 500, 3000, 20_000, 90_001, 400_000])
def test_the_shares_of_the_pixels_are_those_of_the_slices(timeline, pixel_ns):
    (lane,) = timeline.lanes
    columns = Columns(int(lane.start_ns[9000]) - 100 * pixel_ns, 0, WIDTH_PX * pixel_ns, WIDTH_PX)
    # With the pyramid, a pixel's edges move to the nearest bounds of its buckets.
    bucket_ns = max([1, *(lv.bucket_ns for lv in lane.levels if lv.bucket_ns <= pixel_ns)])
    edges_ns = (columns.edges_ns + (bucket_ns - 1) // 2) // bucket_ns * bucket_ns
    spans = edges_ns[:-1, None], edges_ns[1:, None]
    covered_ns = (lane.end_ns.clip(*spans) - lane.start_ns.clip(*spans)).sum(axis=1)
    for busy in sample_lanes([lane, lane], columns).busy:
        assert busy == pytest.approx(covered_ns / np.diff(edges_ns), abs=1e-3)


def test_every_hit_is_lit_even_under_a_longer_slice(timeline):
    (lane,) = timeline.lanes
    columns = Columns(
        timeline.extent_ns[0], 0, timeline.extent_ns[1] - timeline.extent_ns[0], WIDTH_PX
    )
    hits = search(timeline, Query("rare"))
    (lit,) = hits.sample([0], sample_lanes([lane], columns).slices, columns)
    assert len(hits) == 21
    assert (lit[lit != NO_SLICE] % 997 == 0).all()
    assert (lit[columns.x_px(lane.start_ns[::997]).astype(int)] != NO_SLICE).all()


def test_the_hit_test_finds_what_is_drawn_or_close(timeline):
    start_ns = int(timeline.lanes[0].start_ns[LONE])
    assert timeline.slice_under(0, start_ns - 5, start_ns + 5, 0).number == LONE
    assert timeline.slice_under(0, start_ns + 20, start_ns + 30, 30).number == LONE
    assert timeline.slice_under(0, start_ns + 40, start_ns + 50, 30) is None


def test_a_curve_keeps_its_peaks_and_holds_its_value():
    time_ns, values = np.array([15, 21, 22, 23]), np.array([1.0, 2, 9, 3])
    heights = sample_curve(time_ns, values, Columns(0, 0, 50, 5))
    np.testing.assert_equal(heights, [np.nan, 1, 9, 3, 3])
