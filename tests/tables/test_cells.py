import numpy as np
import pytest

from ascend_viewer.columns.frame import Frame
from ascend_viewer.tables.cells import display, duration_text, exact_text, for_screen
from ascend_viewer.tables.table import Column, Kind

TIME = Column("t", "Time", Kind.MICROSECONDS)
SIZE = Column("s", "Size", Kind.BYTES)
CHANGE = Column("c", "Change", Kind.NUMBER, unit="%", lower_is_better=True)
SHAPE = Column("s", "Shape", is_shape=True)


@pytest.mark.parametrize(
    ("column", "value", "shown", "exact"),
    [
        (TIME, 63_128_660, "63.1 ms", "63,128.660 µs"),
        (TIME, 999_960, "1.00 ms", "999.960 µs"),
        (TIME, 1_040_000_000, "1,040.0 ms", "1,040,000.000 µs"),
        (TIME, 647_616_308_500, "647.6 s", "647,616,308.500 µs"),
        (TIME, 20, "20 ns", "0.020 µs"),
        (TIME, 0, "0", "0.000 µs"),
        (TIME, None, "–", "–"),
        (Column("t", "", Kind.MILLISECONDS), 155_060_400, "155.060 ms", "155.060400 ms"),
        (SIZE, 2_548_069_376, "2.4 GiB", "2,548,069,376 B"),
        (SIZE, 512, "512 B", "512 B"),
        (CHANGE, -100.0, "-100.0 %", "-100 %"),
        (CHANGE, 2.345, "+2.3 %", "+2.345 %"),
        (CHANGE, -0.01, "0.0 %", "-0.01 %"),
        (Column("p", "", Kind.PERCENT), 0.004, "<0.1 %", "0.004 %"),
        (Column("n", "", Kind.COUNT), 2**53 + 1, "9,007,199,254,740,993", "9,007,199,254,740,993"),
        (Column("a", "", Kind.ID, is_address=True), 4096, "0x1000", "0x1000"),
        (SHAPE, ";4,656,2048;;;32;", "4×656×2048; 32", ";4,656,2048;;;32;"),
    ],
)
def test_a_cell_is_scaled_for_reading_and_keeps_its_exact_value(column, value, shown, exact):
    assert (display(column, value), exact_text(column, value)) == (shown, exact)


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([0.5, 0.123456, 0.0, 1.0], ["0.500", "0.123", "0.000", "1.000"]),
        ([2254.595, 171.4, 0.02], ["2,254.6", "171.4", "<0.1"]),
        ([1200.0, 3.0], ["1,200", "3"]),
    ],
)
def test_a_column_of_counters_has_one_number_of_decimals(values, shown):
    column = for_screen(Column("x", "", Kind.NUMBER, decimals=None), Frame(x=np.array(values)))
    assert [display(column, value) for value in values] == shown


def test_a_heading_leaves_out_a_unit_that_its_cells_scale():
    speed = Column("b", "Bandwidth", Kind.NUMBER, unit="GB/s")
    headings = [column.heading for column in (TIME, SIZE, CHANGE, speed)]
    assert headings == ["Time", "Size", "Change (%)", "Bandwidth (GB/s)"]


def test_no_time_at_all_has_no_unit():
    assert [duration_text(time_ns) for time_ns in (0, 7, None)] == ["0", "7 ns", "–"]
