"""A pipeline stage, or single ranks, that hold the others up."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.communication import Job
from ascend_viewer.analysis.communication.details import listed_numbers
from ascend_viewer.analysis.communication.limits import Limit
from ascend_viewer.analysis.diagnosis.advice import communication as communication_advice
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Problem, Sentence, evidence_of
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.rules.extra_work import extra_work_in_words
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_NEEDS_RANKS = N_(
    "Needs two or more ranks that work together. Open the folder that holds them all."
)
_NEEDS_STAGES = N_(
    "Needs ranks of two or more pipeline stages. Open the folder that holds them all."
)
_SMALLEST_EVIDENCE = 0.01
_LONGEST_LIST = 40


def listed_ranks(limit: Limit, numbers: Sequence[int | None]) -> str:
    """Formats the numbers of the limiting ranks for a sentence, cut off if they are many."""
    ranks = listed_numbers(sorted(n for at in limit.ranks if (n := numbers[at]) is not None))
    return ranks if len(ranks) <= _LONGEST_LIST else ranks[:_LONGEST_LIST].rpartition(" ")[0] + " …"


def limit_in_words(job: Job, limit: Limit, numbers: Sequence[int | None]) -> list[Sentence]:
    """Says which ranks limit the job, and why. `numbers` are the ranks' numbers as shown."""
    ranks = listed_ranks(limit, numbers)
    worst, is_idle = numbers[limit.ranks[0]], limit.cause == "idle"
    if limit.stage is not None:
        who = plural(
            "Stage {stage} (rank {ranks}) limits the job: a typical other stage waits {waited_ns} "
            "longer.",
            "Stage {stage} (ranks {ranks}) limits the job: a typical other stage waits {waited_ns} "
            "longer.",
        )
        why = N_("It computes for {time_ns} longer than stage {peer}.")
        if is_idle:
            why = N_("It is not overloaded: it stands idle for {time_ns} longer than stage {peer}.")
        peer: int | None = int(job.layout.stages[limit.peer])
    else:
        who = plural(
            "The other ranks wait for rank {ranks}, typically {waited_ns} each.",
            "The other ranks wait for ranks {ranks}, typically {waited_ns} each.",
        )
        why = N_("Rank {rank} computes for {time_ns} longer than rank {peer}.")
        if is_idle:
            why = N_(
                "Rank {rank} is not overloaded: it stands idle for {time_ns} longer than rank "
                "{peer}."
            )
        peer = numbers[limit.peer]
    fields = {"stage": limit.stage, "ranks": ranks, "waited_ns": limit.waited_ns}
    sentences = [
        Sentence(who, count=len(limit.ranks), **fields),
        Sentence(why, rank=worst, peer=peer, time_ns=max(limit.idle_ns, limit.computing_ns)),
    ]
    in_kernels_ns = job.waits_in_kernels_ns.clip(0)
    if 2 * (in_kernels_ns[limit.peer] - in_kernels_ns[limit.ranks].min()) > limit.waited_ns:
        waits = job.kernel_waits(limit.peer)
        template = N_("They wait inside kernels such as {type}, which count as computing.")
        sentences.append(Sentence(template, type=waits["kind"][int(waits["wait_ns"].argmax())]))
    return sentences


def _late_rank(case: Case) -> Problem | None:
    job = case.whole_job()
    if not job.has_peers:
        raise MissingData(_NEEDS_RANKS)
    if (limit := next((one for one in job.limits if one.stage is None), None)) is None:
        return None
    numbers = case.scope.profile.rank_numbers
    late = numbers[limit.ranks[0]]
    if limit.cause == "idle":
        return _problem(case, limit, communication_advice.for_starved_device(case.rank, late))
    return _problem(
        case,
        limit,
        communication_advice.for_overloaded_device(case.rank, late, numbers[limit.peer]),
    )


def _unequal_stages(case: Case) -> Problem | None:
    job = case.whole_job()
    if not job.layout.has_stages and job.layout.sizes.get("pp", 1) > 1:
        raise MissingData(_NEEDS_STAGES)
    if not job.has_peers and "pp" not in job.layout.sizes:
        raise MissingData(_NEEDS_STAGES)
    for limit in job.limits:
        if limit.stage is not None:
            advice = communication_advice.for_unequal_stages(case.rank, limit.stage)
            if limit.cause == "idle":
                late = case.scope.profile.rank_numbers[limit.ranks[0]]
                advice = communication_advice.for_starved_device(case.rank, late)
            return _problem(case, limit, advice)
    return None


def _problem(case: Case, limit: Limit, advice: Sentence) -> Problem:
    observed = limit_in_words(case.job, limit, case.scope.profile.rank_numbers)
    if limit.cause == "computing":
        observed += extra_work_in_words(case.scope, case.job, limit)
    return Problem(observed, advice, _evidence(case, limit))


def _evidence(case: Case, limit: Limit) -> Frame:
    """Returns the collectives that these ranks delayed, sharing the saving in proportion."""
    late = case.job.late(case.job_position)
    collectives, ranks = late.collectives, case.scope.profile.ranks
    delay_ns = (
        collectives["delay_ns"] * np.isin(collectives["origin"], limit.ranks)
        if collectives
        else np.zeros(0)
    )
    if not delay_ns.any():
        spans = Frame(start_ns=np.array([UNKNOWN]), duration_ns=np.array([limit.waited_ns]))
        return evidence_of(
            spans, np.array([limit.saving_ns]), Text.of([ranks[limit.ranks[0]].label])
        )
    own = late.arrivals.take(late.arrivals["rank"] == case.job_position)
    places = find(own["collective"], np.arange(len(collectives)))
    if delay_ns[places >= 0].any():  # this rank's own, since the timeline can show them
        delay_ns = delay_ns * (places >= 0)
    chosen = np.flatnonzero(delay_ns > _SMALLEST_EVIDENCE * delay_ns.max())
    found, places = collectives.take(chosen), places[chosen]
    own = Frame({name: take_or_unknown(own[name], places) for name in own})
    shares_ns = np.rint(limit.saving_ns * (np.cumsum(delay_ns[chosen]) / delay_ns[chosen].sum()))
    return evidence_of(
        own.assign(duration_ns=np.where(places < 0, found["longest_ns"], own["duration_ns"])),
        np.diff(shares_ns, prepend=0),
        own["name"].fill(found["name"]),
        operator=np.where(known(own["row"]), own["row"], -1),
        detail=Text.coded(found["origin"], [rank.label for rank in ranks]),
    )


RULES = (
    Rule(
        "C4",
        N_("One rank is late"),
        N_(
            "A rank computes or stands idle for longer than those of its stage, and they wait that "
            "much longer: by over 5% of the time, or by over 1% if they wait twice as long as it "
            "or it computes 5% longer."
        ),
        _late_rank,
        needs=(),
    ),
    Rule(
        "C8",
        N_("Unequal pipeline stages"),
        N_(
            "A stage computes or stands idle for longer than a typical other stage, which waits "
            "that much longer: by over 5% of the time, or by over 1% if that stage waits twice as "
            "long or this one computes 5% longer."
        ),
        _unequal_stages,
        needs=(),
    ),
)
