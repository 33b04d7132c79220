"""Notices about discovery and exported tables."""

from ascend_viewer.i18n import N_
from ascend_viewer.model.notices import Wording, plural

_USE_THE_ORIGINAL = N_("Open the file as the profiler wrote it.")

WORDINGS: dict[str, Wording] = {
    "file-cut": Wording(
        "warning",
        N_("{file} ends in the middle of a row, which was skipped; later rows may be missing."),
        N_("Copy or export the file again."),
    ),
    "rows-skipped": Wording(
        "warning",
        plural(
            "{count:,} row of {file} does not fit the header and was skipped.",
            "{count:,} rows of {file} do not fit the header and were skipped.",
        ),
    ),
    "rows-short": Wording(
        "warning",
        plural(
            "{count:,} row of {file} has fewer cells than the header; the rest are unknown.",
            "{count:,} rows of {file} have fewer cells than the header; the rest are unknown.",
        ),
    ),
    "cells-unreadable": Wording(
        "warning",
        plural(
            "{count:,} row of {file} has a cell that should be a number and is shown as unknown.",
            "{count:,} rows of {file} have cells that should be numbers and are shown as unknown.",
        ),
    ),
    "times-destroyed": Wording(
        "warning",
        plural(
            "A spreadsheet shortened {count:,} timestamp in {file} (as in 1.69512E+15), so its row "
            "is not on the timeline. Statistics are not affected.",
            "A spreadsheet shortened {count:,} timestamps in {file} (as in 1.69512E+15), so their "
            "rows have no timeline. Statistics are not affected.",
        ),
        _USE_THE_ORIGINAL,
    ),
    "times-rounded": Wording(
        "warning",
        N_(
            "The start times in {file} are rounded to 10 µs, as a spreadsheet leaves them, so the "
            "timeline, gaps and overlap are approximate."
        ),
        _USE_THE_ORIGINAL,
    ),
    "starts-unknown": Wording(
        "warning",
        plural(
            "{count:,} operator in {file} has no start time. It counts in statistics, but not in "
            "the timeline or in step times.",
            "{count:,} operators in {file} have no start time. They count in statistics, but not "
            "in the timeline or in step times.",
        ),
    ),
    "durations-unknown": Wording(
        "warning",
        plural(
            "{count:,} operator in {file} has no duration and adds nothing to the times.",
            "{count:,} operators in {file} have no duration and add nothing to the times.",
        ),
    ),
    "placeholders-dropped": Wording(
        "info",
        plural(
            "{count:,} row of {file} is an unnamed placeholder task, not an operator.",
            "{count:,} rows of {file} are unnamed placeholder tasks, not operators.",
        ),
    ),
    "collectives-repeated": Wording(
        "info",
        plural(
            "{count:,} collective in {file} is also listed as its kernel, and is counted once.",
            "{count:,} collectives in {file} are also listed as their kernels, and are counted "
            "once.",
        ),
    ),
    "operator-list-empty": Wording(
        "warning",
        N_("{file} lists no operators."),
        N_("Check that kernels ran on the NPU while the profiler was on."),
    ),
    "table-slices-missing": Wording(
        "warning",
        N_("{file} is part of a split table, of which these slices are missing: {numbers}."),
        N_("Open the folder that holds all of them."),
    ),
    "devices-mixed": Wording(
        "warning",
        N_("Between its first and last rows, {file} has rows of another device, not shown here."),
        N_("Sort the file by Device_id to see every device."),
    ),
}
