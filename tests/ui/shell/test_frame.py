"""The page list, the toolbar and the inspector."""

from datetime import datetime

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QTextLayout
from PySide6.QtTest import QTest

from ascend_viewer.ui import theme
from ascend_viewer.ui.app import apply_theme
from ascend_viewer.ui.inspector.operator import Headline
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell.page_choice import suited_page
from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of, scope_of
from tests.support.commands import KERNELS, write_kernels
from tests.support.exports import START_US, write_rank
from tests.support.window import cells, click_row, drop, page, settle, show

HEADER = "name type core start_us duration_us\n"
MODEL = HEADER + "a Add AI_CORE 0 1\nb Mul AI_CORE 2 1\nc Cast AI_CORE 4 1"
ONE_KERNEL = HEADER + "a Add AI_CORE 0 1\na Add AI_CORE 2 1"
WITH_SHAPES = (
    "name type core start_us duration_us input_shapes input_types output_shapes output_types\n"
    "a Add AI_VECTOR_CORE 0 1 8;8 FLOAT;FLOAT 8 FLOAT"
)
CALLS = "name level thread start_us duration_us\nlaunch acl 1 0 5"
SAMPLES = "kind series time_us value\n{} one 0 5"
LEFT = Qt.MouseButton.LeftButton


def profile_of(**tables):
    return scope_of(rank_of(**tables)).profile


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        ({"operators": MODEL}, "overview"),
        ({"operators": ONE_KERNEL}, "kernels"),
        ({"operators": "name start_us duration_us\nA 0 1\nB 1 1\nmy_kernel 2 50"}, "kernels"),
        ({"operators": "name start_us duration_us\nA 0 1\nB 1 1\nMatMul 2 50"}, "overview"),
        ({"operators": WITH_SHAPES}, "kernels"),
        ({"samples": SAMPLES.format("memory")}, "memory"),
        ({"calls": CALLS, "samples": SAMPLES.format("frequency")}, "timeline"),
        ({"reported_calls": "name count\nlaunch 3"}, "host"),
    ],
)
def test_each_input_has_a_page_that_suits_it(tables, expected):
    assert suited_page(profile_of(**tables)) == expected


def test_every_page_has_an_icon_a_key_and_says_what_it_needs():
    assert all(theme.icon_path(f"{name}.svg").is_file() for name in PAGES)
    assert len({entry.key for entry in PAGES.values()} - {""}) == len(PAGES)
    assert all(entry.needs for entry in PAGES.values() if entry.why_empty)


def test_pages_without_data_are_under_more_with_what_would_fill_them(window):
    show(window, profile_of(operators=MODEL, samples=SAMPLES.format("frequency")))
    pages = window.page_list
    unlisted = {"model", "tasks", "compare", "ranks", "memory", "graph"}
    assert set(PAGES) - set(pages.listed) == unlisted
    more = pages.visualItemRect(pages.item(pages.count() - 1))
    QTest.mouseClick(pages.viewport(), LEFT, pos=more.center())
    memory = next(one for one in pages.more.actions() if one.text().startswith("Memory"))
    assert memory.text() == "Memory\tneeds profile_memory=True or --task-memory=on"
    pages.more.close()
    memory.trigger()
    assert (window.state.page, pages.selectedItems()[0].text()) == ("memory", "Memory")
    show(window, profile_of(operators=MODEL))
    assert "compare" in pages.listed


def test_the_timeline_gets_three_quarters_of_a_laptops_width(window):
    window.setFixedSize(1366, 768)
    show(window, profile_of(operators=MODEL))
    assert page(window, "timeline").view.canvas.width() >= 0.75 * 1366
    window.setFixedSize(800, 600)
    settle(window)
    assert window.page_list.width() < 50
    assert window.scope_bar.baseline.visibleRegion().boundingRect().width() > 100


def test_icons_follow_the_theme(window):
    def ink():
        image = window.inspector.close_button.icon().pixmap(32, 32).toImage()
        return image.pixelColor(image.rect().center()).name()

    assert ink() == theme.LIGHT.muted
    window.state.settings.theme = "dark"
    apply_theme(window.state)
    assert ink() == theme.DARK.muted


