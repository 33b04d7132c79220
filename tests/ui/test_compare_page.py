import gc
import os
import weakref

import pytest

from tests.support.build import scope_of
from tests.support.compared import FUSED_LAYER, LAYER, run_of, write_run
from tests.support.corpus import corpus
from tests.support.ranks import rank_with, training_rows
from tests.support.window import cells, click_row, drop, page, settle, show


def choose(window, chooser, index):
    chooser.box.setCurrentIndex(index)
    chooser.box.activated.emit(index)
    settle(window)


def test_the_first_profile_is_the_baseline_and_one_click_swaps(window):
    before = scope_of(rank_with(0, training_rows())).profile
    after = scope_of(rank_with(0, training_rows(slow_us=25, worst_us=25, steps=4))).profile
    show(window, before, after)
    shown = page(window, "compare")
    assert cells(shown.operators.table, "difference") == ["+25.000"]
    assert shown.verdict.tone == "worse"
    shown.sides.swap_button.click()
    settle(window)
    assert (window.state.profile, shown.verdict.tone) == (before, "better")
    choose(window, shown.operators.grouping, 2)
    assert cells(shown.operators.table, "opType") == ["hcom_allReduce_"]
    window.state.change_scope(baseline=None)
    assert "drop" not in shown.message.text.text()
    shown.message.button.click()
    settle(window)
    assert shown.shows_content
    window.state.remove_profile(after)
    settle(window)
    assert not shown.shows_content


@pytest.mark.parametrize("names", [("baseline", "optimized"), ("z", "a")])
def test_the_order_of_the_arguments_decides_not_their_spelling(window, tmp_path, names):
    second = write_run(tmp_path / names[1], [[("Add", 10)]] * 4)
    drop(window, write_run(tmp_path / names[0], [[("Add", 21)]] * 4), second)
    shown = page(window, "compare")
    assert (shown.sides.baseline.text(), shown.verdict.title.text()) == (names[0], "2.00× faster")


def test_a_change_within_the_noise_has_no_colour(window):
    before, after = (run_of([[("Add", us + more)] for us in (90, 100, 110, 99)]) for more in (0, 3))
    show(window, before.profile, after.profile)
    shown = page(window, "compare")
    assert (shown.verdict.title.text(), shown.verdict.tone) == ("No clear change", "")
    assert {entry.tone for entry in shown.waterfall.entries} == {"total", "noise"}
    assert shown.operators.table.table.data["isNoise"].all()


def test_a_fusion_is_a_band_between_the_two_layers(window):
    show(window, run_of([LAYER * 6] * 3).profile, run_of([FUSED_LAYER * 6] * 3).profile)
    shown = page(window, "compare")
    shown.tabs.setCurrentIndex(1)
    changes = shown.layers.chart.picture.changes
    assert list(filter(None, changes)) == ["fused 2 → 1"] * 2
    shown.layers.chart.clicked.emit(changes.index("fused 2 → 1"))
    table = shown.layers.table
    assert table.table.data["candidateOps"][table.current_row] == "AddRmsNorm"
    assert "attention" in [entry.title for entry in shown.waterfall.entries]
    shown.regroup.click()
    assert "AddRmsNorm" in [entry.title for entry in shown.waterfall.entries]
    assert not shown.grab().isNull()


def test_two_rows_are_paired_by_hand(window):
    show(window, *(run_of([[(name, us)]] * 4).profile for name, us in (("Old", 30), ("New", 10))))
    pane = page(window, "compare").operators
    assert cells(pane.table, "pairedWith") == ["Old"]
    pane.finds_pairs.click()
    settle(window)
    assert cells(pane.table, "change") == ["gone", "new"]
    pane.table.grid.selectAll()
    pane.pair_button.click()
    settle(window)
    assert cells(pane.table, "change") == ["faster"]
    assert pane.chart.shown.medians_ns == [30_000, 10_000]
    pane.unpair_button.click()
    settle(window)
    assert len(cells(pane.table, "change")) == 2


def test_typed_iterations_replace_the_inferred_ones(window):
    show(window, *(run_of([[("K", 3)]] * count, marked=False).profile for count in (60, 20)))
    shown = page(window, "compare")
    assert "Unequal work" in shown.verdict.caveats.text()
    shown.sides.counts[0].setText("20")
    shown.sides.counts[0].editingFinished.emit()
    settle(window)
    assert shown.verdict.title.text() == "3.00× faster"


def test_the_two_steps_start_together_on_the_timeline(window):
    steps = [[("Add", 10), ("Mul", 30)]] * 5
    show(window, run_of(steps, gap_us=5).profile, run_of(steps, gap_us=55).profile)
    page(window, "compare").timeline_button.click()
    settle(window)
    timeline = window.pages.current
    above, below = timeline.view.lanes.ranks
    assert (above.title, below.title) == ("Baseline · step 2", "Candidate · step 2")
    starts_ns = [shown.rank.operators["start_ns"][2] - shown.zero_ns for shown in (above, below)]
    assert starts_ns == [150_000] * 2
    timeline.selector.step_along_lane(1)
    settle(window)
    assert timeline.view.canvas.marks.selected.shown is above
    timeline.buttons["baseline"].click()
    settle(window)
    assert len(timeline.view.lanes.ranks) == 1


def test_a_watched_folder_gives_a_history_of_finished_captures(window, tmp_path):
    def capture(number, us):
        folder = write_run(tmp_path / f"run{number}", [[("K", us)]] * 9, marked=False)
        for file in folder.rglob("*.csv"):
            os.utime(file, (number, number))
        return folder

    def look():
        for _poll in range(2):
            window.watcher.poll()
            settle(window)

    capture(1, 40), capture(2, 20)
    drop(window, tmp_path)
    window.commands.watch.setChecked(True)
    shown = page(window, "compare")
    (host := capture(3, 10) / "host").mkdir()
    (host / "start_info").write_text("{}")
    look()
    assert len(window.state.profiles) == 2
    (host / "end_info").write_text("{}")
    look()
    assert (shown.sides.baseline.text(), shown.sides.candidate.text()) == ("run2", "run3")
    assert cells(shown.runs.table, "time") == ["40.000", "20.000", "10.000"]
    shown.history.clicked.emit(shown.history.items()[0])
    settle(window)
    assert shown.verdict.title.text() == "2.00× slower"


@pytest.mark.parametrize(
    ("folder", "baseline"),
    [("gan-2021-before-after", "before-optimize"), ("mul-three-ways-l0", "torch_b64")],
)
def test_of_runs_in_one_folder_the_earliest_is_the_baseline(window, folder, baseline):
    drop(window, corpus(f"exported/{folder}"))
    assert page(window, "compare").sides.baseline.text() == baseline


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
    assert "Both sides are the same" in shown.verdict.caveats.text()
    choose(window, shown.sides.step, shown.sides.step.box.findText("1"))
    window.state.change_scope(step=2)
    settle(window)
    assert cells(shown.operators.table, "change") == ["gone", "slower"]
    click_row(window, shown.operators.table, 0, double=True)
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
