"""Notices about the inferred structure of a model."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording

WORDINGS = {
    "roles-unreadable": Wording(
        "warning", N_("Your kernel roles in {file} are not used, because of this: {cause}")
    ),
}
