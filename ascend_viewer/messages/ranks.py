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
            "{count:,} rank has no operator list; its times are as the export states them.",
            "{count:,} ranks have no operator list; their times are as the export states them.",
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
        N_("Some ranks are numbered within their group, since the profile does not list it."),
        N_("Open all ranks of the job together to get their global numbers."),
    ),
    "compared-through-names": Wording(
        "info",
        N_("One side has no operator types (level 0), so its names take the other side's types."),
    ),
    "compared-without-shapes": Wording(
        "info", N_("One side has no input shapes, so runs of all shapes are compared together.")
    ),
    "compared-without-cores": Wording(
        "info", N_("One side does not name the core, so runs on all cores are compared together.")
    ),
    "compared-unlike-work": Wording(
        "info",
        N_("The baseline has {baseline:,.0f} runs per step and the candidate {candidate:,.0f}."),
        N_("If they did different amounts of work, go by the times per call."),
    ),
}
