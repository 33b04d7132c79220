from ascend_viewer.ui.page import Page
from tests.support.commands import write_kernels
from tests.support.window import drop, settle


class StepPage(Page):
    def refresh(self):
        if self.state.scope.step is None:
            self.show_message("Choose a step.")
        else:
            self.query(lambda: None, lambda _result: None)


def test_a_late_answer_does_not_replace_a_message(window, tmp_path):
    drop(window, write_kernels(tmp_path))
    page = StepPage(window.state)
    window.pages.setCurrentIndex(window.pages.addWidget(page))
    window.state.change_scope(step=1)
    window.state.change_scope(step=None)
    settle(window)
    assert page.isVisible()
    assert not page.shows_content
