import pytest

from ascend_viewer.reports.ticks import linear_ticks, log_ticks


@pytest.mark.parametrize(
    ("arguments", "ticks"),
    [
        ((0, 100, 5), [0, 20, 40, 60, 80, 100]),
        ((0, 101, 5), [0, 50, 100]),
        ((0.31, 0.345, 4), [0.32, 0.33, 0.34]),
        ((0, 5000, 3, 1024), [0, 2048, 4096]),
        ((0, 7, 0.2), [0]),
    ],
)
def test_linear_ticks(arguments, ticks):
    assert linear_ticks(*arguments)[-len(ticks) :] == pytest.approx(ticks)


@pytest.mark.parametrize(
    ("low", "high", "ticks"),
    [
        (0.5, 2000, [1, 10, 100, 1000]),
        (0.5, 2e9, [1, 1e2, 1e4, 1e6, 1e8]),
        (3, 120, [5, 10, 20, 50, 100]),
        (210, 260, [210, 220, 230, 240, 250, 260]),
    ],
)
def test_log_ticks(low, high, ticks):
    assert log_ticks(low, high, 6) == pytest.approx(ticks)
