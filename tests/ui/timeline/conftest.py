import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.ui.pages.timeline.shown import Spot
from tests.support import window as driving
from tests.support.corpus import corpus
from tests.support.timeline import named

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Works the Timeline page with the mouse and the keyboard."""

    def __init__(self, window, profile):
        driving.show(window, profile)
        self.window, self.state = window, window.state
        self.page = driving.page(window, "timeline")
        self.view = self.page.view
        self.canvas, self.lanes, self.time_range = (
            self.view.canvas,
            self.view.lanes,
            self.view.time_range,
        )
        self.marks, self.surface = self.canvas.marks, self.canvas.viewport()

    def settle(self):
        driving.settle(self.window)
        self.view.fit_depths()  # which would otherwise happen a moment later

    def press(self, key, modifiers=PLAIN, widget=None):
        (widget or self.canvas).setFocus()
        QTest.keyClick(widget or self.canvas, getattr(Qt.Key, f"Key_{key}"), modifiers)
        self.settle()

    def click(self, point, widget=None):
        QTest.mouseClick(widget or self.surface, LEFT, pos=point)
        self.settle()

    def hover(self, point):
        at, none = QPointF(point), Qt.MouseButton.NoButton
        QApplication.sendEvent(
            self.surface, QMouseEvent(QEvent.MouseMove, at, at, none, none, PLAIN)
        )
        self.surface.repaint()

    def drag(self, start, end, modifiers=PLAIN, widget=None):
        widget = widget or self.surface
        QTest.mousePress(widget, LEFT, modifiers, start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, modifiers, end)
        self.settle()

    def wheel(self, point, x=0, y=0, modifiers=PLAIN, widget=None):
        how = Qt.MouseButton.NoButton, modifiers, Qt.ScrollPhase.NoScrollPhase, False
        event = QWheelEvent(QPointF(point), QPointF(point), QPoint(), QPoint(x, y), *how)
        QApplication.sendEvent(widget or self.surface, event)

    def search(self, text):
        self.page.finder.box.clear()
        QTest.keyClicks(self.page.finder.box, text)
        self.page.finder.search()
        self.settle()

    def choose(self, title, button=None, widget=None, at=None):
        """From the menu of a toolbar button, or from a widget's context menu."""
        if button:
            self.page.buttons[button].menu().popup(QPoint())
        else:
            widget.customContextMenuRequested.emit(at)
        (menu,) = (menu for menu in self.page.findChildren(QMenu) if menu.isVisible())
        action = next(action for action in menu.actions() if action.text().startswith(title))
        action.trigger()
        menu.close()
        self.settle()

    def count_lanes(self, title):
        """Choose the lanes that the range's statistics count."""
        box = self.page.range_panel.lanes
        box.setCurrentText(title)
        assert box.currentText() == title
        box.activated.emit(box.currentIndex())
        self.settle()

    def spot(self, name, rank=0):
        shown = self.lanes.ranks[rank]
        return Spot(shown, named(shown.timeline, name))

    def point_of(self, spot):
        """Where to aim for a slice, once it has been brought into view."""
        self.view.bring_into_view(spot)
        return self.canvas.area_of(spot).center().toPoint()

    def row(self, title):
        return next(p for p in self.lanes.rows_between(0, 9999) if p.row.title == title)

    def titles(self):
        return [row.title for row in self.lanes.rows]

    def colour_at(self, point):
        return self.surface.grab().toImage().pixelColor(point).name()

    def section(self, name):
        return next(s for s in self.window.inspector.sections if type(s).__name__ == name)


@pytest.fixture
def user_of(window, caplog):
    yield lambda profile: User(window, profile)
    assert not [r for r in caplog.get_records("call") if "painting" in r.message]


@pytest.fixture(scope="session", params=["demo", "exported/cnn-2rank-l2"])
def full_profile(request, demo):
    """Several ranks with Python, CANN and device lanes."""
    return open_profiles([demo if request.param == "demo" else corpus(request.param)])[0]


@pytest.fixture
def user(user_of, full_profile):
    return user_of(full_profile)
