import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.support.build import rank_of, scope_of
from tests.support.window import cells, click_row, page, settle, show

OPERATORS = "name start_us duration_us\nmm 1000 1000"
BLOCKS = """name    component bytes allocated_us released_us
            weights PTA       100   1000         -
            mm      PTA       30    1200         1600
            spike   PTA       500   1400         1400.01
            relu    PTA       20    1500         2000
            other   GE        5     1100         1900"""


def open_memory(window, listing="alive", **tables):
    window.state.show_page("memory")
    show(window, scope_of(rank_of(operators=OPERATORS, **tables)).profile)
    shown = page(window, "memory")
    if listing:
        shown.choose(listing)
        settle(window)
    return shown


def click_at(window, plot, time_ns, off_px=0):
    at = QPoint(round(plot.x_of(time_ns)) + off_px, plot.height() // 2)
    QTest.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=at)
    settle(window)


def test_it_opens_at_the_peak_and_a_click_lists_another_moment(window):
    shown = open_memory(window, allocations=BLOCKS)
    assert cells(shown.table, "name") == ["spike", "weights", "mm", "other"]
    assert shown.readout.text() == "At 0.400 ms, PTA allocated memory is 630 B."
    click_at(window, shown.plot, 700_000)
    assert cells(shown.table, "name") == ["weights", "relu", "other"]
    shown.peak_button.click()
    settle(window)
    assert cells(shown.table, "name")[0] == "spike"


def test_it_opens_by_operator_over_a_stacked_chart(window):
    shown = open_memory(window, None, allocations=BLOCKS)
    assert cells(shown.table, "name") == ["spike", "weights", "mm", "other"]
    assert shown.plot.bands[-1][1].getData()[1].max() >= 155
    click_row(window, shown.table, 2, double=True)
    assert (shown.listing.currentData(), cells(shown.table, "name")) == ("alive", ["mm"])


def test_a_spike_narrower_than_a_pixel_is_drawn_and_can_be_clicked(window):
    shown = open_memory(window, allocations=BLOCKS)
    (line,) = shown.plot.lines.values()
    assert np.nanmax(line.getData()[1]) == 630
    click_at(window, shown.plot, 700_000)
    click_at(window, shown.plot, 400_000, off_px=2)
    assert shown.moment_ns == 1_400_000


def test_a_block_leads_to_its_lifetime_on_the_timeline(window):
    shown = open_memory(window, allocations=BLOCKS)
    click_row(window, shown.table, 2, double=True)
    state = window.state
    assert (state.page, state.selection.span_ns) == ("timeline", (1_200_000, 1_600_000))


def test_other_listings_curves_and_a_range(window):
    shown = open_memory(window, allocations=BLOCKS)
    shown.legend.menu.actions()[0].trigger()
    shown.choose("curves")
    window.state.change_scope(range_ns=(450_000, 800_000))
    settle(window)
    assert [curve.component for curve in shown.plot.lines] == ["PTA", "GE"]
    assert cells(shown.table, "peak") == ["150", "5"]


def test_without_records_the_page_names_the_capture_option(window):
    assert "profile_memory=True" in open_memory(window, None).message.text.text()


def test_the_button_shows_the_selected_block_rather_than_the_moment(window):
    shown = open_memory(window, allocations=BLOCKS)
    click_row(window, shown.table, 2)
    shown.timeline_button.click()
    assert window.state.selection.span_ns == (1_200_000, 1_600_000)


def test_enter_picks_the_highest_moment_in_view(window):
    shown = open_memory(window, allocations=BLOCKS)
    shown.plot.time_range.show(450_000, 800_000)
    QTest.keyClick(shown.plot, Qt.Key.Key_Return)
    assert shown.moment_ns == 1_500_000
