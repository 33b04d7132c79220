"""Notices about what rows mean, whatever their format."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "placeholders-dropped": Wording(
        "info",
        plural(
            "{count:,} row of {file} is a placeholder or control task, not an operator.",
            "{count:,} rows of {file} are placeholder or control tasks, not operators.",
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
    "memory-implausible": Wording(
        "warning",
        plural(
            "{count:,} memory size or level in {file} is negative or over 4 TiB, and counts as "
            "unknown.",
            "{count:,} memory sizes or levels in {file} are negative or over 4 TiB, and count as "
            "unknown.",
        ),
    ),
    "operator-list-empty": Wording(
        "warning",
        N_("{file} lists no operators."),
        N_("Check that kernels ran on the NPU while the profiler was on."),
    ),
}
