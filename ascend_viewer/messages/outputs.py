"""Notices about the folders that reports and exports are written to."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "output-beside-others": Wording(
        "warning",
        plural(
            "{file} also holds {example}, which was there before and may describe another profile.",
            "{file} also holds {count:,} files that were there before and may describe another "
            "profile, such as {example}.",
        ),
        N_("Remove what you no longer need, or choose an empty folder."),
    ),
}
