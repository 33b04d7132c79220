"""Communication that nothing hides, and transfers too small to fill a link."""

import numpy as np

from ascend_viewer.analysis.communication.limits import Limit
from ascend_viewer.analysis.communication.split import PARTS, Split
from ascend_viewer.analysis.communication.transfers import (
    TRANSPORTS,
    traffic_by_collective,
)
from ascend_viewer.analysis.diagnosis.advice import communication as communication_advice
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Problem, Sentence, heaviest
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.rules.totals import reported_evidence, reported_ns
from ascend_viewer.analysis.diagnosis.rules.waits import slow_collectives
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.intervals import without_overlaps
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_

NEEDS_TRANSFERS = N_(
    "Needs the size and transit time of transfers. Capture at level 1 or above (msprof --hccl=on), "
    "and open the folder with its communication files, database or raw data."
)

_EXPOSED_SHARE = 0.10
_SMALL_SHARE = 0.20
_SMALL_BYTES = {"sdma": 16e6, "rdma": 1e6}
_TYPICAL_GBPS = {"sdma": 18.0, "rdma": 12.5}
_SHORT_NS = 200_000
_SMALL_LOSS_SHARE = 0.005
_WORTH_SAYING = 0.05
_SEVERAL = 4
_WORTH_ADVICE = 0.25
_PART_WORDS = {
    "transfer_ns": N_("Data moves for {time_ns}."),
    "late_ns": N_("Waiting for late ranks takes {time_ns}."),
    "pipeline_ns": N_("Sends and receives wait {time_ns} for another pipeline stage."),
    "unexplained_ns": N_("For {time_ns}, the capture shows neither a transfer nor a late rank."),
}
_LATE_IN_TURN = N_(
    "The ranks come late in turn. See who and why under Late ranks on the Ranks page, and even out "
    "the work of each step."
)
_OPEN_ALL = N_(
    "To see whether it waits for a late rank, open all ranks, captured at level 1 or above."
)
_UNEQUAL = N_("Much of the waiting is for stage {stage}, so rebalance the pipeline's stages first.")
_LATE = N_("Much of the waiting is for a late rank, so deal with that first.")
_OTHER_STAGES = N_(
    "A slower pipeline stage has the same effect. Open all ranks to see whether to rebalance them."
)
_SLOW = N_("Most of this time lies in slow collectives, so deal with those first.")


def exposed_collectives_ns(case: Case) -> np.ndarray:
    """Returns each collective's time with no kernel beside it, counting no moment twice."""
    spans = without_overlaps(case.collectives["start_ns"], case.collectives["end_ns"])
    return case.overlap.not_overlapped.covered_ns(*spans)


def _exposed_in_totals(case: Case) -> Problem | None:
    """Checks rule C1 on a rank that has only the export's totals."""
    if case.share(time_ns := reported_ns(case, "not_overlapped_ns")) <= _EXPOSED_SHARE:
        return None
    observed = [
        Sentence(N_("Exposed communication takes {time_ns}."), time_ns=time_ns),
        Sentence(N_("This rank has only totals, which do not tell a transfer from a wait.")),
    ]
    job, overlap = (
        case.job,
        communication_advice.for_transfers(case.rank, None, None, are_short=False),
    )
    # Only the least exposed time of any rank can be saved, since the rest is waiting. In a
    # pipeline only half of that counts, as in `_savings_ns`.
    least_ns = min(one.times.not_overlapped_ns or time_ns for one in job.summaries)
    evidence = reported_evidence(case, "not_overlapped_ns")
    savings_ns = evidence["saving_ns"] * min(1, least_ns / time_ns) / (1 + job.layout.has_stages)
    waits = (
        _pointer_to(limit)
        for limit in job.limits[:1]
        if case.job_position not in limit.ranks and 3 * limit.waited_ns > time_ns
    )
    first, *others = [*waits, overlap]
    evidence = evidence.assign(saving_ns=savings_ns.astype(np.int64))
    return Problem(observed, first.then(*others), evidence)


