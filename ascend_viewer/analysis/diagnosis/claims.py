"""Which finding gets which time, so that none is claimed twice.

The finding with the most specific cause claims first. H1 and C1 stand for all idle time and all
exposed communication: they get what is left, and count what their children explain as theirs too.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.critical.what_if import Basis, saving_if_faster
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Sentence
from ascend_viewer.analysis.diagnosis.ledger import (
    COMMUNICATION,
    COMPUTING,
    Claim,
    Ledger,
    Use,
    scaled_to,
)
from ascend_viewer.analysis.diagnosis.rule import Finding, State
from ascend_viewer.analysis.diagnosis.rules.outliers import WARM_UP_REMARKS
from ascend_viewer.analysis.diagnosis.workload import is_benchmark
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.i18n import N_

IDLE, EXPOSED, OUTLIERS = "H1", "C1", "V1"
LIMITS = ("C4", "C8")
"""The rules on the ranks that others wait for."""

_IN_TURN = ("H8", "H7", "H6", "H4", "C9", "C10", "C5", "C2")
DESCRIBE_IDLE = ("H2", "H3", "H11")
"""They sort the idle time that H1 has, and claim none."""
_UNDER_EXPOSED = ("C2", "C5")
_WAITS = (Use.LATE_RANK, Use.PIPELINE, Use.WAIT_IN_KERNELS)
_USES_OF_PARTS = {"computing": COMPUTING, "communication": COMMUNICATION, "idle": (Use.IDLE,)}
_KEPT_SHARE = 0.1
"""A finding with less of its saving left only explains the one that took the rest."""
_WORTH_REPLAYING = 0.005
_MUCH_LESS = 0.7


def settle(
    case: Case, ledger: Ledger, findings: Sequence[Finding]
) -> tuple[list[Finding], dict[str, list[Claim]]]:
    """The findings with their final savings and parents, and the claims of each rule."""
    settled = {finding.rule.id: finding for finding in findings}
    found = {key: one for key, one in settled.items() if one.state is State.FOUND}
    claims: dict[str, list[Claim]] = {}
    for key in sorted(found, key=lambda key: _turn(found[key])):
        finding = _on_the_critical_path(case, found[key])
        parent = _given_parent(case, key)
        parent = parent if parent in found else None
        if key in DESCRIBE_IDLE and parent:
            settled[key] = replace(finding, parent=parent)
            continue
        children_ns = sum(_saved_ns(claims[k]) for k in claims if settled[k].parent == key)
        wanted_ns = finding.saving_ns or 0
        own = _claim(case, ledger, _with_saving(case, finding, max(wanted_ns - children_ns, 0)))
        saving_ns = _saved_ns(own) + children_ns
        has_lost = parent is None and saving_ns < _KEPT_SHARE * wanted_ns
        if has_lost and (parent := _main_rival(case, ledger, finding, claims)):
            ledger.give_back(own)
            own, saving_ns = [], wanted_ns
        claims[key] = own
        settled[key] = replace(_with_saving(case, finding, saving_ns), parent=parent)
    for key, finding in settled.items():
        if finding.parent:
            most_ns = settled[finding.parent].saving_ns or 0
            settled[key] = _with_saving(case, finding, min(finding.saving_ns or 0, most_ns))
    return list(settled.values()), claims


def cause_of_limit(case: Case, findings: Sequence[Finding]) -> Finding | None:
    """On a rank that the others wait for: the finding that explains half of what that costs."""
    limit = next((one for one in case.job.limits if case.place in one.ranks), None)
    if limit is None:
        return None
    letters = "H" if limit.cause == "idle" else "KF"
    causes = (
        finding
        for finding in findings
        if finding.rule.id[0] in letters
        and finding.rule.id not in (IDLE, *DESCRIBE_IDLE)
        and 2 * (finding.saving_ns or 0) >= max(limit.saving_ns, 1)
    )
    return max(causes, key=lambda finding: finding.saving_ns or 0, default=None)


def _turn(finding: Finding) -> tuple[int, int]:
    key, evidence = finding.rule.id, finding.evidence
    if key == OUTLIERS:
        warm_up_ns = evidence["saving_ns"][evidence["remark"].isin(*WARM_UP_REMARKS)].sum()
        return (0 if 2 * warm_up_ns > evidence["saving_ns"].sum() else 5), 0
    if key in LIMITS:
        return 4, LIMITS.index(key)
    if key in _IN_TURN:
        return 1, _IN_TURN.index(key)
    if key[0] in "HC":
        return 6, key not in (IDLE, EXPOSED)
    # A known pattern says more about its kernels than any rule on single kernels does.
    return (2 if key.startswith("F") else 3), -(finding.saving_ns or 0)


def _given_parent(case: Case, key: str) -> str | None:
    if key in LIMITS:
        return IDLE if _own_excess(case, key) == "idle" else None
    if key.startswith("H"):
        return None if key == IDLE else IDLE
    return EXPOSED if key in _UNDER_EXPOSED else None


def _own_excess(case: Case, key: str) -> str | None:
    """`computing` or `idle`, if this rank is among those that the rule blames."""
    limits = (one for one in case.job.limits if (one.stage is None) == (key == "C4"))
    return next((limit.cause for limit in limits if case.place in limit.ranks), None)


def _claim(case: Case, ledger: Ledger, finding: Finding) -> list[Claim]:
    key, evidence, saving_ns = finding.rule.id, finding.evidence, finding.saving_ns or 0
    if key in LIMITS:
        return _claim_for_limit(case, ledger, key, saving_ns)
    if key in (IDLE, EXPOSED) and not known(evidence["start_ns"]).all():
        return ledger.take_evenly(_uses(key), saving_ns)
    if "part" not in evidence:
        return _claim_rows(ledger, evidence, _uses(key), whole=key[0] in "KF")
    parts = evidence["part"]
    runs = evidence.take(~parts.known)
    claims = _claim_rows(ledger, runs, _uses(key), whole=False)
    # What a slow collective does not hold is the time of the work that ran beside it.
    spans = case.operators.select("start_ns", "duration_ns").take(runs["operator"])
    beside = Intervals.union_of(spans["start_ns"], end_ns(spans))
    rest_ns = int(runs["saving_ns"].sum()) - _saved_ns(claims)
    claims += ledger.take_evenly((Use.KERNELS,), rest_ns, beside)
    for part, uses in _USES_OF_PARTS.items():
        claims += _claim_rows(ledger, evidence.take(parts.isin(part)), uses, whole=False)
    return claims


def _uses(key: str) -> Sequence[Use]:
    """A rule's letter says what kind of time it is about."""
    if key == "C9":
        return Use.UNEXPLAINED, Use.TRANSFER
    if key == "C10":
        return (Use.WAIT_IN_KERNELS,)
    by_letter = {
        "H": (Use.IDLE,),
        "C": COMMUNICATION,
        "V": (*COMPUTING[::-1], *COMMUNICATION[::-1]),
    }
    return by_letter.get(key[0], (Use.KERNELS,))


