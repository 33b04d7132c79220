"""One rank that holds the others up."""

import numpy as np

from ascend_viewer.analysis.communication import LateRanks, late_ranks
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.communication import exposed_collectives_ns
from ascend_viewer.analysis.diagnosis.evidence import (
    MissingData,
    Problem,
    Sentence,
    evidence_of,
    heaviest,
    weights_of,
)
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.columns.frame import UNKNOWN, Frame, take_or_unknown
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_DELAY_SHARE = 0.01
_STANDS_OUT = 2
_UNEVEN_SHARE = 0.05
_NEEDS_RANKS = N_(
    "Needs the collectives of two or more ranks of one group. Open the folder that holds them all."
)
_BUSY_INSTEAD = {
    "computing": N_("It arrives late because it computes for longer than the other ranks."),
    "communicating": N_("It arrives late because it is still communicating in another group."),
    "idle": N_(
        "It arrives late because its device is idle for longer than those of the other ranks."
    ),
    "started later": N_("It arrives late because it started later than the other ranks."),
}


def _slow_rank(case: Case) -> Problem | None:
    ranks = case.scope.profile.ranks
    if len(ranks) < 2:
        raise MissingData(_NEEDS_RANKS)
    own_rank = ranks.index(case.rank)
    late = late_ranks(case.summaries(), own_rank)
    if not late.collectives:
        raise MissingData(_NEEDS_RANKS)
    delays = _delays(case, late, own_rank)
    # This rank's own collectives first, since the timeline can show them.
    for chosen in (delays["operator"] >= 0, delays["operator"] < 0):
        delayed = _of_the_culprit(case, late, delays.take(chosen & (delays["delay_ns"] > 0)))
        if delayed:
            return _problem(delayed, ranks[delayed["rank"][0]].label)
    return None


def _delays(case: Case, late: LateRanks, own_rank: int) -> Frame:
    """The matched collectives, each with the `saving_ns` of its late rank's delay.

    Where this rank takes part, `operator`, `name`, `start_ns` and `duration_ns` are its own.
    """
    collectives, count = late.collectives, len(late.collectives)
    own = late.arrivals.take(late.arrivals["rank"] == own_rank)
    position, waited_ns = np.full(count, -1), np.zeros(count, np.int64)
    position[own["collective"]] = find(case.collectives["row"], own["row"])
    waited_ns[own["collective"]] = own["wait_ns"]
    # A rank that waits loses what it cannot hide. The late one loses its delay, but when several
    # collectives queue behind one delay, only the time that it gained on the previous one counts.
    waited_ns = np.minimum(waited_ns, take_or_unknown(exposed_collectives_ns(case), position))
    excess_ns = np.clip(collectives["cause_ns"], 0, collectives["delay_ns"])
    late_ns = np.where(collectives["cause_ns"] == UNKNOWN, collectives["delay_ns"], excess_ns)
    rows = np.append(case.collectives["row"], -1)[position]
    own_durations_ns = take_or_unknown(case.operators["duration_ns"], rows)
    return collectives.select("rank", "delay_ns", "cause").assign(
        collective=np.arange(count),
        saving_ns=np.where((rows < 0) | (collectives["rank"] == own_rank), late_ns, waited_ns),
        operator=rows,
        name=take_or_unknown(case.operators["name"], rows).fill(collectives["name"]),
        start_ns=take_or_unknown(case.operators["start_ns"], rows),
        duration_ns=np.where(rows < 0, collectives["duration_ns"], own_durations_ns),
    )


def _of_the_culprit(case: Case, late: LateRanks, delays: Frame) -> Frame | None:
    """The delays of the rank that costs most, if it stands out or its peers' times are uneven."""
    if not delays:
        return None
    ranks = Groups.numbered(delays["rank"], len(case.summaries()))
    lost_ns = ranks.sum(delays["saving_ns"])
    culprit = stable_order(lost_ns, ranks.sum(delays["delay_ns"]))[-1]
    delayed = delays.take(delays["rank"] == culprit)
    takes_part = np.isin(late.arrivals["collective"], delayed["collective"])
    members = np.unique(late.arrivals["rank"][takes_part])
    others_ns = lost_ns[members[members != culprit]].mean()
    stands_out = lost_ns[culprit] > max(_DELAY_SHARE * case.total_ns, _STANDS_OUT * others_ns)
    return delayed if stands_out or _are_uneven(case, members) else None


def _are_uneven(case: Case, ranks: np.ndarray) -> bool:
    breakdowns = [case.summaries()[rank].times for rank in ranks]
    timed = [times for times in breakdowns if times.total_ns and times.communication_ns is not None]
    if len(timed) < 2:
        return False
    parts_ns = np.array([(one.computing_ns, one.communication_ns, one.free_ns) for one in timed])
    mean_total_ns = np.array([one.total_ns for one in timed]).mean()
    return bool(np.ptp(parts_ns, axis=0).max() > _UNEVEN_SHARE * mean_total_ns)


def _problem(delayed: Frame, label: str) -> Problem:
    template = plural(
        "The other ranks wait for {rank} in {count:,} collective.",
        "The other ranks wait for {rank} in {count:,} collectives.",
    )
    observed = [Sentence(template, rank=label, count=len(delayed))]
    if cause := heaviest(delayed["cause"], weights_of(delayed))[0]:
        observed.append(Sentence(_BUSY_INSTEAD[cause]))
    advice = N_(
        "Compare the kernels, idle time and clock frequency of {rank} with those of another rank."
    )
    evidence = evidence_of(
        delayed,
        delayed["saving_ns"],
        delayed["name"],
        operator=delayed["operator"],
        detail=Text.repeat(label, len(delayed)),
    )
    return Problem(observed, Sentence(advice, rank=label), evidence)


RULES = (
    Rule(
        "C4",
        N_("One rank is late"),
        N_(
            "The ranks' computing, communication or idle times differ by over 5% of the total "
            "time, or one rank delays collectives by over 1% of it and by over twice as much as "
            "the other ranks."
        ),
        _slow_rank,
    ),
)
