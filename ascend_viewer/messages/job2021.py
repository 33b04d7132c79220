"""Notices about raw captures in the JOB layout."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "legacy-missing": Wording(
        "warning",
        N_("{file} lacks {name}, so some names, shapes or wall-clock times are missing."),
        N_("Copy the whole JOB folder."),
    ),
    "legacy-bad-lines": Wording(
        "warning",
        plural(
            "{count:,} operator description in {file} is damaged and was skipped.",
            "{count:,} operator descriptions in {file} are damaged and were skipped.",
        ),
    ),
    "legacy-unpaired": Wording(
        "info",
        plural(
            "{count:,} task in {file} has only a start or an end and was left out.",
            "{count:,} tasks in {file} have only a start or an end and were left out.",
        ),
    ),
    "legacy-undescribed": Wording(
        "info",
        plural(
            "{count:,} task in {file} has no description, as is usual for copies and events.",
            "{count:,} tasks in {file} have no description, as is usual for copies and events.",
        ),
    ),
    "legacy-ai-cpu": Wording(
        "info",
        plural(
            "The tasks include {count:,} AI CPU execution. As in msprof's export of this format, "
            "it is not counted as an operator.",
            "The tasks include {count:,} AI CPU executions. As in msprof's export of this format, "
            "they are not counted as operators.",
        ),
    ),
}