def _pointer_to(limit: Limit) -> Sentence:
    """Advises dealing with the late rank or stage first."""
    return Sentence(_LATE) if limit.stage is None else Sentence(_UNEQUAL, stage=limit.stage)


def _exposed_communication(case: Case) -> Problem | None:
    if not case.has("operators"):
        return _exposed_in_totals(case)
    if case.share(case.overlap.not_overlapped.total_ns) <= _EXPOSED_SHARE:
        return None
    split = case.job.split(case.job_position)
    if not (executions := split.executions):
        return None
    exposed_ns = np.sum([executions[part] for part in PARTS], axis=0)
    kinds = case.types_of(executions["row"]).map(lambda kind: kind.removeprefix("hcom_").strip("_"))
    kind, kind_ns = heaviest(kinds, exposed_ns)
    template = N_("Exposed communication takes {time_ns}, of which {type} accounts for {type_ns}.")
    observed = [Sentence(template, time_ns=split.total_ns, type=kind, type_ns=kind_ns)]
    if _has_one_long_wait(split):
        longest = executions.row(int(executions["unexplained_ns"].argmax()))
        template = N_("{name} alone takes {time_ns}, which suggests a wait for another rank.")
        observed.append(Sentence(template, name=longest["name"], time_ns=longest["duration_ns"]))
    observed += _parts_in_words(split)
    savings_ns = _savings_ns(case, split)
    roles = case.rank.facts.group_roles or {}
    groups = (
        executions["group"]
        .compact()
        .map(lambda key: f"{key} ({roles[key]})" if key in roles else key)
    )
    evidence = case.execution_evidence(
        executions, np.sum([*savings_ns.values()], axis=0), detail=groups
    )
    return Problem(observed, _advice(case, split, kinds, savings_ns), evidence)


def _has_one_long_wait(split: Split) -> bool:
    """Whether one of several collectives has most of the time, and not all its ranks are open."""
    unexplained_ns = split.executions["unexplained_ns"]
    is_most = 2 * unexplained_ns.max() > split.total_ns and len(unexplained_ns) >= _SEVERAL
    return bool(is_most and not split.executions["is_whole"][unexplained_ns.argmax()])


def _parts_in_words(split: Split) -> list[Sentence]:
    times_ns = {part: getattr(split, part) for part in PARTS}
    times_ns["late_ns"] -= split.between_stages_ns
    parts = [(template, times_ns[part]) for part, template in _PART_WORDS.items()]
    if split.is_estimated:
        parts[0] = N_("Data moves for an estimated {time_ns}."), split.transfer_ns
    parts.insert(3, (N_("Collectives wait {time_ns} for another stage."), split.between_stages_ns))
    return [
        Sentence(template, time_ns=time_ns)
        for template, time_ns in parts
        if time_ns > _WORTH_SAYING * split.total_ns
    ]


def _savings_ns(case: Case, split: Split) -> dict[str, np.ndarray]:
    """Returns what each execution can save, by the part of its time.

    What the rules on late ranks, stages and slow collectives claim is left out, so waits count only
    as far as the limiting ranks have them too. Only half of the pipeline's waits count.
    """
    executions, job = split.executions, case.job
    limiting = [job.split(int(limit.ranks[0])) for limit in job.limits]
    late_ns = executions["late_ns"] * ~executions["crosses_stages"]
    bubble_ns = executions["pipeline_ns"] + executions["late_ns"] - late_ns
    is_claimed = executions["is_slow"] & (slow_collectives(job, case.job_position) is not None)
    return {
        "transfer": np.where(
            is_claimed,
            np.minimum(executions["transfer_ns"], executions["usual_ns"]),
            executions["transfer_ns"],
        ),
        "unexplained": executions["unexplained_ns"] * ~is_claimed,
        "late": _at_most(late_ns, [one.late_ns - one.between_stages_ns for one in limiting]),
        "bubble": _at_most(bubble_ns, [one.pipeline_ns + one.between_stages_ns for one in limiting])
        / 2,
    }


