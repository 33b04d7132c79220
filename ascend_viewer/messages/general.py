"""Notices that any source or table can give."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording

WORDINGS = {
    "source-unreadable": Wording("error", N_("{file} could not be read: {cause}")),
    "cache-unwritable": Wording(
        "warning",
        N_("The cache in {file} cannot be written ({cause}), so the next open will be as slow."),
        N_("Free some space, or point ASCEND_VIEWER_CACHE at another folder."),
    ),
    "no-operator-types": Wording(
        "info",
        N_("The capture has no operator types or shapes (level 0), so names stand in for types."),
        N_(
            "To get them, capture with msprof --task-time=l1, or in torch_npu with "
            "profiler_level=ProfilerLevel.Level1."
        ),
    ),
    "no-types-in-trace": Wording(
        "info",
        N_("The operators come from a file without types, so names stand in for them."),
        N_("To get them, add the operator CSV or the database of a level 1 capture."),
    ),
    "reported-figures": Wording(
        "info",
        N_("These figures are as the export states them; the rows behind them are missing."),
    ),
    "totals-clipped": Wording(
        "info",
        N_(
            "Totals and shares stop at the end of the time range. The other times are those of "
            "whole runs."
        ),
    ),
    "steps-inferred": Wording(
        "info",
        N_("The profile marks no steps; {count:,} were inferred from repeating operators."),
    ),
    "synthetic": Wording(
        "info", N_("This is the synthetic demo: no NPU ran it, and every figure is made up.")
    ),
}
