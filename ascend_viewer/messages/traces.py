"""Notices about traces."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "trace-cut-short": Wording(
        "warning",
        N_("{file} is cut short after byte {offset:,}. Every whole event before that was kept."),
        N_("Copy or export it again to get the rest."),
    ),
    "trace-damaged": Wording(
        "warning",
        plural(
            "{file} is not valid JSON at byte {offset:,}. Every whole event was kept.",
            "{file} is not valid JSON in {count:,} places, first at byte {offset:,}. "
            "Every whole event was kept.",
        ),
    ),
    "trace-abandoned": Wording(
        "warning",
        N_(
            "{file} was read only up to byte {offset:,}: it is damaged in too many places, "
            "or an event there is larger than 64 MB."
        ),
        N_("Copy or export it again to get the rest."),
    ),
    "trace-empty": Wording("warning", N_("{file} holds no events that can be shown.")),
    "trace-one-ended-flows": Wording(
        "info",
        plural(
            "{count:,} flow in {file} has only one end, so it has no arrow.",
            "{count:,} flows in {file} have only one end, so they have no arrows.",
        ),
    ),
    "trace-unmatched-halves": Wording(
        "info",
        plural(
            "{count:,} slice in {file} lacks its beginning or its end and was left out.",
            "{count:,} slices in {file} lack their beginning or their end and were left out.",
        ),
    ),
    "trace-unsupported-events": Wording(
        "info",
        plural(
            "{count:,} event in {file} is not a slice, counter or flow and was left out.",
            "{count:,} events in {file} are not slices, counters or flows and were left out.",
        ),
    ),
    "untimed-records": Wording(
        "warning",
        plural(
            "{count:,} record in {file} has no usable time or a negative duration and was "
            "left out.",
            "{count:,} records in {file} have no usable time or a negative duration and were "
            "left out.",
        ),
    ),
    "stray-operators": Wording(
        "warning",
        plural(
            "{count:,} operator in {file} starts far outside the capture, such as at 0. It "
            "counts in totals, but its start is unknown.",
            "{count:,} operators in {file} start far outside the capture, such as at 0. They "
            "count in totals, but their starts are unknown.",
        ),
    ),
    "stray-times": Wording(
        "warning",
        plural(
            "{count:,} record in {file} has a stray timestamp, such as 0, far outside the "
            "capture. It was left out so that the view fits the rest.",
            "{count:,} records in {file} have stray timestamps, such as 0, far outside the "
            "capture. They were left out so that the view fits the rest.",
        ),
    ),
}
