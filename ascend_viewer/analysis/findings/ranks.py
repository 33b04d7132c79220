"""One rank, or one link, that holds the others up."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.findings.case import Case
from ascend_viewer.analysis.findings.communication import NEEDS_TRANSFERS, exposed_collectives_ns
from ascend_viewer.analysis.findings.rule import (
    Lacking,
    Problem,
    Rule,
    Sentence,
    evidence_of,
    heaviest,
)
from ascend_viewer.analysis.ranks import late_ranks, link_totals
from ascend_viewer.i18n import N_
from ascend_viewer.model.frame import UNKNOWN, Frame
from ascend_viewer.model.notices import plural
from ascend_viewer.model.sorting import find
from ascend_viewer.model.text import Text

_DELAY_SHARE = 0.01
_STANDS_OUT = 2
_SLOW_LINK = 0.8
_NEEDS_RANKS = N_(
    "Needs the collectives of two or more ranks of one group. Open the folder that holds them all."
)
_BUSY_INSTEAD = {
    "computing": N_("It computes for longer than its peers before them."),
    "communicating": N_("It is still in other communication by then."),
    "idle": N_("Its device stands idle for longer than its peers' before them."),
    "started later": N_("It started later than its peers."),
}


def _slow_rank(case: Case) -> Problem | None:
    ranks = case.scope.profile.ranks
    if len(ranks) < 2:
        raise Lacking(_NEEDS_RANKS)
    collectives, peer_count = _own_collectives(case, ranks.index(case.rank))
    lost_ns = np.bincount(collectives["rank"], collectives["lost_ns"])
    culprit = int(lost_ns.argmax())
    others_ns = (lost_ns.sum() - lost_ns[culprit]) / peer_count
    if case.share(lost_ns[culprit]) <= _DELAY_SHARE or lost_ns[culprit] < _STANDS_OUT * others_ns:
        return None
    delayed = collectives.take((collectives["rank"] == culprit) & (collectives["lost_ns"] > 0))
    label = ranks[culprit].label
    template = plural(
        "The others wait for {rank} at {count:,} collective.",
        "The others wait for {rank} at {count:,} collectives.",
    )
    observed = [Sentence(template, rank=label, count=len(delayed))]
    if cause := heaviest(delayed["cause"], delayed["lost_ns"])[0]:
        observed.append(Sentence(_BUSY_INSTEAD[cause]))
    runs = case.collectives.take(delayed["position"])
    advice = N_("Compare the kernels, idle time and clock of {rank} with those of a peer.")
    evidence = case.run_evidence(runs, delayed["lost_ns"], detail=Text.repeat(label, len(runs)))
    return Problem(observed, Sentence(advice, rank=label), evidence)


def _own_collectives(case: Case, own_rank: int) -> tuple[Frame, int]:
    """The matched collectives of this rank, and how many other ranks take part in them.

    Each has its `position` in `case.collectives`, and the `lost_ns` of the late rank's delay.
    """
    late = late_ranks(case.summaries(), own_rank)
    own = late.arrivals and late.arrivals.take(late.arrivals["rank"] == own_rank)
    position = find(case.collectives["row"], own["row"]) if own else np.zeros(0, np.int64)
    if not (position >= 0).any():
        raise Lacking(_NEEDS_RANKS)
    own, position = own.take(position >= 0), position[position >= 0]
    collectives = late.collectives.take(own["collective"])
    # A rank that waits loses what it cannot hide. The late one loses its delay, but when several
    # collectives queue behind one delay, only the time that it gained on the previous one counts.
    waited_ns = np.minimum(own["wait_ns"], exposed_collectives_ns(case)[position])
    excess_ns = np.clip(collectives["cause_ns"], 0, collectives["delay_ns"])
    late_ns = np.where(collectives["cause_ns"] == UNKNOWN, collectives["delay_ns"], excess_ns)
    lost_ns = np.where(collectives["rank"] == own_rank, late_ns, waited_ns)
    peers = late.arrivals["rank"][np.isin(late.arrivals["collective"], own["collective"])]
    return collectives.assign(position=position, lost_ns=lost_ns), len(np.unique(peers)) - 1


def _slow_link(case: Case) -> Problem | None:
    if not case.collectives:
        return None
    links = link_totals(case.summaries())
    if not links:
        raise Lacking(NEEDS_TRANSFERS)
    links = links.take(links["large_gb_per_s"] < _SLOW_LINK * links["typical_gb_per_s"])
    if not links:
        return None
    lost_ns = links["large_ns"] - links["large_bytes"] / links["typical_gb_per_s"]
    exposed_ns = case.overlap.not_overlapped.total_ns
    lost_ns *= exposed_ns / max(case.overlap.communication.total_ns, 1)
    lost_ns *= min(1, exposed_ns / max(lost_ns.sum(), 1))
    rows = [links.row(index) for index in range(len(links))]
    evidence = evidence_of(
        Frame(start_ns=np.full(len(links), UNKNOWN), duration_ns=links["large_ns"]),
        lost_ns,
        _texts("{source_rank} → {target_rank}", rows),
        detail=_texts("{link} {large_gb_per_s:.1f} GB/s", rows),
    )
    observed = N_(
        "The {link} link from rank {source_rank} to rank {target_rank} carries large packets at "
        "{large_gb_per_s:.1f} GB/s, where its like reach {typical_gb_per_s:.1f} GB/s."
    )
    advice = N_("Check the port, the cable and the switch of this link.")
    return Problem([Sentence(observed, **rows[lost_ns.argmax()])], Sentence(advice), evidence)


def _texts(template: str, rows: Sequence[dict]) -> Text:
    return Text.of(template.format(**row) for row in rows)


RULES = (
    Rule(
        "C4",
        N_("One rank is late"),
        N_("One rank delays collectives by over 1% of the time, and twice as much as its peers."),
        _slow_rank,
    ),
    Rule(
        "C5",
        N_("One link is slow"),
        N_("Large packets move at under 80% of the median for that kind of link."),
        _slow_link,
    ),
)
