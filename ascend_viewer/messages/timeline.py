"""Notices about the timeline."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "timeline-no-start": Wording(
        "warning",
        plural(
            "{count:,} record has no start time and is not on the timeline.",
            "{count:,} records have no start time and are not on the timeline.",
        ),
    ),
    "timeline-no-duration": Wording(
        "warning",
        plural(
            "{count:,} slice has a negative or unknown duration and is drawn as an instant.",
            "{count:,} slices have a negative or unknown duration and are drawn as instants.",
        ),
    ),
    "timeline-too-deep": Wording(
        "warning",
        plural(
            "{count:,} slice is nested more than {limit} deep and is not drawn.",
            "{count:,} slices are nested more than {limit} deep and are not drawn.",
        ),
    ),
    "timeline-strays": Wording(
        "warning",
        plural(
            "{count:,} slice has a stray timestamp, far from the rest of the run.",
            "{count:,} slices have stray timestamps, far from the rest of the run.",
        ),
        N_("The view is zoomed to the other slices; a search still finds all of them."),
    ),
    "timeline-unattributed": Wording(
        "info",
        plural(
            "{count:,} device task ({percent:.1f} % of task time) has no host record that names "
            "it, and is labelled as unattributed.",
            "{count:,} device tasks ({percent:.1f} % of task time) have no host record that names "
            "them, and are labelled as unattributed.",
        ),
    ),
    "timeline-only-collectives": Wording(
        "info", N_("This rank has no operator list, so its kernels are not shown.")
    ),
    "timeline-unaligned": Wording(
        "info",
        N_(
            "This rank shares no collective with the others shown, so its clock is not aligned "
            "with theirs."
        ),
    ),
}
