"""Notices about discovery and exported tables."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

_USE_THE_ORIGINAL = N_("Open the file as the profiler wrote it.")
_WHAT_OPENS = N_("Open a PROF_… or …_ascend_pt folder, or a file exported from one.")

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
            "per step. Its start is that of its first run; the tasks hold every run."
        ),
    ),
    "ranks-within-groups": Wording(
        "info",
        N_(
            "{file} numbers ranks within each communication group, and no profiler_metadata.json "
            "beside it says which ranks of the job those are."
        ),
    ),
    "device-conflict": Wording(
        "warning",
        N_(
            "{file} says device {named}, but this rank's kernels ran on device {device}. Its rows "
            "are shown under device {device}."
        ),
    ),
    "source-of-another-capture": Wording(
        "warning",
        N_("{file} was recorded at another time than the files around it, and is left out."),
        N_("Open it on its own to see it."),
    ),
    "search-cut-short": Wording(
        "warning",
        N_("{file} holds too many unrelated files to search them all, so profiles may be missing."),
        N_("Open a folder closer to the profile."),
    ),
    "path-missing": Wording("error", N_("{file} does not exist.")),
    "file-special": Wording(
        "error", N_("{file} is a pipe or a device."), N_("Save its content as a file first.")
    ),
    "file-empty": Wording("error", N_("{file} is empty."), N_("Copy or export the file again.")),
    "file-lfs-pointer": Wording(
        "error",
        N_("{file} is a Git LFS pointer, not the data itself."),
        N_("Run git lfs pull in its repository, or download the file itself."),
    ),
    "file-picture": Wording(
        "error", N_("{file} is a picture, not an Ascend profile."), _WHAT_OPENS
    ),
    "file-binary": Wording(
        "error", N_("{file} is a binary file of a kind that is not an Ascend profile."), _WHAT_OPENS
    ),
    "file-unrelated": Wording(
        "error",
        N_(
            "{file} has neither the columns of an Ascend profiler table nor the events of a trace; "
            "it begins with “{start}”."
        ),
        _WHAT_OPENS,
    ),
    "database-unrelated": Wording(
        "error", N_("{file} is a database that is damaged or has none of the profiler's tables.")
    ),
    "columns-missing": Wording(
        "error",
        N_("{file} looks like an operator list, but lacks the column {columns}."),
        _USE_THE_ORIGINAL,
    ),
    "header-too-low": Wording(
        "error",
        N_("{file} has more than {limit} lines above its header."),
        N_("Delete them, and open the file again."),
    ),
    "description-damaged": Wording(
        "warning",
        N_(
            "{file} is damaged or larger than 16 MiB, so the rank, level and groups that it "
            "describes are unknown."
        ),
        N_("Copy or export the file again."),
    ),
    "workbook-unsupported": Wording(
        "error",
        N_("{file} is an Office file of the old kind, or one with a password."),
        N_("Save it as CSV or .xlsx."),
    ),
    "metadata-only": Wording(
        "error", N_("{file} describes a capture, but none of its data is here."), _WHAT_OPENS
    ),
    "cluster-summaries-only": Wording(
        "error",
        N_("{file} holds only summaries that were derived from a profile, with no operators."),
        N_("Open the folder that holds the ranks."),
    ),
    "archive-unsupported": Wording(
        "error",
        N_("{file} is an archive of a kind other than zip, tar or gzip."),
        N_("Unpack it and open the folder."),
    ),
    "archive-damaged": Wording(
        "error",
        N_("The archive {file} could not be unpacked in full: {cause}."),
        N_("Copy the archive again, or unpack it and open the folder."),
    ),
    "archive-too-deep": Wording(
        "error",
        N_("{file} lies inside {count} archives, which is the limit, and was not unpacked."),
        N_("Unpack it and open the folder."),
    ),
}
