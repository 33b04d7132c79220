from ascend_viewer.analysis.timeline.lanes import TABLES
from ascend_viewer.model.schema import SCHEMAS
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages import PAGES
from tests.support.build import rank_of, scope_of
from tests.support.commands import write_kernels
from tests.support.window import drop, page, settle, show


class StepPage(Page):
    def refresh(self):
        if self.state.scope.step is None:
            self.show_message("Choose a step.")
        else:
            self.query(lambda: None, lambda _result: None)


def test_a_late_answer_does_not_replace_a_message(window, tmp_path):
    drop(window, write_kernels(tmp_path))
    steps = StepPage(window.state)
    window.pages.setCurrentIndex(window.pages.addWidget(steps))
    window.state.change_scope(step=1)
    window.state.change_scope(step=None)
    settle(window)
    assert steps.isVisible()
    assert not steps.shows_content


def test_pages_declare_tables_that_exist():
    assert {table for entry in PAGES.values() for table in entry.tables} <= SCHEMAS.keys()
    assert {*TABLES.values()} <= {*PAGES["timeline"].tables}


def test_a_page_without_its_tables_says_what_would_fill_it(window):
    host_only = rank_of(calls="name level thread start_us duration_us\nlaunch acl 1 0 5")
    show(window, scope_of(host_only).profile)
    remedies = {
        "model": "kernel_details.csv",
        "tasks": "PyPTO",
        "operators": "kernel_details.csv",
        "path": "kernel_details.csv",
        "findings": "kernel_details.csv",
        "kernels": "kernel_details.csv",
        "compare": "kernel_details.csv",
        "ranks": "step_trace_time.csv",
        "memory": "profile_memory=True",
        "graph": "DUMP_GE_GRAPH=2",
    }
    for name in PAGES:
        shown = page(window, name)
        assert shown.shows_content == (name not in remedies), name
        assert remedies.get(name, "") in shown.message.text.text()
