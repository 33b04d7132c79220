import gc
import weakref

from tests.support.build import scope_of
from tests.support.ranks import rank_with, training_rows
from tests.support.window import cells, click_row, page, settle, show


def choose(window, chooser, index):
    chooser.box.setCurrentIndex(index)
    chooser.box.activated.emit(index)
    settle(window)


def test_one_click_compares_with_the_other_open_profile(window):
    before = scope_of(rank_with(0, training_rows())).profile
    after = scope_of(rank_with(0, training_rows(slow_us=25, worst_us=25, steps=4))).profile
    show(window, after, before)
    shown = page(window, "compare")
    assert cells(shown.table, "difference") == ["+25.000"]
    assert shown.total.change.text() == "▲ +25.0 %"
    shown.swap_button.click()
    settle(window)
    assert (window.state.profile, shown.total.change.text()) == (before, "▼ -20.0 %")
    choose(window, shown.grouping, 2)
    assert cells(shown.table, "opType") == ["hcom_allReduce_"]
    window.state.change_scope(baseline=None)
    assert not shown.shows_content
    shown.message.button.click()
    settle(window)
    assert shown.shows_content
    window.state.remove_profile(after)
    settle(window)
    assert not shown.shows_content


def test_two_steps_of_one_rank_and_the_way_to_a_group_that_is_gone(window):
    rows = [
        (1, "mm", "MatMul", "AI_CORE", 0, 10),
        (1, "cast", "Cast", "AI_CORE", 10, 50),
        (2, "mm", "MatMul", "AI_CORE", 100, 12),
    ]
    show(window, scope_of(rank_with(0, rows)).profile)
    shown = page(window, "compare")
    shown.message.button.click()
    settle(window)
    assert "Both sides are the same" in shown.sides.text()
    choose(window, shown.step, shown.step.box.findText("1"))
    window.state.change_scope(step=2)
    settle(window)
    assert cells(shown.table, "change") == ["gone", "slower"]
    click_row(window, shown.table, 0, double=True)
    assert (window.state.page, window.state.selection.operator) == ("timeline", 1)


def test_the_offer_to_compare_does_not_keep_a_closed_profile(window):
    show(window, scope_of(rank_with(0, training_rows())).profile)
    profile = weakref.ref(window.state.profile)
    page(window, "compare")
    page(window, "overview")
    window.state.remove_profile(profile())
    settle(window)
    gc.collect()
    assert profile() is None
