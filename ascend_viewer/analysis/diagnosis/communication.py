"""Communication that nothing hides, and transfers too small to fill a link."""

import re

import numpy as np

from ascend_viewer.analysis.communication.transfers import (
    TRANSPORTS,
    exposed_transit_ns,
    traffic_by_collective,
)
from ascend_viewer.analysis.diagnosis.case import Case, without_overlaps
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Problem, Sentence, heaviest
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_
from ascend_viewer.model.schema import POINT_TO_POINT

NEEDS_TRANSFERS = N_(
    "Needs the size and transit time of transfers. Capture at level 1 or above (msprof --hccl=on), "
    "and open the folder with its communication files, database or raw data."
)

_EXPOSED_SHARE = 0.10
_SMALL_SHARE = 0.20
_SMALL_BYTES = {"sdma": 16e6, "rdma": 1e6}
_TYPICAL_GBPS = {"sdma": 18.0, "rdma": 12.5}
_BUBBLE_ADVICE = N_(
    "Sends and receives wait for another pipeline stage. Rebalance the stages or use more "
    "micro-batches."
)
_WAITING_ADVICE = N_(
    "Most of this time is spent waiting for other ranks. Find the late rank on the Ranks page, "
    "and even out the work."
)
_OVERLAP_ADVICE = N_(
    "Overlap communication with computing: start collectives earlier on a stream of their own, or "
    "send less data in larger messages."
)


def exposed_collectives_ns(case: Case) -> np.ndarray:
    """The time of each collective with no kernel beside it, every moment once."""
    spans = without_overlaps(case.collectives["start_ns"], case.collectives["end_ns"])
    return case.overlap.not_overlapped.covered_ns(*spans)


def _exposed_communication(case: Case) -> Problem | None:
    exposed_ns = exposed_collectives_ns(case)
    if case.share(exposed_ns.sum()) <= _EXPOSED_SHARE:
        return None
    rows, roles = case.collectives["row"], case.rank.facts.group_roles or {}
    groups = case.operators["group"][rows].compact()
    groups = groups.map(lambda key: f"{key} ({roles[key]})" if key in roles else key)
    kinds = case.types_of(rows).map(lambda kind: kind.removeprefix("hcom_").strip("_"))
    kind, kind_ns = heaviest(kinds, exposed_ns)
    observed = [
        Sentence(
            N_("Exposed communication takes {time_ns}, of which {type} accounts for {type_ns}."),
            time_ns=exposed_ns.sum(),
            type=kind,
            type_ns=kind_ns,
        )
    ]
    if len(groups.labels) > 1:
        group, group_ns = heaviest(groups, exposed_ns)
        template = N_("Communication group {group} accounts for {time_ns}.")
        observed.append(Sentence(template, group=group, time_ns=group_ns))
    advice = _OVERLAP_ADVICE
    if (transit_ns := exposed_transit_ns(case.scope, case.overlap)) is not None:
        wait_ns = case.overlap.not_overlapped.total_ns - transit_ns
        template = N_(
            "Of the exposed time, {transit_ns} is data transfer and {wait_ns} is waiting."
        )
        observed.append(Sentence(template, wait_ns=wait_ns, transit_ns=transit_ns))
        advice = _WAITING_ADVICE if wait_ns > transit_ns else advice
    if re.search(POINT_TO_POINT, kind or ""):
        advice = _BUBBLE_ADVICE
    evidence = case.run_evidence(case.collectives, exposed_ns, detail=groups)
    return Problem(observed, Sentence(advice), evidence.take(exposed_ns > 0))


def _small_packets(case: Case) -> Problem | None:
    if not case.collectives:
        return None
    traffic = traffic_by_collective(case.scope, case.operators["name"][case.collectives["row"]])
    moves = (traffic["sdma_bytes"] > 0) | (traffic["rdma_bytes"] > 0)
    if not moves.any():
        raise MissingData(NEEDS_TRANSFERS)
    lost_ns = np.fmax(*(_lost_ns(traffic, transport) for transport in TRANSPORTS))
    is_small = ~np.isnan(lost_ns)
    share = is_small.sum() / moves.sum()
    if share <= _SMALL_SHARE:
        return None
    small = case.collectives.take(is_small)
    saving_ns = np.minimum(lost_ns, exposed_collectives_ns(case))[is_small]
    evidence = case.run_evidence(small, saving_ns, detail=case.operators["group"][small["row"]])
    observed = N_("{share:.0%} of the collectives move under 16 MB by SDMA or 1 MB by RDMA.")
    advice = N_("Send more data at a time: use larger buckets or batches, or accumulate gradients.")
    return Problem([Sentence(observed, share=share)], Sentence(advice), evidence)


def _lost_ns(traffic: Frame, transport: str) -> np.ndarray:
    """What a small transfer takes beyond its bytes at the large ones' speed; otherwise NaN."""
    size, transit_ns = traffic[f"{transport}_bytes"], traffic[f"{transport}_ns"]
    is_large = (size >= _SMALL_BYTES[transport]) & (transit_ns > 0)
    gbps = _TYPICAL_GBPS[transport]
    if is_large.any():
        gbps = size[is_large].sum() / transit_ns[is_large].sum()
    is_small = (size > 0) & (size < _SMALL_BYTES[transport])
    return np.where(is_small, np.maximum(transit_ns - size / gbps, 0), np.nan)


RULES = (
    Rule(
        "C1",
        N_("Exposed communication"),
        N_("Communication that no computing overlaps takes over 10% of the time."),
        _exposed_communication,
    ),
    Rule(
        "C2",
        N_("Small packets"),
        N_("Over 20% of the collectives move under 16 MB by SDMA or 1 MB by RDMA."),
        _small_packets,
    ),
)
