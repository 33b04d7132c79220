"""Queries are answered once, for the scope that asked, and stop when nobody wants them."""

import json
import threading
import weakref

import pytest
from PySide6.QtWidgets import QFileDialog

from ascend_viewer.model.errors import Cancelled
from ascend_viewer.model.profile import per_rank
from ascend_viewer.readers import graphs
from ascend_viewer.store import importing, rank_summaries
from ascend_viewer.ui.pages import PAGES
from tests.support import jobs
from tests.support.build import scope_of
from tests.support.ranks import rank_with, training_rows, write_job
from tests.support.raw_capture import RawCapture
from tests.support.window import cells, click_row, drop, page, settle, show


@pytest.fixture
def ranks(window):
    """Rank 1 is 40 µs slower in each of two steps."""
    both = [rank_with(n, training_rows(slow_us=40 * n, worst_us=40)) for n in range(2)]
    show(window, scope_of(*both).profile)
    return both


@pytest.fixture
def unread(window, tmp_path):
    """Rank 1 of a job that is too large for the Overview to read every rank."""
    write_job(tmp_path, rank_summaries.FEW_RANKS + 1, late=1)
    drop(window, tmp_path)
    return window.state.profile.ranks[1]


@pytest.fixture
def gate():
    """Holds a query's thread until it is set."""
    event = threading.Event()
    yield event
    event.set()


def test_only_the_newest_request_is_answered(window, qtbot, gate):
    channel, answers = window.state.channel(window), []
    channel.run(lambda: gate.wait() and "old", answers.append)
    channel.run(lambda: "new", answers.append)
    qtbot.waitUntil(lambda: bool(answers))
    gate.set()
    settle(window)
    assert answers == ["new"]


def test_an_old_answer_that_comes_first_is_not_taken_for_the_new_one(window, qtbot, gate):
    channel, answers = window.state.channel(window), []
    settle(window)
    channel.run(lambda: "old", answers.append)
    channel.run(lambda: gate.wait() and "new", answers.append)
    qtbot.waitUntil(lambda: len(window.state.background._running) == 1)
    assert (answers, channel.is_busy) == ([], True)
    gate.set()
    settle(window)
    assert answers == ["new"]


def test_a_burst_of_requests_runs_the_first_two_and_the_last(window, gate):
    channel, ran = window.state.channel(window), []
    for number in range(20):
        channel.run(lambda number=number: gate.wait() and ran.append(number), lambda _result: None)
    gate.set()
    settle(window)
    assert sorted(ran) == [0, 1, 19]


def test_superseded_work_stops_at_the_next_table(window, ranks, gate):
    channel, reached = window.state.channel(window), []
    channel.run(lambda: reached.append(gate.wait() and ranks[0].operators), print)
    channel.drop()
    gate.set()
    settle(window)
    assert reached == []


def test_a_change_of_rank_drops_the_queries_of_every_channel(window, ranks, gate):
    hidden, answers = page(window, "operators"), []
    page(window, "overview")
    for name in ("", "named"):
        hidden.query(gate.wait, answers.append, channel=name)
    window.state.channel(window).run(gate.wait, answers.append)
    window.state.channel(window, outlives_scope=True).run(
        lambda: gate.wait() and "kept", answers.append
    )
    window.state.show_rank(ranks[1])
    gate.set()
    settle(window)
    assert answers == ["kept"]


def test_a_row_of_the_old_rank_is_never_selected_in_the_new_one(window, ranks):
    operators = page(window, "operators")
    operators.group_by("operators")
    settle(window)
    window.state.show_rank(ranks[1])
    operators.table.row_selected.emit(2)  # rank 0's rows are still on the screen
    assert (window.state.selection.rank, window.state.selection.operator) == (ranks[0], 2)


def test_another_rank_keeps_the_step_but_not_the_range(window, ranks):
    """A range counts from its rank's first operator, so it would mean another time."""
    operators = page(window, "operators")
    window.state.change_scope(step=2, range_ns=(0, 50_000))
    window.state.show_rank(ranks[1])
    settle(window)
    assert (window.state.scope.step, window.state.scope.range_ns) == (2, None)
    assert cells(operators.table, "totalTime") == ["140.000"]
    assert not window.scope_bar.range.isVisible()


