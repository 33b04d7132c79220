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
            "{count:,} AI CPU run is among the tasks; as in the vendor's export of this layout, it "
            "is not counted as an operator.",
            "{count:,} AI CPU runs are among the tasks; as in the vendor's export of this layout, "
            "they are not counted as operators.",
        ),
    ),
}
