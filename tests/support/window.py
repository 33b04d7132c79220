"""Driving the real window. The `window` fixture is in conftest."""

import threading
import time
import traceback
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from PySide6 import __version_info__
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from ascend_viewer import ui
from ascend_viewer.model.memo import Memo
from ascend_viewer.tables.cells import display_parts, exact_text
from ascend_viewer.ui.screenshot import wait_until_quiet


@contextmanager
def watch_the_ui_thread():
    """Lists the stacks in which the window's own thread would have had to wait for a result."""
    waits, get, folder = [], Memo.get, str(Path(ui.__file__).parent)

    def watched(memo, key, compute):
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and key not in memo:
            stack = traceback.extract_stack()
            if any(frame.filename.startswith(folder) for frame in stack):
                waits.append("".join(stack.format()[-8:]))
        return get(memo, key, compute)

    with mock.patch.object(Memo, "get", watched):
        yield waits


def settle(window, timeout_s=120):
    """Wait until nothing runs in the background. An unexpected error fails the test."""
    deadline = time.monotonic() + timeout_s

    def is_idle():
        assert time.monotonic() < deadline, "the window never came to rest"
        return window.is_idle

    wait_until_quiet(is_idle, quiet_s=0.03)
    assert not window.banner.details, window.banner.details


def drop(window, *paths, wait=True):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    # Older releases of Qt take only a whole point, which newer ones deprecate.
    point = QPointF if __version_info__ >= (6, 12) else QPoint
    QApplication.sendEvent(window, QDragEnterEvent(point(300, 300), *how))
    QApplication.sendEvent(window, QDropEvent(QPointF(300, 300), *how))
    if wait:
        settle(window)


def show(window, *profiles):
    """Open in-memory profiles, such as `scope_of(...).profile`, with no worker process."""
    window.state.add_profiles(list(profiles))
    settle(window)


def page(window, name):
    window.state.show_page(name)
    settle(window)
    return window.pages.current


def click_row(window, table, position, double=False):
    """Click a row of a `DataTable`, counted from the top."""
    grid = table.grid
    column = next(at for at in range(grid.model().columnCount()) if not grid.isColumnHidden(at))
    index = grid.model().index(position, column)
    grid.scrollTo(index)
    at = grid.visualRect(index).center()
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=at)
    if double:
        QTest.mouseDClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=at)
    settle(window)


def cells(table, key):
    """A column of a `DataTable` without units: exact as in its tooltips, but for percentages."""
    model = table.grid.table_model
    column = model.view.table.column(key)
    values = [model.value(row, key) for row in range(model.rowCount())]
    if column.is_percentage:
        return [display_parts(column, value)[0] for value in values]
    return [exact_text(column, value).removesuffix(f" {column.exact_unit}") for value in values]


def shown_cells(table, key):
    """A column of a `DataTable` as it reads on the screen."""
    model = table.grid.table_model
    index = [column.key for column in model.view.columns].index(key)
    return [model.text(row, index) for row in range(model.rowCount())]
