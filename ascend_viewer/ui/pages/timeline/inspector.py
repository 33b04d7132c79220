"""What the inspector says of a slice: its times, its arrows, its call stack and its arguments."""

from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy

from ascend_viewer.analysis.structure.modules import module_paths
from ascend_viewer.analysis.timeline.arrows import MOST_ARROWS, Arrow, arrows_of, call_stack
from ascend_viewer.analysis.timeline.lanes import TABLES, Origin, Slice, Timeline, TrackKind
from ascend_viewer.analysis.timeline.ranges import self_time_ns
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.timeline import is_quick_to_get, timeline_of
from ascend_viewer.tables.cells import DASH, bytes_text, duration_text
from ascend_viewer.ui.inspector.operator import start_text
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.pages.timeline.shown import locate, selection_of
from ascend_viewer.ui.pages.timeline.wording import lane_title, slice_title
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import (
    ElidedLabel,
    WrappedName,
    clear,
    column,
    label,
    literal,
    row,
    tooltip,
)
from ascend_viewer.ui.widgets.facts import FactList

Facts = list[tuple[str, object]]

_MOST_LINES = 40
_LONGEST_KEY = 22
_LONGEST_VALUE = 2000
_COLUMNS = {
    "kind": N_("Task Type"),
    "stream": N_("Stream"),
    "task": N_("Task ID"),
    "model": N_("Model"),
    "level": N_("Level"),
    "item": N_("Operator"),
    "input_shapes": N_("Input Shapes"),
    "input_types": N_("Input Data Types"),
    "collective": N_("Collective"),
    "source_rank": N_("Source Rank"),
    "target_rank": N_("Target Rank"),
    "link": N_("Link"),
}
_SHOWN_ELSEWHERE = (
    "Call stack",
    "Input Dims",
    "Input type",
    "Task Type",
    "Task Id",
    "item_id",
    "code",
)
_ARROW_KINDS = {
    "launch": N_("CANN"),
    "origin": N_("Framework"),
    "queue": N_("Task queue"),
    "backward": N_("Forward pass"),
    "flag": N_("Flag"),
}


class _Subject(NamedTuple):
    rank: Rank
    timeline: Timeline
    slice: Slice

    @property
    def record(self) -> dict[str, Any]:
        table = TABLES.get(self.slice.origin)
        return self.rank.table(table).row(self.slice.row) if table else {}

    @property
    def arguments(self) -> dict[str, Any]:
        try:
            return msgspec.json.decode(self.record.get("arguments") or "{}", type=dict)
        except (msgspec.DecodeError, RecursionError):
            return {}


class _SliceSection(Section):
    covers_operators = True

    def describe(self, scope: Scope | None, selection: Selection) -> Any:
        rank, is_operator = selection.rank, selection.operator is not None
        if rank is None or not (is_operator or isinstance(selection.subject, Slice)):
            return None
        if rank.provides("pypto_tasks"):  # PyPTO tasks have a section of their own
            return None
        if is_operator and not (self.covers_operators and rank.provides("flows")):
            return None
        if self.state.page != "timeline" and not is_quick_to_get(rank):
            return None
        timeline = timeline_of(rank, self.state.workers)
        found = locate(rank, timeline, selection)
        return (found and self.describe_slice(_Subject(rank, timeline, found))) or None

    def describe_slice(self, subject: _Subject) -> Any:
        raise NotImplementedError


class SliceFacts(_SliceSection):
    covers_operators = False

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.facts = FactList()
        self.body.addWidget(self.facts)

    def describe_slice(self, subject: _Subject) -> Facts:
        rank, timeline, found = subject
        record = subject.record
        duration_ns = record.get("duration_ns", found.duration_ns)
        self_time = duration_text(self_time_ns(timeline, found)) if found.track.kind.nests else None
        size = record.get("bytes")
        is_unattributed = found.origin is Origin.UNATTRIBUTED
        return [
            (_("Duration"), duration_text(duration_ns)),
            (_("Self Time"), DASH if self_time and duration_ns is None else self_time),
            (_("Start Time"), start_text(rank, found.start_ns)),
            (_("Timestamp (µs)"), f"{Decimal(found.start_ns).scaleb(-3):.3f}"),
            (_("Lane"), None if found.track.kind is TrackKind.STREAM else lane_title(found.track)),
            (_("Launch record"), _("not captured") if is_unattributed else None),
            *((_(title), record.get(name)) for name, title in _COLUMNS.items()),
            (_("Size"), bytes_text(size) if size else None),
        ]

    def present(self, description: Facts) -> None:
        self.facts.set_facts(description)


