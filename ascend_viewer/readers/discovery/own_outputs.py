"""Files that this program wrote, which must not be taken for the profiler's."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.conventions import SECOND_NS
from ascend_viewer.readers.discovery.identity import Identity
from ascend_viewer.readers.discovery.places import EXPORT_TIME, Found, is_inner_folder, outer_folder
from ascend_viewer.readers.reader import head_of, json_text

TRACE_START = '{"displayTimeUnit":"ns","otherData":{"writer":"ascend-viewer","origin_ns":"%d"},'
"""How `export --trace` begins. Its times count from `origin_ns` on the profile's clock."""

_OWN_TRACE = re.compile(
    re.escape(TRACE_START).replace("%d", r"(-?\d{1,19})")
    + "|"  # version 1 named no writer
    + re.escape('{"displayTimeUnit":"ns","traceEvents":[\n{"ph":"M","name":"process_name","pid":1,')
)
_TRACE_SLACK_NS = 60 * SECOND_NS
_ZONE_STEP_S = 15 * 60
_ZONE_OFFSETS_S = range(-12 * 3600, 14 * 3600 + 1, _ZONE_STEP_S)


def without_own_outputs(
    found: list[Found], own_tables: list[Found], notices: list[Notice]
) -> list[Found]:
    """Leave out what this program wrote, where the profile that it came from was found too."""
    by_start_s = defaultdict(list)
    for capture in found:
        if capture.source.is_raw and capture.identity.start_ns:
            by_start_s[capture.identity.start_ns // SECOND_NS].append(capture)
    traces = {item: own for item in found if (own := _own_trace(item))}
    others = [item for item in found if item.source.provides and item not in traces]
    kept, left_out = ([], list(own_tables)) if others else (_worth_opening(own_tables), [])
    for item in found:
        if item in traces:
            item = traces[item]
            is_repeat = any(_may_be_traced(item, other) for other in others)
        else:
            is_repeat = bool(by_start_s) and _is_export_of(item, by_start_s)
        (left_out if is_repeat else kept).append(item)
    names: dict[Path, list[str]] = defaultdict(list)
    for item in left_out:
        names[item.folder] += [file.name for file in item.source.files]
    for folder, listed in names.items():
        notices.append(Notice.of("own-output", file=folder, names=", ".join(sorted(listed))))
    return kept


def _worth_opening(own_tables: list[Found]) -> list[Found]:
    """Returns the operator lists if there are any, since a report's other tables repeat them."""
    return [item for item in own_tables if "operators" in item.source.provides] or [*own_tables]


def _own_trace(found: Found) -> Found | None:
    """For a trace that this program wrote, the same source with its profile's start time."""
    if found.source.kind != "trace":
        return None
    start = _OWN_TRACE.match(json_text(head_of(found.source.path)[:256]))
    if start is None:
        return None
    origin_ns = int(start[1] or 0) or None
    identity = Identity(origin_ns, origin_ns, devices=found.identity.devices)
    return Found(found.source, found.folder, known_as=identity)


def _may_be_traced(trace: Found, other: Found) -> bool:
    if trace.identity.gap_ns(other.identity) is None:
        return other.folder.is_relative_to(outer_folder(trace.folder).parent)
    return trace.identity.is_within(_TRACE_SLACK_NS, other.identity)


def _is_export_of(found: Found, captures_by_start_s: dict[int, list[Found]]) -> bool:
    """Whether `export` wrote this CSV from one of these captures.

    `export` puts the capture's start in a file's name, and the profiler the time of exporting.
    """
    stamps = EXPORT_TIME.findall(found.source.path.name)
    if not stamps or found.is_folder or found.source.kind in ("trace", "database"):
        return False
    try:
        written = datetime.strptime(stamps[0], "%Y%m%d%H%M%S")
        starts_s = [int(written.timestamp())]
    except (ValueError, OverflowError, OSError):
        return False
    # It may come from another time zone. In the profiler's own folder that would more likely be
    # an export made a whole number of quarter hours later.
    if not is_inner_folder(found.folder):
        as_utc_s = int(written.replace(tzinfo=UTC).timestamp())
        starts_s += [as_utc_s - offset_s for offset_s in _ZONE_OFFSETS_S]
    return any(
        not found.identity.has_other_devices(capture.identity)
        for start_s in starts_s
        for capture in captures_by_start_s.get(start_s, ())
    )
