"""Notices about exported tables."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

_USE_THE_ORIGINAL = N_("Open the file as the profiler wrote it.")

WORDINGS: dict[str, Wording] = {
    "file-cut": Wording(
        "warning",
        N_("{file} ends in the middle of a row, which was skipped; later rows may be missing."),
        N_("Copy or export the file again."),
    ),
    "row-too-long": Wording(
        "warning",
        N_("{file} was read only up to a row that is longer than 16 MiB."),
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
    "cells-empty": Wording(
        "warning",
        plural(
            "{count:,} row of {file} has no value in the column {column}, so that value is "
            "unknown.",
            "{count:,} rows of {file} have no value in the column {column}, so those values are "
            "unknown.",
        ),
    ),
    "encoding-guessed": Wording(
        "info",
        N_("{file} does not state its encoding, so text such as “{text}” may be misread."),
        N_("If the text looks wrong, save the file as CSV UTF-8."),
    ),
    "totals-left-out": Wording(
        "info",
        plural(
            "{count:,} row of {file} is an added total, average or remark, and was left out.",
            "{count:,} rows of {file} are added totals, averages or remarks, and were left out.",
        ),
    ),
    "rows-duplicated": Wording(
        "warning",
        plural(
            "{count:,} row of {file} is a duplicate of another, and was left out.",
            "{count:,} rows of {file} are duplicates of others, and were left out.",
        ),
    ),
    "worksheets-compete": Wording(
        "info",
        N_("The worksheet {name} of {file} is shown. These worksheets were skipped: {others}."),
        N_("To see one of them, save it as a file of its own."),
    ),
    "core-column-missing": Wording(
        "warning",
        N_(
            "{file} lacks the column {columns}, so cores are unknown and collectives are "
            "recognised only by a name that begins with hcom_. Any other collective counts as "
            "computing."
        ),
        _USE_THE_ORIGINAL,
    ),
    "tensor-columns-missing": Wording(
        "warning",
        N_("{file} lacks {columns}, so the roofline and the findings about shapes are incomplete."),
        _USE_THE_ORIGINAL,
    ),
    "ratio-columns-missing": Wording(
        "warning",
        N_("{file} lacks {columns}, so the pipe that limits a kernel may be misjudged."),
        _USE_THE_ORIGINAL,
    ),
    "untimed-list-passed-over": Wording(
        "warning",
        N_(
            "The start times in {file} are missing, or a spreadsheet shortened them (as in "
            "1.69512E+15). The operators come from another file, which may lack types and shapes."
        ),
        N_("To see the types and shapes, open this file on its own."),
    ),
    "times-destroyed": Wording(
        "warning",
        plural(
            "A spreadsheet shortened {count:,} timestamp in {file} (as in 1.69512E+15), so its row "
            "is not on the timeline. Statistics are not affected.",
            "A spreadsheet shortened {count:,} timestamps in {file} (as in 1.69512E+15), so their "
            "rows are not on the timeline. Statistics are not affected.",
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
    "operator-list-filtered": Wording(
        "warning",
        N_(
            "{file} seems to have been filtered: its wait times count from operators that it does "
            "not list. Totals are then too low, and idle time too high."
        ),
        N_("Open the file as the profiler wrote it."),
    ),
    "operators-unlisted": Wording(
        "warning",
        plural(
            "{file} lacks {count:,} operator that ran according to the files beside it.",
            "{file} lacks {count:,} operators that ran according to the files beside it.",
        ),
        N_("Open the file as the profiler wrote it."),
    ),
    "table-slices-missing": Wording(
        "warning",
        N_("{file} is part of a split export, of which these slices are missing: {numbers}."),
        N_("Open the folder that holds all of them."),
    ),
    "curves-of-another-run": Wording(
        "warning",
        N_("{file} was not recorded at the same time as {other}, so its curves are left out."),
    ),
    "devices-mixed": Wording(
        "warning",
        N_("Between its first and last rows, {file} has rows of another device, not shown here."),
        N_("Open the file on its own to see every device."),
    ),
    "communication-damaged": Wording(
        "warning",
        plural(
            "{file} is cut or damaged. Its {count:,} whole entry was kept.",
            "{file} is cut or damaged. Its {count:,} whole entries were kept.",
        ),
        N_("Copy or export the file again."),
    ),
    "mindspore-means": Wording(
        "info",
        N_(
            "{file} is from an older MindSpore, which lists each operator once with its mean time "
            "per step. The start time is that of its first execution; Device Tasks lists every "
            "execution."
        ),
    ),
    "ranks-within-groups": Wording(
        "info",
        N_(
            "{file} numbers ranks within each communication group, and no profiler_metadata.json "
            "beside it says which ranks of the job those are."
        ),
    ),
    "columns-missing": Wording(
        "error",
        N_("{file} looks like an operator list, but lacks the column {columns}."),
        _USE_THE_ORIGINAL,
    ),
    "table-columns-missing": Wording(
        "error",
        N_("{file} looks like a table of the profiler, but lacks the column {columns}."),
        _USE_THE_ORIGINAL,
    ),
    "header-too-low": Wording(
        "error",
        N_("{file} has more than {limit} lines above its header."),
        N_("Delete those lines, and open the file again."),
    ),
}