class Arguments(SliceFacts):
    title = N_("Arguments")

    def describe_slice(self, subject: _Subject) -> Facts:
        stated = subject.arguments
        shown = [(key, value) for key, value in stated.items() if key not in _SHOWN_ELSEWHERE]
        return [
            (key[:_LONGEST_KEY], str(value)[:_LONGEST_VALUE]) for key, value in shown[:_MOST_LINES]
        ]


class LaunchedBy(_SliceSection):
    title = N_("Launched by")
    forward = False

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.jumps: list[QPushButton] = []
        self._lines = column(spacing=1)
        self.body.addLayout(self._lines)

    def describe_slice(self, subject: _Subject) -> tuple[Rank, list[Arrow]] | None:
        number, arrows = subject.slice.number, arrows_of(*subject)
        arrows = [arrow for arrow in arrows if (arrow.source.number == number) == self.forward]
        return (subject.rank, arrows) if arrows else None

    def present(self, description: tuple[Rank, list[Arrow]]) -> None:
        rank, arrows = description
        clear(self._lines)
        self.jumps = []
        for arrow in arrows:
            end = arrow.target if self.forward else arrow.source
            jump = _Jump(slice_title(end))
            jump.clicked.connect(partial(self._jump, selection_of(rank, end)))
            self.jumps.append(jump)
            kind = (
                _(_ARROW_KINDS[arrow.kind])
                if arrow.kind in _ARROW_KINDS
                else arrow.kind[:_LONGEST_KEY]
            )
            aside = label(duration_text(end.duration_ns) if self.forward else kind, "muted")
            self._lines.addLayout(line := row(jump, aside, spacing=4))
            line.setStretch(0, 1)
        if len(arrows) == MOST_ARROWS:
            more = _("Only the first {count} are listed.").format(count=MOST_ARROWS)
            self._lines.addWidget(label(more, "muted"))

    def _jump(self, selection: Selection, *_checked: bool) -> None:
        self.state.reveal("timeline", selection)


class LeadsTo(LaunchedBy):
    title = N_("Leads to")
    forward = True
    covers_operators = False


class Module(_SliceSection):
    title = N_("Module")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.path = WrappedName()
        self.body.addWidget(self.path)

    def describe_slice(self, subject: _Subject) -> str | None:
        is_operator = subject.slice.origin is Origin.OPERATOR
        return module_paths(subject.rank)[subject.slice.row] if is_operator else None

    def present(self, description: str) -> None:
        self.path.setText(description)


class CallStack(_SliceSection):
    title = N_("Call stack")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.frames: list[str] = []
        self._lines = column(spacing=2)
        self.body.addLayout(self._lines)

    def describe_slice(self, subject: _Subject) -> list[str]:
        """The slice's stack. Device work has that of the host call that launched it."""
        rank, timeline, found = subject
        if found.origin is Origin.INSTRUCTION:
            return str(subject.arguments.get("code") or "").splitlines()
        if found.track.kind.is_on_host:
            return call_stack(*subject)
        callers = (arrow.source for arrow in arrows_of(*subject) if arrow.target == found)
        return next(filter(None, (call_stack(rank, timeline, caller) for caller in callers)), [])

    def present(self, description: list[str]) -> None:
        clear(self._lines)
        self.frames = description
        for frame in description[:_MOST_LINES]:
            # Only the tooltip has the folders.
            line = ElidedLabel(frame.rpartition("/")[2] or frame)
            line.setToolTip(tooltip(frame))
            self._lines.addWidget(line)
        if (rest := len(description) - _MOST_LINES) > 0:
            self._lines.addWidget(label(_("{count:,} more").format(count=rest), "muted"))


class _Jump(QPushButton):
    """A link whose text is elided in the middle, since kernel names can be very long."""

    def __init__(self, title: str) -> None:
        super().__init__(literal(title))
        self.title = title
        self.setProperty("role", "link")
        self.setToolTip(tooltip(title))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def resizeEvent(self, event: object) -> None:
        mode = Qt.TextElideMode.ElideMiddle
        self.setText(literal(self.fontMetrics().elidedText(self.title, mode, self.width() - 10)))


SECTIONS = (SliceFacts, LaunchedBy, LeadsTo, Module, CallStack, Arguments)