def test_the_inspector_shows_only_what_it_can_describe_on_this_page(window):
    show(window, profile := profile_of(operators=MODEL))
    table, inspector = page(window, "operators").table, window.inspector
    assert not inspector.isVisible()
    click_row(window, table, 0)
    assert inspector.isVisible()
    inspector.close_button.click()
    assert not inspector.isVisible()
    window.commands.inspector_pane.trigger()
    settle(window)
    assert inspector.isVisible()
    inspector.close_button.click()
    click_row(window, table, 1)
    assert inspector.isVisible()
    page(window, "overview")
    assert not inspector.isVisible()
    page(window, "timeline")
    window.state.select(Selection(profile.ranks[0], title="a host call"))
    settle(window)
    assert inspector.isVisible()
    page(window, "operators")
    assert not inspector.isVisible()
    window.state.select(Selection(None))
    settle(window)
    assert not inspector.isVisible()


def test_the_inspector_waits_for_a_double_click_to_end(window, qtbot):
    show(window, profile_of(operators=MODEL))
    grid = page(window, "operators").table.grid
    at = grid.viewport().mapTo(window, grid.visualRect(grid.model().index(0, 1)).center())
    QTest.mousePress(window.windowHandle(), LEFT, pos=at)
    qtbot.waitUntil(lambda: window.inspector.has_content, timeout=60_000)
    is_early = window.inspector.isVisible()
    QTest.mouseRelease(window.windowHandle(), LEFT, pos=at)
    settle(window)
    assert (is_early, window.inspector.isVisible()) == (False, True)


def test_a_long_title_wraps(window):
    name = "aclnnFlashAttentionScoreGrad_FlashAttentionScoreGrad"
    show(window, profile_of(operators=MODEL.replace("a Add", f"a {name}")))
    page(window, "operators")
    window.state.select(Selection(window.state.scope.rank, operator=0))
    settle(window)
    title = window.inspector.findChild(Headline).name
    assert title.text() == name
    assert title.height() >= 2 * title.fontMetrics().height()


def test_runs_are_listed_by_time_with_their_kernel_time(window, tmp_path):
    write_rank(tmp_path / "a", later_s=7200)
    write_rank(tmp_path / "b")
    drop(window, tmp_path)
    chooser = window.profile_chooser
    chooser.showPopup()
    settle(window)
    chooser.hidePopup()
    first = [chooser.rows.item(0, column).text() for column in (1, 2, 3)]
    assert first == ["b", str(datetime.fromtimestamp(START_US // 10**6)), "1.90 ms"]
    assert chooser.currentText() == "a"
    QTest.keyClick(chooser, Qt.Key.Key_Up)
    assert window.state.profile.name == "b"


def test_a_second_profile_stays_on_the_page_if_it_can_fill_it(window, tmp_path):
    drop(window, write_kernels(tmp_path / "first"))
    for name, expected in (("operators", "operators"), ("ranks", "overview")):
        window.state.show_page(name)
        drop(window, write_kernels(tmp_path / name, KERNELS.replace("Add", name)))
        assert window.state.page == expected


def test_another_run_of_the_program_is_compared_with_the_one_before(window, tmp_path):
    for name in ("first", "second", "third"):
        window.state.show_page("overview")
        drop(window, write_kernels(tmp_path / name))
    scope = window.state.scope
    assert window.state.page == "compare"
    assert (scope.baseline.profile.name, scope.profile.name) == ("second", "third")
    window.state.go_back()
    assert window.state.page == "overview"


def test_another_run_leaves_a_chosen_page_alone(window, tmp_path):
    drop(window, write_kernels(tmp_path / "first"))
    page(window, "operators")
    drop(window, write_kernels(tmp_path / "second"))
    assert (window.state.page, window.state.scope.baseline) == ("operators", None)


@pytest.mark.parametrize("closes", [True, False])
def test_filters_and_the_baseline_end_with_the_profile(window, tmp_path, closes):
    drop(window, write_kernels(tmp_path / "first"))
    operators = page(window, "operators")
    QTest.keyClicks(operators.search, "matmul")
    operators.table.set_filter("count", ">100")
    window.state.change_scope(baseline=window.state.scope)
    if closes:
        window.commands.close_profile.trigger()
    drop(window, write_kernels(tmp_path / "second"))
    assert len(cells(page(window, "operators").table, "count")) == 3
    assert (operators.search.text(), window.state.scope.baseline) == ("", None)


def test_chinese_is_set_in_a_regular_chinese_face(window):
    if not QFontDatabase.hasFamily("Noto Sans CJK SC"):
        pytest.skip("Noto Sans CJK is not installed")
    layout = QTextLayout("算子", window.font())
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    face = layout.glyphRuns()[0].rawFont()
    assert (face.familyName(), face.styleName()) == ("Noto Sans CJK SC", "Regular")
