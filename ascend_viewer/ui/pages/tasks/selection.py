"""A PyPTO task as the window's selection."""

from typing import NamedTuple

from ascend_viewer.analysis.pypto.program import Line
from ascend_viewer.analysis.timeline.lanes import Origin, Slice
from ascend_viewer.model.profile import Rank
from ascend_viewer.ui.state import Selection


class SelectedTask(NamedTuple):
    row: int
    """A row of `pypto_tasks`."""
    line: Line | None = None
    """The source line by way of which it was chosen."""


def task_selection(rank: Rank, row: int, line: Line | None = None) -> Selection:
    """The selection of a task. On the UI thread, the rank's tasks must have been read."""
    task = rank.table("pypto_tasks").row(row)
    span_ns = task["start_ns"], task["start_ns"] + task["duration_ns"]
    return Selection(rank, title=task["name"], span_ns=span_ns, subject=SelectedTask(row, line))


def selected_task(selection: Selection | None) -> SelectedTask | None:
    """The task that is selected, if any. On the timeline, a wait stands for its task."""
    subject = selection and selection.subject
    if isinstance(subject, Slice) and subject.origin in (Origin.PYPTO_TASK, Origin.PYPTO_WAIT):
        return SelectedTask(subject.row)
    return subject if isinstance(subject, SelectedTask) else None
