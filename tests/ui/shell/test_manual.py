from PySide6.QtCore import QUrl

from ascend_viewer.ui.shell.manual import Manual
from tests.support.window import drop, page


def heading(window):
    return window.findChild(Manual).browser.document().begin().text()


def test_help_opens_the_topic_of_the_page(window, demo):
    window.commands.page_help.trigger()
    assert heading(window) == "The manual"
    drop(window, demo)
    for name, title in (("memory", "Memory"), ("overview", "Overview")):
        page(window, name)
        window.commands.page_help.trigger()
        assert heading(window) == title


def test_a_link_leads_to_its_heading_and_back(window):
    window.commands.manual.trigger()
    browser = window.findChild(Manual).browser
    browser.anchorClicked.emit(QUrl("limits.md#graph-dumps"))
    assert browser.textCursor().block().text() == "Graph dumps"
    assert browser.verticalScrollBar().value() > 0
    browser.backward()
    assert heading(window) == "The manual"
