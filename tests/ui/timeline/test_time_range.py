import pytest

from ascend_viewer.ui.charts.time_axis import tick_step_ns, ticks_ns, time_text
from ascend_viewer.ui.charts.time_range import TimeRange

DAY_NS = 86_400 * 10**9


@pytest.fixture
def time_range(qapp):
    made = TimeRange()
    made.set_extent(0, DAY_NS)
    return made


def test_it_zooms_to_a_nanosecond_at_the_end_of_a_day_and_no_further(time_range):
    for _ in range(200):
        time_range.zoom(2, DAY_NS - 10)
    assert time_range.width_ns == pytest.approx(1, abs=0.05)
    assert time_range.span[0] - 1 <= DAY_NS - 10 <= time_range.span[1] + 1


def test_it_stays_within_the_run(time_range):
    time_range.zoom(0.1, 0)
    assert time_range.shows_all
    time_range.show(0, 1000)
    time_range.pan(9 * DAY_NS)
    assert time_range.span == (time_range.whole[1] - 1000, time_range.whole[1])


def test_a_gesture_is_undone_whole(time_range):
    time_range.show(1000, 2000)
    time_range.pan(10)
    time_range.pan(10)
    time_range.undo()
    assert time_range.span == (1000, 2000)
    time_range.undo()
    assert time_range.shows_all


def test_a_stray_can_be_visited(time_range):
    time_range.show(-9 * DAY_NS, -8 * DAY_NS)
    assert time_range.span == (-9 * DAY_NS, -8 * DAY_NS)
    time_range.reset()
    assert time_range.shows_all


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((4 * 10**9, 2 * 10**9, 10**10), "4 s"),
        ((4_050_900_000, 10**5, 5e9), "4,050.9 ms"),
        ((4_050_900_001, 1, 5e9), "4,050.900001 ms"),
        ((-1500, 500, 2000), "-1.5 µs"),
        ((7, 1, 9), "7 ns"),
    ],
)
def test_labels(arguments, text):
    assert time_text(*arguments) == text


@pytest.mark.parametrize("power", range(14))
def test_every_zoom_has_distinct_labels_with_room(power):
    start_ns, end_ns = 4.0509e9, 4.0509e9 + 1.3 * 10**power
    step_ns = tick_step_ns(start_ns, end_ns, 700)
    labels = [time_text(tick, step_ns, end_ns) for tick in ticks_ns(start_ns, end_ns, step_ns)]
    assert len(set(labels)) == len(labels) >= 2
    assert 7 * sum(map(len, labels[1:])) < 700