def test_cancel_ends_everyone_who_waits_for_one_import(window, qtbot, unread, monkeypatch):
    errors, started = [], set()
    window.state.job_progressed.connect(lambda number, _label, _share: started.add(number))
    monkeypatch.setattr(importing, "_import", jobs.never_end)
    for read in (lambda: unread.operators, lambda: unread.operators, lambda: unread.facts):
        window.state.channel(window).run(read, print, errors.append)
    qtbot.waitUntil(lambda: window.status.progress.value() == 250, timeout=60_000)
    window.status.cancel.click()
    settle(window)
    assert [type(error) for error in errors] == [Cancelled] * 3
    assert len(started) == 1
    monkeypatch.undo()
    window.state.show_rank(unread)
    assert cells(page(window, "operators").table, "totalTime") == ["280.000"]


def test_cancel_keeps_a_waiting_query_from_summarising_the_ranks(window, unread, gate):
    scope, errors = window.state.scope, []
    window.state.channel(window).run(
        lambda: gate.wait() and rank_summaries.summaries_of(scope), print, errors.append
    )
    window.state.cancel_requested.emit()
    gate.set()
    settle(window)
    assert [type(error) for error in errors] == [Cancelled]


def test_the_ui_thread_may_not_start_an_import(unread):
    with pytest.raises(RuntimeError, match="not on the UI thread"):
        unread.table("operators")


@pytest.fixture
def parsed_here(monkeypatch):
    """The files that this process parses. Workers import the modules afresh, without the spies."""
    parsed, normalise, read = [], importing.normalise, graphs._read

    def spy_on_source(reading, source):
        parsed.append(source.path)
        return normalise(reading, source)

    def spy_on_dump(path, *arguments):
        parsed.append(path)
        return read(path, *arguments)

    monkeypatch.setattr(importing, "normalise", spy_on_source)
    monkeypatch.setattr(graphs, "_read", spy_on_dump)
    return parsed


def test_the_communication_matrix_is_parsed_in_a_worker(window, tmp_path, parsed_here):
    link = {"Transport Type": "HCCS", "Transit Size(MB)": 8, "Transit Time(ms)": 0.4}
    for rank, file in enumerate(write_job(tmp_path, 2, late=1)):
        totals = {"allreduce-total@111": {f"{rank}-{1 - rank}": link}}
        matrix = {"step1": {"p2p": {}, "collective": totals}}
        file.with_name("communication_matrix.json").write_text(json.dumps(matrix))
    drop(window, tmp_path)
    assert cells(page(window, "ranks").links.table, "bytes") == ["8,000,000"] * 2
    assert parsed_here == []


def test_a_report_parses_sources_and_dumps_in_workers(
    window, demo, tmp_path, empty_cache, parsed_here, monkeypatch
):
    drop(window, demo)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    window.commands.export_report.trigger()
    settle(window)
    assert (tmp_path / "out" / "gather.csv").is_file()
    assert parsed_here == []


def test_cancel_stops_the_vendors_export(window, qtbot, tmp_path, monkeypatch):
    capture = RawCapture()
    capture.operator(1000, "add", task=1)
    capture.write(tmp_path / "run")
    drop(window, tmp_path / "run")
    (out := tmp_path / "out").mkdir()
    monkeypatch.setattr("ascend_viewer.reports.vendor._export", jobs.never_end)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(out))
    window.commands.export_vendor.trigger()
    qtbot.waitUntil(lambda: window.status.progress.value() == 250, timeout=60_000)
    window.status.cancel.click()
    settle(window)
    assert all(ended.is_set() for ended in window.state.saves)
    assert list(out.iterdir()) == []


def test_a_rank_keeps_only_the_latest_results():
    computed = []
    square = per_rank(lambda _rank, number: computed.append(number) or number**2, keep=2)
    rank = rank_with(0, training_rows())
    assert [square(rank, number) for number in (1, 2, 1, 3, 1, 2)] == [1, 4, 1, 9, 1, 4]
    assert computed == [1, 2, 3, 2]


def test_closing_a_profile_frees_its_ranks_and_dumps_whatever_was_shown(window, demo):
    drop(window, demo)
    click_row(window, page(window, "operators").table, 0)
    for name in PAGES:
        page(window, name)
    profile = window.state.profile
    held = [
        weakref.ref(one) for one in (profile, *profile.ranks, page(window, "graph").listing.dump)
    ]
    del profile
    window.commands.close_profile.trigger()
    settle(window)
    assert [one() for one in held] == [None] * len(held)
