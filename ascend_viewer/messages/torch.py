"""Notices about torch_npu's raw records."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "framework-cut": Wording(
        "warning",
        plural(
            "{file} is cut short or damaged; its last {count:,} byte was not read.",
            "{file} is cut short or damaged; its last {count:,} bytes were not read.",
        ),
        N_("Copy the file again, or let the profiler stop before the process ends."),
    ),
    "framework-skipped": Wording(
        "warning",
        plural(
            "{count:,} record of {file} has an impossible time or an unknown size and was skipped.",
            "{count:,} records of {file} have impossible times or unknown sizes and were skipped.",
        ),
    ),
    "framework-unpaired": Wording(
        "info",
        plural(
            "{count:,} queue mark of {file} lacks its start or end, so its kernel has no operator.",
            "{count:,} queue marks of {file} lack their start or end, so their kernels have no "
            "operator.",
        ),
        N_("A few are normal at the start and end of a capture."),
    ),
    "framework-unnamed": Wording(
        "warning",
        plural(
            "{count:,} Python call has no name in {file} and is shown by its key.",
            "{count:,} Python calls have no name in {file} and are shown by their keys.",
        ),
        N_("The names are written when the profiler stops, so stop it before the process ends."),
    ),
    "framework-old-python": Wording(
        "info",
        N_("{file} holds Python calls in a layout from before torch_npu 6.0.rc3 and was not read."),
        N_("Export the profile with torch_npu to see them."),
    ),
}
