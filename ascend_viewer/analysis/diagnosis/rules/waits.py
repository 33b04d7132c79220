"""Time in which ranks stand still together: in a stalled collective, or inside a fused kernel."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.communication import Job
from ascend_viewer.analysis.communication.details import details_of
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence, heaviest
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_SLOW_SHARE = 0.01
_SAME_SHARE = 0.99
_IN_KERNELS_SHARE = 0.02
_RETRANSMISSION_NS = 4 * 10**9
_ESTIMATE = N_("estimate")


def slow_collectives(job: Job, rank: int) -> Frame | None:
    """Returns the rank's slow rows of `Split.executions`, each with its exposed `lost_ns`.

    Returns None if together they cost too little to matter.
    """
    if not (executions := job.split(rank).executions):
        return None
    executions = executions.take(executions["is_slow"])
    spare_ns = executions["unexplained_ns"] + (
        executions["transfer_ns"] - executions["usual_ns"]
    ).clip(0)
    executions = executions.assign(
        lost_ns=np.minimum(spare_ns, executions["duration_ns"] - executions["usual_ns"])
    )
    total_ns = job.summaries[rank].times.total_ns or 0
    return executions if executions["lost_ns"].sum() > _SLOW_SHARE * total_ns else None


def slow_in_words(slow: Frame) -> Sequence[Sentence]:
    """Describes the worst of `slow_collectives`."""
    execution = slow.row(int(slow["lost_ns"].argmax()))
    what = N_("{name} takes {duration_ns}.")
    if execution["ranks"] > 1 and execution["shortest_ns"] > _SAME_SHARE * execution["duration_ns"]:
        what = N_("{name} is slow on every open rank: it takes {duration_ns}.")
    elif execution["ranks"] > 1:
        what = N_(
            "{name} is slow on every open rank: it takes {duration_ns}, and {shortest_ns} even on "
            "the last to arrive."
        )
    sentences = [
        Sentence(
            what,
            name=execution["name"],
            duration_ns=execution["duration_ns"],
            shortest_ns=execution["shortest_ns"],
        )
    ]
    if execution["moved_ns"] and execution["moved_ns"] <= execution["usual_ns"]:
        sentences.append(
            Sentence(N_("Its data moves in {time_ns}."), time_ns=execution["moved_ns"])
        )
    elif execution["like_ns"] < execution["shortest_ns"]:
        template = N_("Going by others of its group, it needs at most {time_ns}.")
        sentences.append(Sentence(template, time_ns=execution["like_ns"]))
    if not execution["is_whole"] and execution["group_size"]:
        open_ranks = plural(
            "Only {count:,} of the group's {size:,} ranks is open.",
            "Only {count:,} of the group's {size:,} ranks are open.",
        )
        sentences.append(
            Sentence(open_ranks, count=execution["ranks"], size=execution["group_size"])
        )
    return sentences


def _slow_collectives(case: Case) -> Problem | None:
    if (slow := slow_collectives(case.job, case.job_position)) is None:
        return None
    worst = int(slow["lost_ns"].argmax())
    execution, observed = slow.row(worst), [*slow_in_words(slow)]
    if (size := details_of(case.rank, slow["row"][[worst]]).row(0)["bytes"]) and size >= 10**5:
        observed.insert(1, Sentence(N_("It carries {size:,.1f} MB."), size=size / 1e6))
    if len(slow) > 1:
        template = plural(
            "{count:,} more collective is slow.", "{count:,} more collectives are slow."
        )
        observed.append(Sentence(template, count=len(slow) - 1))
    evidence = case.execution_evidence(slow, slow["lost_ns"], detail=slow["group"])
    return Problem(observed, _advice(case, execution), evidence)


def _advice(case: Case, execution: dict) -> Sentence:
    if (execution["moved_ns"] or 0) > _RETRANSMISSION_NS:
        return Sentence(
            N_(
                "A transfer of over 4 s points to RDMA retransmission. Check that HCCL_RDMA_TC and "
                "HCCL_RDMA_SL match the switches' priority settings."
            )
        )
    executions = case.job.executions_of(case.job_position)
    repeats = executions.take(
        executions["group"].isin(execution["group"] or "")
        & (executions["occasion"] == execution["occasion"])
    )
    if execution["is_first"] and len(repeats) > 1 and repeats["is_slow"].sum() == 1:
        return Sentence(
            N_(
                "It is the group's first collective, and it is quick in later steps. So this is "
                "warm-up, or ranks whose profilers started apart: leave the first step out."
            )
        )
    if execution["is_whole"]:
        return Sentence(
            N_(
                "No rank is late for it, so look at the collective itself: its tasks on the "
                "timeline, a host that launches them slowly, and the links."
            )
        )
    return Sentence(
        N_(
            "It probably waits for a rank that is not open. Open all ranks of the job: the one on "
            "which it is shortest came last. If it is slow on all, look at its tasks and links."
        )
    )


def _waits_in_kernels(case: Case) -> Problem | None:
    job = case.job
    waits = job.kernel_waits(case.job_position)
    waits = waits.take(known(waits["wait_ns"]) & (waits["wait_ns"] > 0))
    total_ns = int(waits["wait_ns"].sum())
    # Time spent waiting for the limiting ranks is claimed by the rules on those ranks.
    own_ns = job.waits_in_kernels_ns[job.is_limiting & known(job.waits_in_kernels_ns)]
    saving_ns = min(total_ns, own_ns.min(initial=total_ns))
    if case.share(saving_ns) <= _IN_KERNELS_SHARE:
        return None
    worst = waits.row(int(waits["wait_ns"].argmax()))
    observed = [
        Sentence(
            N_(
                "An estimated {time_ns} of computing is waiting for other ranks, mostly inside "
                "{type}. The worst execution takes {longest_ns} instead of {usual_ns}."
            ),
            time_ns=total_ns,
            type=heaviest(waits["kind"], waits["wait_ns"])[0],
            longest_ns=worst["duration_ns"],
            usual_ns=worst["duration_ns"] - worst["wait_ns"],
        )
    ]
    advice = N_(
        "Tuning this kernel cannot help. Open all ranks of the job: the Ranks page names the one "
        "that comes last, and whether it is idle or overloaded."
    )
    if worst["from_peers"]:
        advice = N_(
            "Tuning this kernel cannot help. No one open rank is late throughout: see who comes "
            "last each time under Late ranks on the Ranks page, and whether all ranks are open."
        )
    savings_ns = waits["wait_ns"] * (saving_ns / total_ns)
    evidence = case.execution_evidence(waits, savings_ns, remark=Text.repeat(_ESTIMATE, len(waits)))
    return Problem(observed, Sentence(advice), evidence)


RULES = (
    Rule(
        "C9",
        N_("Slow collective"),
        N_(
            "On every open rank, a collective takes 4 times as long as its transfers or its like "
            "suggest, and 1 ms more. Such collectives cost over 1% of the time."
        ),
        _slow_collectives,
    ),
    Rule(
        "C10",
        N_("Waiting inside kernels"),
        N_(
            "MoE dispatch and combine or MC2 kernels wait for other ranks for an estimated 2% of "
            "the time or more, besides what a late rank or stage explains."
        ),
        _waits_in_kernels,
    ),
)
