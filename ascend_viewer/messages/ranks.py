"""Notices about work across ranks and profiles."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "rank-killed-worker": Wording(
        "error",
        N_("Each worker that read {file} was stopped, perhaps for lack of memory."),
        N_("Open that rank on its own."),
    ),
    "rank-without-times": Wording(
        "warning", N_("{file} has neither timed operators nor step times, so its row is empty.")
    ),
    "first-ranks-only": Wording("info", N_("Only the first {count:,} ranks are listed.")),
    "ranks-reported": Wording(
        "info",
        plural(
            "{count:,} rank has no operator list, so its times come from the profiler's own "
            "summary.",
            "{count:,} ranks have no operator list, so their times come from the profiler's own "
            "summary.",
        ),
    ),
    "collectives-unmatched": Wording(
        "info",
        plural(
            "{count:,} collective has no counterpart on the other ranks of its group.",
            "{count:,} collectives have no counterpart on the other ranks of their group.",
        ),
    ),
    "links-in-group": Wording(
        "info",
        N_(
            "Some ranks are numbered within their communication group, because the profile does "
            "not list the group's members."
        ),
        N_("Open all ranks of the job together to get their global numbers."),
    ),
    "compared-through-names": Wording(
        "info",
        N_(
            "One of the two profiles has no operator types (level 0), so its operators are "
            "matched by name and take their types from the other."
        ),
    ),
    "compared-within-steps": Wording(
        "info", N_("Operators that ran before the first step, such as a set-up, are counted apart.")
    ),
    "compared-without-shapes": Wording(
        "info",
        N_(
            "One of the two profiles has no input shapes, so executions of all shapes are "
            "compared together."
        ),
    ),
    "compared-without-cores": Wording(
        "info",
        N_(
            "One of the two profiles does not name the accelerator core, so executions on all "
            "cores are compared together."
        ),
    ),
    "compared-unlike-work": Wording(
        "info",
        N_(
            "The number of operator executions per step is {baseline:,.0f} in the baseline and "
            "{candidate:,.0f} in the candidate."
        ),
        N_("If they did different amounts of work, compare the times per execution."),
    ),
}
