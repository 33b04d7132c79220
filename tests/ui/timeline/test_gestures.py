"""Each gesture, on the demo and on a real profile."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QNativeGestureEvent, QPointingDevice
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.ui import exporting
from ascend_viewer.ui.pages.timeline.headers import WIDTH_PX
from ascend_viewer.ui.pages.timeline.shown import Spot, locate
from ascend_viewer.ui.state import Selection
from ascend_viewer.ui.widgets.data_table import DataTable
from tests.support.window import cells, click_row, page

Modifier = Qt.KeyboardModifier
MIDDLE = QPoint(300, 200)


def kernel(user, row=5):
    shown = user.view.base
    return Spot(shown, locate(shown.rank, shown.timeline, Selection(shown.rank, operator=row)))


def test_keys_zoom_pan_scroll_undo_and_reset(user):
    view = user.time_range
    user.hover(MIDDLE)
    anchor_ns = user.canvas.time_at(MIDDLE.x())
    for key in "WWWS":
        user.press(key)
    assert view.width_ns < (view.whole[1] - view.whole[0]) / 1.5
    assert user.canvas.time_at(MIDDLE.x()) == pytest.approx(anchor_ns)
    for key, sign in (("D", 1), ("A", -1), ("Right", 1), ("Left", -1)):
        before = view.span
        user.press(key)
        assert np.sign(view.span[0] - before[0]) == sign
    zoomed = view.span
    user.press("0", Modifier.ControlModifier)
    assert view.shows_all
    user.press("Backspace")
    assert view.span == zoomed
    user.press("F")
    assert view.shows_all
    user.press("Down")
    assert user.view.scroll_bar.value() == user.lanes.scroll_px > 0
    user.press("Up")
    assert user.lanes.scroll_px == 0


def test_the_wheel_and_the_trackpad_zoom_about_the_pointer_down_to_a_nanosecond(user):
    anchor_ns = user.canvas.time_at(MIDDLE.x())
    point, before_ns = QPointF(MIDDLE), user.time_range.width_ns
    pinch = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice(), 2
    QApplication.sendEvent(user.surface, QNativeGestureEvent(*pinch, *[point] * 3, 1.0, QPointF()))
    assert user.time_range.width_ns == pytest.approx(before_ns / 2)
    for _ in range(12):
        user.wheel(MIDDLE, y=1200)
        user.surface.repaint()
    assert user.time_range.width_ns == pytest.approx(1)
    assert user.canvas.time_at(MIDDLE.x()) == pytest.approx(anchor_ns, abs=0.01)
    assert user.canvas.axis.labels()
    user.wheel(MIDDLE, x=-120)
    assert user.canvas.time_at(MIDDLE.x()) > anchor_ns + 0.1
    user.wheel(MIDDLE, y=-120, modifiers=Modifier.ShiftModifier)
    user.wheel(MIDDLE, y=-120, widget=user.view.headers)
    assert user.lanes.scroll_px == min(108, user.lanes.most_scroll_px)


def test_drags_zoom_and_pan_on_the_lanes_and_on_the_overview(user):
    swept = user.canvas.time_at(200), user.canvas.time_at(300)
    user.drag(QPoint(200, 200), MIDDLE, Modifier.AltModifier)
    assert user.time_range.span == pytest.approx(swept)
    grabbed_ns = user.canvas.time_at(300)
    user.drag(MIDDLE, QPoint(100, 170), Modifier.ControlModifier)
    assert user.canvas.time_at(100) == pytest.approx(grabbed_ns)
    assert (user.lanes.scroll_px, user.state.scope.range_ns) == (30, None)

    overview, whole = user.view.overview, user.time_range.whole
    pixel_ns = (whole[1] - whole[0]) / overview.width()
    user.drag(QPoint(500, 9), QPoint(550, 9), widget=overview)
    assert user.time_range.span == pytest.approx([whole[0] + x * pixel_ns for x in (500, 550)])
    user.drag(QPoint(520, 9), QPoint(120, 9), widget=overview)
    assert user.time_range.span[0] == pytest.approx(whole[0] + 100 * pixel_ns)
    user.click(QPoint(400, 9), overview)
    assert user.time_range.span[0] == pytest.approx(whole[0] + 375 * pixel_ns)


def test_a_click_selects_a_kernel_and_its_arrows_lead_to_the_host_and_back(user):
    spot = kernel(user)
    point = user.point_of(spot)
    assert user.canvas.hover_text(QPointF(point))[0] == spot.shown.rank.operators["name"][5]
    user.click(point)
    assert user.state.selection.operator == 5
    kinds = [arrow.source.track.kind for arrow in user.marks.arrows]
    assert kinds == [TrackKind.CANN, TrackKind.FRAMEWORK]
    assert any(".py" in frame for frame in user.section("CallStack").frames)

    user.section("LaunchedBy").jumps[1].click()
    user.settle()
    caller = user.marks.selected
    assert caller.slice.track.kind is TrackKind.FRAMEWORK
    assert user.surface.rect().contains(user.canvas.area_of(caller).center().toPoint())
    assert "Self Time" in user.section("SliceFacts").facts.facts
    assert spot.slice.name in [jump.title for jump in user.section("LeadsTo").jumps]

    user.click(user.point_of(spot))
    user.press("BracketLeft")
    assert user.marks.selected.slice.track.kind is TrackKind.CANN
    user.press("BracketRight")
    assert user.marks.selected == spot
    user.press("Period")
    assert user.marks.selected.slice.number == spot.slice.number + 1
    user.press("Comma")
    user.press("F")
    assert user.time_range.width_ns == pytest.approx(spot.slice.duration_ns / 0.8)
    user.press("M")
    assert np.flatnonzero(operators_in(user.state.scope))[0] == 5
    user.press("M")
    user.press("Escape")
    assert (user.state.scope.range_ns, user.state.selection) == (None, None)


def test_a_dragged_range_scopes_the_tables_and_counts_the_lanes_it_crosses(user):
    computing = user.row("Computing").top_px + 9
    user.drag(QPoint(100, computing), QPoint(400, computing))
    swept = user.canvas.time_at(100), user.canvas.time_at(400)
    assert user.state.scope.range_ns == pytest.approx(swept, abs=1)
    panel = user.page.range_panel
    assert panel.isVisible()
    assert cells(panel, "name") == ["Computing"]
    user.count_lanes("All lanes")
    assert len(cells(panel, "name")) > 10
    user.press("Z", Modifier.ShiftModifier)
    assert user.time_range.width_ns == pytest.approx((swept[1] - swept[0]) / 0.8)
    user.press("Q")
    assert not panel.isVisible()
    user.press("Escape")
    assert user.state.scope.range_ns is user.marks.range is None


def test_search_counts_dims_and_steps_in_time_order(user):
    operators, finder = user.view.base.rank.operators, user.page.finder
    name = operators["name"][5]
    other = kernel(user, int(np.flatnonzero(~operators["name"].contains(name))[0]))
    point = user.point_of(other) + QPoint(0, 7)
    plain = user.colour_at(point)
    user.press("F", Modifier.ControlModifier)
    assert finder.box.hasFocus()
    finder.whole_name.click()
    user.search(name.upper())
    rows = np.flatnonzero(operators["name"].isin(name))
    assert finder.count.text() == f"{len(rows)} hit{'s' * (len(rows) > 1)}"
    assert user.colour_at(point) != plain
    user.time_range.reset()
    user.press("Return", widget=finder.box)
    assert (user.state.selection.operator, finder.count.text()) == (rows[0], f"1 of {len(rows)}")
    user.press("Return", Modifier.ShiftModifier)
    assert user.state.selection.operator == rows[-1]
    user.search("no such slice")
    assert (finder.count.text(), finder.next.isEnabled()) == ("0 hits", False)


def test_tables_and_the_timeline_lead_to_each_other(user):
    operators = page(user.window, "operators")
    tables = [t for t in operators.findChildren(DataTable) if t.view]
    click_row(user.window, tables[0], 0, double=True)
    group = user.state.selection.group
    assert user.state.page == "timeline"
    assert len(user.view.base.hits) == len(group) > 1
    user.press("Return")
    user.press("Return")
    assert user.state.selection.operator == sorted(group)[1]
    assert user.page.finder.count.text() == f"2 of {len(group)}"
    user.press("T")
    assert user.state.page == "operators"

    user.state.reveal("timeline", Selection(user.state.scope.rank, operator=100))
    user.settle()
    assert user.view.base.hits is None
    area = user.canvas.area_of(user.marks.selected)
    assert area.width() >= 6
    assert user.canvas.spot_at(area.center()).slice.row == 100


def test_lanes_collapse_pin_hide_and_filter(user):
    headers = user.view.headers
    user.click(QPoint(60, user.row("Device activity").top_px + 9), headers)
    assert "Idle" not in user.titles()
    assert user.row("Device activity").row.strips
    user.click(QPoint(60, user.row("Device activity").top_px + 9), headers)
    user.click(QPoint(WIDTH_PX - 9, user.row("Idle").top_px + 9), headers)
    user.click(QPoint(WIDTH_PX - 29, user.row("Computing").top_px + 9), headers)
    assert not {"Idle", "Computing"} & set(user.titles())
    user.press("PageDown")
    assert user.lanes.row_at(30).row.title == "Idle"
    user.view.show_hidden.click()
    assert "Computing" in user.titles()
    QTest.keyClicks(user.view.filter, "activity comp")
    assert user.titles() == ["Device activity", "Computing"]
    user.choose("Reset lanes", button="lanes")
    user.choose("Hide", widget=headers, at=QPoint(60, user.row("Device streams").top_px + 9))
    assert (user.view.filter.text(), user.lanes.pinned) == ("", [])
    assert "Device streams" not in user.titles()
    user.state.reveal("timeline", Selection(user.view.base.rank, operator=5))
    assert "Device streams" in user.titles()


def test_markers_are_added_named_and_removed(user):
    user.hover(MIDDLE)
    user.press("K")
    (marker,) = user.state.markers
    origin_ns = user.state.scope.rank.origin_ns
    assert marker.time_ns - origin_ns == pytest.approx(user.canvas.time_at(MIDDLE.x()), abs=1)
    flag = QPoint(MIDDLE.x() + 9, 9)
    QTest.mouseDClick(user.surface, Qt.MouseButton.LeftButton, pos=flag)
    QTest.keyClicks(user.page.markers.editor, "<b>warm</b> & up")
    QTest.keyClick(user.page.markers.editor, Qt.Key.Key_Return)
    assert [marker.name for marker in user.state.markers] == ["<b>warm</b> & up"]
    user.time_range.show(0, 1000)
    user.choose("<b>warm</b> && up", button="markers")
    assert sum(user.time_range.span) / 2 == marker.time_ns - origin_ns
    user.choose("Remove marker", widget=user.canvas, at=QPoint(user.canvas.width() // 2 + 9, 9))
    assert user.state.markers == ()


def test_help_and_the_picture(user, tmp_path, monkeypatch):
    user.press("Question", Modifier.ShiftModifier)
    assert user.page.help.isVisible()
    assert user.page.rect().contains(user.page.help.geometry())
    user.press("Escape")
    assert not user.page.help.isVisible()
    monkeypatch.setattr(exporting, "ask_for_file", lambda *_: tmp_path / "view.png")
    user.page.buttons["picture"].click()
    user.settle()
    assert QImage(tmp_path / "view.png").size() == user.view.size()
