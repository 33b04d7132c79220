"""What sections, tracks and slices are called."""

import numpy as np

from ascend_viewer.analysis.timeline.lanes import Origin, Slice, Track, TrackKind, TrackRole
from ascend_viewer.analysis.timeline.pypto import BUSY_CORES
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.pypto_schema import CUBE_CORE, VECTOR_CORE
from ascend_viewer.tables.cells import bytes_text, duration_text

_SECTIONS = {
    TrackKind.STEPS: N_("Steps"),
    TrackKind.STRUCTURE: N_("Model (inferred)"),
    TrackKind.STREAM: N_("Device streams"),
    TrackKind.COLLECTIVES: N_("Communication"),
    TrackKind.OVERLAP: N_("Device activity"),
    TrackKind.PLANE: N_("Transfers"),
    TrackKind.USER: N_("User ranges"),
    TrackKind.FRAMEWORK: N_("Framework calls"),
    TrackKind.PYTHON: N_("Python stacks"),
    TrackKind.CANN: N_("CANN calls"),
    TrackKind.EVENTS: N_("Other events"),
    TrackKind.PIPE: N_("Core"),
    TrackKind.CORE: N_("Other cores"),
    TrackKind.CURVE: N_("Counters"),
    TrackKind.OTHER_CURVE: N_("Other counters"),
    TrackKind.SPARE_CURVE: N_("Constant or duplicate"),
}
_CORES: dict[str | None, str] = {CUBE_CORE: N_("Cube"), VECTOR_CORE: N_("Vector")}
_SECTION_HINTS = {
    TrackKind.CORE: N_(
        "Tasks in the colour of their leaf function. In grey before a task is its wait for the "
        "scheduler. The faint arrows follow the critical path."
    ),
    TrackKind.PIPE: N_(
        "Instructions by pipe. Beneath each pipe's work, in grey, are its waits, flags and "
        "barriers. Zoom in to see an arrow from each flag to the wait that it ends."
    ),
    TrackKind.STRUCTURE: N_("Phases, layers and blocks, inferred from the kernels."),
    TrackKind.STREAM: N_("Kernels in the colour of their type, and control tasks in grey."),
    TrackKind.COLLECTIVES: N_("Collectives by communication group, in the colour of their kind."),
    TrackKind.OVERLAP: N_(
        "What the device as a whole is doing. Communication is exposed when no computing overlaps "
        "it."
    ),
    TrackKind.PLANE: N_("The tasks inside collectives. Tasks on different planes run at once."),
    TrackKind.USER: N_("Ranges that the program marked itself."),
    TrackKind.CANN: N_("Calls into the Ascend runtime and its operator library, by thread."),
    TrackKind.FRAMEWORK: N_("The framework's operators on the host, by thread."),
    TrackKind.SPARE_CURVE: N_("Counters that never change, or that repeat another."),
}
_THREADS: dict[str | None, str] = {
    TrackRole.MAIN: N_("Main · {0}"),
    TrackRole.BACKWARD: N_("Backward · {0}"),
    TrackRole.QUEUE: N_("Task queue · {0}"),
    TrackRole.RELEASE: N_("Release · {0}"),
    TrackRole.GARBAGE: N_("Garbage collection · {0}"),
}
_WORDED = (Origin.STEP, Origin.OVERLAP, Origin.STRUCTURE, Origin.UNATTRIBUTED, Origin.PYPTO_WAIT)
_BYTES_IN = {"B": 1, "bytes": 1, "KB": 1024}


def section_title(track: Track) -> str:
    if track.kind is TrackKind.CORE:
        title = _(_CORES.get(track.group, _SECTIONS[track.kind]))
        return _("{title} (simulated)").format(title=title) if track.role else title
    return track.section[1] or _(_SECTIONS[track.kind])


def section_hint(track: Track) -> str:
    return _(_SECTION_HINTS[track.kind]) if track.kind in _SECTION_HINTS else ""


def lane_title(track: Track) -> str:
    """A track's title, with its section where the title alone would not say what it holds."""
    needs_section = (
        track.kind.nests
        or track.kind is TrackKind.PIPE
        or (track.kind is TrackKind.COLLECTIVES and track.role)
    )
    return f"{section_title(track)} › {track_title(track)}" if needs_section else track_title(track)


def track_title(track: Track) -> str:
    kind, number = track.kind, track.number
    if kind is TrackKind.STEPS:
        return _("Steps (inferred)") if track.name else _("Steps")
    if track.is_merged:
        return _("All kernels") if track.has_kernels else _("All control tasks")
    if kind is TrackKind.STREAM:
        return _("Unknown stream") if number is None else _("Stream {0}").format(number)
    if kind is TrackKind.COLLECTIVES:
        if track.role:
            return f"{track.group} ({track.role})"
        return _("Group {0}").format(track.group) if track.group else _("Collectives")
    if kind is TrackKind.PLANE:
        plane = _("Transfers") if number is None else _("Plane {0}").format(number)
        return f"{plane} · {track.group}" if track.group else plane
    if kind is TrackKind.PIPE and number:
        return _("{pipe} waits").format(pipe=track.name)
    if kind.is_on_host:
        title = _(_THREADS.get(track.role, N_("Thread {0}")))
        return _("Unknown thread") if number is None else title.format(number)
    is_coded = kind in (TrackKind.OVERLAP, TrackKind.STRUCTURE) or track.name in BUSY_CORES.values()
    return _(track.name).capitalize() if is_coded and track.name else track.name or _("Unnamed")


def style_title(origin: int, name: str | None) -> str:
    if origin == Origin.STEP:
        return _("Step {0}").format(name)
    if origin == Origin.UNATTRIBUTED:
        return _("{name} (unattributed)").format(name=name or _("Task"))
    if not name:
        return _("Unnamed")
    if origin == Origin.STRUCTURE:
        word, space, number = name.partition(" ")
        return _(word) + space + number
    return _(name) if origin in (Origin.OVERLAP, Origin.PYPTO_WAIT) else name


def style_titles(styles: Frame) -> Text:
    """`style_title` of each origin and name. Only the few that need translating cost a call."""
    names, origins = styles["name"], styles["origin"]
    is_worded = np.isin(origins, _WORDED) | ~names.known
    titles = [style_title(origins[row], names[row]) for row in np.flatnonzero(is_worded).tolist()]
    return Text.coded(np.where(is_worded, np.cumsum(is_worded) - 1, -1), titles).fill(names)


def slice_title(found: Slice) -> str:
    return style_title(found.origin, found.name)


def shift_text(shift_ns: int) -> str:
    return _("Moved by {time} to align with the other ranks.").format(
        time="+" * (shift_ns > 0) + duration_text(shift_ns)
    )


def curve_value_text(track: Track, value: float) -> str:
    if track.group in _BYTES_IN:
        return bytes_text(value * _BYTES_IN[track.group])
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{number} {track.group or ''}".rstrip()
