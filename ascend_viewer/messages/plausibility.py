"""Notices about figures that are absurd or contradict each other."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

_COUNTERS_UNUSED = N_(
    "The operator table shows those counters as written; findings and pipe figures leave them out."
)
_LIST_IS_USED = N_("The figures shown come from the operator list alone.")

WORDINGS = {
    "values-absurd": Wording(
        "warning",
        plural(
            "{count:,} value in {file} is negative or absurdly large, and is shown as unknown "
            "({columns}).",
            "{count:,} values in {file} are negative or absurdly large, and are shown as unknown "
            "({columns}).",
        ),
    ),
    "core-times-impossible": Wording(
        "warning",
        plural(
            "{count:,} row of {file} has a core or pipe time of over twice its duration.",
            "{count:,} rows of {file} have core or pipe times of over twice their duration.",
        ),
        _COUNTERS_UNUSED,
    ),
    "ratios-impossible": Wording(
        "warning",
        plural(
            "{count:,} row of {file} has a pipe ratio or utilization well above 100%.",
            "{count:,} rows of {file} have a pipe ratio or utilization well above 100%.",
        ),
        _COUNTERS_UNUSED,
    ),
    "kernels-overlap": Wording(
        "warning",
        N_(
            "Most kernels in {file} start long before the previous one has ended, which is "
            "impossible on one stream. The start times or the durations are wrong, so the start "
            "times are left out."
        ),
        N_("Check that both columns are in the unit that their headers name."),
    ),
    "bandwidth-impossible": Wording(
        "warning",
        plural(
            "{count:,} entry of {file} moves data faster than any link can. Its size and transit "
            "time are shown as unknown.",
            "{count:,} entries of {file} move data faster than any link can. Their sizes and "
            "transit times are shown as unknown.",
        ),
    ),
    "step-parts-impossible": Wording(
        "warning",
        plural(
            "In {count:,} step of {file}, a part of the time is longer than the whole step, so "
            "its times are shown as unknown.",
            "In {count:,} steps of {file}, a part of the time is longer than the whole step, so "
            "their times are shown as unknown.",
        ),
    ),
    "list-shorter-than-statistics": Wording(
        "warning",
        N_(
            "The operator list holds only {count:,} of the {counted:,} executions that {file} "
            "counts ({listed_ms} ms of {counted_ms} ms). It was cut or filtered, or is of another "
            "capture."
        ),
        _LIST_IS_USED,
    ),
    "list-longer-than-statistics": Wording(
        "warning",
        N_(
            "{file} counts only {counted:,} of the {count:,} executions in the operator list "
            "({counted_ms} ms of {listed_ms} ms). It was cut or filtered, or is of another capture."
        ),
        _LIST_IS_USED,
    ),
    "list-times-differ": Wording(
        "warning",
        N_(
            "The operator list adds up to {listed_ms} ms, but {file} gives {counted_ms} ms. One of "
            "them was edited, or is of another capture."
        ),
        _LIST_IS_USED,
    ),
    "step-times-differ": Wording(
        "warning",
        N_(
            "The listed kernels add up to {listed_ms} ms, but {file} reports {counted_ms} ms of "
            "computing. One of the files was cut or edited, or is of another capture."
        ),
        _LIST_IS_USED,
    ),
}
