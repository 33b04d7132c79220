"""What sections, tracks and slices are called."""

from ascend_viewer.analysis.timeline.lanes import Origin, Slice, Track, TrackKind
from ascend_viewer.i18n import N_, _
from ascend_viewer.tables.cells import bytes_text, duration_text

_SECTIONS = {
    TrackKind.STEPS: N_("Steps"),
    TrackKind.STREAM: N_("Device streams"),
    TrackKind.COLLECTIVES: N_("Communication"),
    TrackKind.OVERLAP: N_("Overlap"),
    TrackKind.PLANE: N_("Transfer planes"),
    TrackKind.USER: N_("User ranges"),
    TrackKind.FRAMEWORK: N_("Framework"),
    TrackKind.PYTHON: N_("Python stacks"),
    TrackKind.CANN: N_("CANN"),
    TrackKind.EVENTS: N_("Other events"),
    TrackKind.CURVE: N_("Counters"),
    TrackKind.OTHER_CURVE: N_("Other counters"),
}
_BYTES_IN = {"B": 1, "bytes": 1, "KB": 1024}


def section_title(track: Track) -> str:
    return (track.kind is TrackKind.EVENTS and track.group) or _(_SECTIONS[track.kind])


def track_title(track: Track) -> str:
    kind, number = track.kind, track.number
    if kind is TrackKind.STEPS:
        return _("Steps (inferred)") if track.name else _("Steps")
    if kind is TrackKind.STREAM:
        return _("Unknown stream") if number is None else _("Stream {0}").format(number)
    if kind is TrackKind.COLLECTIVES:
        return _("Group {0}").format(track.group) if track.group else _("Collectives")
    if kind is TrackKind.PLANE:
        plane = _("Transfers") if number is None else _("Plane {0}").format(number)
        return f"{plane} · {track.group}" if track.group else plane
    if kind.is_on_host:
        return _("Unknown thread") if number is None else _("Thread {0}").format(number)
    return _(track.name) if kind is TrackKind.OVERLAP and track.name else track.name or _("Unnamed")


def style_title(origin: int, name: str | None) -> str:
    if origin == Origin.STEP:
        return _("Step {0}").format(name)
    if origin == Origin.UNATTRIBUTED:
        return _("{name} (unattributed)").format(name=name or _("Task"))
    if not name:
        return _("Unnamed")
    return _(name) if origin == Origin.OVERLAP else name


def slice_title(found: Slice) -> str:
    return style_title(found.origin, found.name)


def shift_text(shift_ns: int) -> str:
    return _("Clock shifted by {time}").format(time="+" * (shift_ns > 0) + duration_text(shift_ns))


def curve_value_text(track: Track, value: float) -> str:
    if track.group in _BYTES_IN:
        return bytes_text(value * _BYTES_IN[track.group])
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{number} {track.group or ''}".rstrip()