def _at_most(times_ns: np.ndarray, totals_ns: list[int]) -> np.ndarray:
    """Scaled down until their sum exceeds none of the totals."""
    return times_ns * min([1, *(total_ns / max(times_ns.sum(), 1) for total_ns in totals_ns)])


def _advice(case: Case, split: Split, kinds: Text, savings_ns: dict[str, np.ndarray]) -> Sentence:
    executions = split.executions
    are_short = bool(np.median(executions["shortest_ns"]) < _SHORT_NS)
    weights = savings_ns["transfer"] if split.transfer_ns else savings_ns["unexplained"]
    role, kind = (heaviest(labels, weights)[0] for labels in (executions["role"], kinds))
    overlap = communication_advice.for_transfers(case.rank, role, kind, are_short)
    remedies = {
        "transfer": overlap,
        "unexplained": overlap if executions["is_whole"].all() else Sentence(_OPEN_ALL),
        "late": Sentence(_LATE_IN_TURN),
        "bubble": communication_advice.for_bubble(case.rank),
    }
    if not case.job.layout.has_stages:
        remedies["bubble"] = remedies["bubble"].then(Sentence(_OTHER_STAGES))
    totals_ns = {part: saving_ns.sum() for part, saving_ns in savings_ns.items()}
    parts = sorted(totals_ns, key=lambda part: -totals_ns[part])
    least_ns = _WORTH_ADVICE * sum(totals_ns.values())
    if not split.transfer_ns:  # nothing is known, and overlap helps whatever it is
        leads = parts[0] == "unexplained" and not _has_one_long_wait(split)
        parts.remove("transfer")
        parts.insert(0 if leads else len(parts), "transfer")
        totals_ns["transfer"] = totals_ns["unexplained"]
    advice = dict.fromkeys(remedies[part] for part in parts if totals_ns[part] >= least_ns)
    first, *others = [*_deal_with_first(case, split), *advice][:2]
    return first.then(*others)


def _deal_with_first(case: Case, split: Split) -> list[Sentence]:
    """Points to the finding that explains most of the exposed time, if there is one."""
    slow = slow_collectives(case.job, case.job_position)
    if slow is not None and 2 * slow["lost_ns"].sum() > split.total_ns:
        return [Sentence(_SLOW)]
    waits_ns = split.late_ns + split.pipeline_ns
    return [
        _pointer_to(limit)
        for limit in case.job.limits[:1]
        if case.job_position not in limit.ranks
        and 3 * limit.waited_ns > waits_ns > split.total_ns / 2
    ]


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
    if share <= _SMALL_SHARE or case.share(np.nansum(lost_ns)) <= _SMALL_LOSS_SHARE:
        return None
    small = case.collectives.take(is_small)
    saving_ns = np.minimum(lost_ns, exposed_collectives_ns(case))[is_small]
    evidence = case.execution_evidence(
        small, saving_ns, detail=case.operators["group"][small["row"]]
    )
    observed = N_("{share:.0%} of the collectives move under 16 MB by SDMA or 1 MB by RDMA.")
    return Problem(
        [Sentence(observed, share=share)],
        communication_advice.for_small_packets(case.rank),
        evidence,
    )


def _lost_ns(traffic: Frame, transport: str) -> np.ndarray:
    """Returns how much longer each small transfer takes than at the large ones' speed.

    It is NaN for transfers that are not small.
    """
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
        (),
    ),
    Rule(
        "C2",
        N_("Small packets"),
        N_(
            "Over 20% of the collectives move under 16 MB by SDMA or 1 MB by RDMA, and lose over "
            "0.5% of the time by that."
        ),
        _small_packets,
    ),
)