def _claim_rows(ledger: Ledger, evidence: Frame, uses: Sequence[Use], whole: bool) -> list[Claim]:
    """By operator where the evidence names one, else by its spans, else from all of the time."""
    by_operator = (evidence["operator"] >= 0) & (Use.IDLE not in uses)
    runs, spans = evidence.take(by_operator), evidence.take(~by_operator)
    claims = []
    if runs:
        claims += ledger.take_operators(uses, runs["operator"], runs["saving_ns"], whole=whole)
    if spans:
        is_placed = known(end_ns(spans)).all()
        within = Intervals.union_of(spans["start_ns"], end_ns(spans)) if is_placed else None
        claims += ledger.take_evenly(uses, int(spans["saving_ns"].sum()), within)
    return claims


def _claim_for_limit(case: Case, ledger: Ledger, key: str, saving_ns: int) -> list[Claim]:
    """Other ranks would wait less. The late one would idle less, or hand some layers over."""
    excess = _own_excess(case, key)
    if excess == "idle":
        return ledger.take_evenly((Use.IDLE,), saving_ns)
    claims = []
    if excess is None:
        claims = ledger.take_evenly(_WAITS, saving_ns)
    elif key == "C8":
        in_layers = structure_of(case.rank).operators["layer_row"] >= 0
        claims = ledger.take_evenly((Use.KERNELS,), saving_ns, among=in_layers)
    others = (Use.KERNELS,) if excess else (Use.UNEXPLAINED,)
    return claims + ledger.take_evenly(others, saving_ns - _saved_ns(claims))


def _saved_ns(claims: Sequence[Claim]) -> int:
    return sum(int(claim.saving_ns.sum()) for claim in claims)


def _main_rival(
    case: Case, ledger: Ledger, finding: Finding, claims: dict[str, list[Claim]]
) -> str | None:
    """The rule that took most of the time of this finding's operators."""
    rows = finding.evidence["operator"]
    is_own = np.zeros(len(case.operators) + 1, bool)
    is_own[rows[rows >= 0]] = True
    uses = _uses(finding.rule.id)

    def taken_ns(key: str) -> int:
        own = (claim for claim in claims[key] if claim.use in uses)
        return sum(
            int(claim.time_ns[is_own[ledger.pieces[claim.use]["operator"][claim.pieces]]].sum())
            for claim in own
        )

    return max(filter(taken_ns, claims), key=taken_ns, default=None)


def _with_saving(case: Case, finding: Finding, saving_ns: int) -> Finding:
    if saving_ns == finding.saving_ns:
        return finding
    evidence = finding.evidence.assign(
        saving_ns=scaled_to(finding.evidence["saving_ns"], saving_ns)
    )
    return replace(
        finding, saving_ns=saving_ns, share=100 * case.share(saving_ns), evidence=evidence
    )


def _on_the_critical_path(case: Case, finding: Finding) -> Finding:
    """Faster kernels save no more than a replay of the steps predicts, where one is possible."""
    evidence, saving_ns = finding.evidence, finding.saving_ns or 0
    is_about_kernels = finding.rule.id[0] in "KF" and (evidence["operator"] >= 0).all()
    if not is_about_kernels or case.share(saving_ns) < _WORTH_REPLAYING:
        return finding
    if not case.has("flows") or is_benchmark(case.rank):
        return finding
    saved_ns = np.bincount(evidence["operator"], evidence["saving_ns"], len(case.operators))
    rows, factors = evidence["operator"], np.ones(len(case.operators))
    duration_ns = np.maximum(case.operators["duration_ns"][rows], 1)
    factors[rows] = duration_ns / np.maximum(duration_ns - saved_ns[rows], 1)
    predicted = saving_if_faster(case.scope, saved_ns > 0, factors)
    if predicted is None or predicted.basis is Basis.DEVICE_ONLY or predicted.high_ns >= saving_ns:
        return finding
    observed = list(finding.observed)
    if predicted.high_ns < _MUCH_LESS * saving_ns:
        template = N_(
            "These kernels could lose {kernels_ns}, but much of that is off the critical path: the "
            "device would then wait for the host or for a collective."
        )
        observed.append(Sentence(template, kernels_ns=saving_ns))
    return replace(_with_saving(case, finding, max(predicted.high_ns, 0)), observed=observed)
