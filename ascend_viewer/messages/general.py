"""Notices that any source or table can give."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "source-unreadable": Wording("error", N_("{file} could not be read: {cause}")),
    "preview": Wording(
        "warning",
        N_("These are only the first steps. The whole capture replaces them once it is read."),
        N_("If you cancelled, use File > Reload."),
    ),
    "read-in-part": Wording("info", N_("Of {file}, only the part that the scope needs was read.")),
    "cache-unwritable": Wording(
        "warning",
        N_(
            "The cache in {file} cannot be written ({cause}), so the profile will open no faster "
            "next time."
        ),
        N_("Free some space, or point ASCEND_VIEWER_CACHE at another folder."),
    ),
    "no-operator-types": Wording(
        "info",
        N_(
            "The capture has no operator types or shapes (level 0), so each operator's name is "
            "used as its type."
        ),
        N_(
            "To get them, capture with msprof --task-time=l1, or in torch_npu with "
            "profiler_level=ProfilerLevel.Level1."
        ),
    ),
    "no-types-in-trace": Wording(
        "info",
        N_(
            "The operators come from a file without types, so each operator's name is used as its "
            "type."
        ),
        N_("To get them, add the operator CSV or the database of a level 1 capture."),
    ),
    "reported-figures": Wording(
        "info",
        N_(
            "The figures under “{table}” come from the profiler's own summary, and were not "
            "computed from individual events."
        ),
    ),
    "totals-clipped": Wording(
        "info",
        N_(
            "Totals and shares count only the time up to the end of the range. The other times "
            "are those of whole executions."
        ),
    ),
    "steps-inferred": Wording(
        "info",
        plural(
            "The profile marks no steps; {count:,} was inferred from repeating operators.",
            "The profile marks no steps; {count:,} were inferred from repeating operators.",
        ),
    ),
    "synthetic": Wording(
        "info", N_("This is the synthetic demo: no NPU ran it, and every figure is made up.")
    ),
}
