"""Notices about the inferred structure of a model."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "phases-by-device-time": Wording(
        "info",
        N_("Phases are estimated from the device's timing."),
        N_("A trace would make them exact."),
    ),
    "roles-unreadable": Wording(
        "warning", N_("Your kernel roles in {file} are not used, because of this: {cause}")
    ),
    "layers-inferred": Wording(
        "info",
        N_("Phases, layers and blocks are inferred from the order and types of the kernels."),
    ),
    "repeats-inferred": Wording(
        "info",
        N_(
            "No known attention kernels mark the layers, so these are repeats: stretches of "
            "kernels that resemble each other."
        ),
        N_("To get layers and blocks, list your kernels in kernel_roles.toml."),
    ),
    "layers-incomplete": Wording(
        "info",
        plural(
            "{count:,} layer lacks its attention or its feed-forward block.",
            "{count:,} layers lack their attention or their feed-forward block.",
        ),
        N_("The capture may have lost rows, so the times of their blocks are approximate."),
    ),
}
