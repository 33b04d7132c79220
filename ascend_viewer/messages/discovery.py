"""Notices about finding files, and choosing among them."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording

_WHAT_OPENS = N_("Open a PROF_… or …_ascend_pt folder, or a file exported from one.")

WORDINGS = {
    "device-conflict": Wording(
        "warning",
        N_(
            "{file} says device {named}, but this rank's kernels ran on device {device}. Its rows "
            "are shown under device {device}."
        ),
    ),
    "source-of-another-capture": Wording(
        "warning",
        N_("{file} was recorded at a different time from the files around it, and is left out."),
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
        "error", N_("{file} is a binary file, but not an Ascend profile."), _WHAT_OPENS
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
        N_("{file} is an Office file in the old format, or is protected by a password."),
        N_("Save it as CSV or .xlsx."),
    ),
    "metadata-only": Wording(
        "error", N_("{file} describes a capture, but none of its data is here."), _WHAT_OPENS
    ),
    "rank-without-data": Wording(
        "warning",
        N_("{file} describes a rank, but holds none of its data, so that rank is left out."),
        N_("Copy the capture again from the machine that made it."),
    ),
    "cluster-summaries-only": Wording(
        "info",
        N_("{file} holds only step times that were derived from a profile, with no operators."),
        N_("Open the folder that holds the ranks."),
    ),
    "table-unread": Wording(
        "error",
        N_("{file} is the profiler's {table} table, which is not read by this program."),
        _WHAT_OPENS,
    ),
    "own-output": Wording(
        "info", N_("Files in {file} that Ascend Viewer wrote itself were skipped: {names}.")
    ),
    "own-table": Wording(
        "warning",
        N_(
            "{file} is a saved table of operators. It has no collectives and may be filtered, so "
            "step times can be wrong."
        ),
        N_("Open the profile that it was made from."),
    ),
    "archive-passed-over": Wording(
        "info",
        N_("The archive {file} was skipped, because {original} is in the same folder."),
        N_("Open it on its own to see it."),
    ),
    "copy-passed-over": Wording(
        "info",
        N_(
            "{file} was skipped, because it is a copy, an excerpt or an older export of {original}."
        ),
    ),
    "extract-passed-over": Wording(
        "warning",
        N_("{file} holds only a part of the capture, so {original} is used instead."),
        N_("Open it on its own to see it."),
    ),
    "renamed-passed-over": Wording(
        "info",
        N_(
            "{file} is not named as the profiler names its files and may be an excerpt, so "
            "{original} is preferred."
        ),
        N_("Open it on its own to see it."),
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
        N_("{file} is nested in {count} archives, which is the limit, and was not unpacked."),
        N_("Unpack it and open the folder."),
    ),
}
