"""Divides the scope's time among the findings, so that their savings add up.

The finding with the most specific cause claims its time first. H1 covers all idle time and C1 all
exposed communication. They get what is left, and their savings include those of their children.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.critical.what_if import Basis, saving_if_faster
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Sentence
from ascend_viewer.analysis.diagnosis.ledger import (
    COMMUNICATION_CATEGORIES,
    COMPUTING_CATEGORIES,
    Category,
    Claim,
    Ledger,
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

IDLE_RULE, EXPOSED_RULE, OUTLIER_RULE = "H1", "C1", "V1"
LIMIT_RULES = ("C4", "C8")
"""The rules on the ranks that others wait for."""

_SPECIFIC_CAUSES = ("H8", "H7", "H6", "H4", "C9", "C10", "C5", "C2")
"""These rules claim their time early, in this order."""
DESCRIBE_IDLE = ("H2", "H3", "H11")
"""These rules only describe the idle time that H1 claims, and claim none themselves."""
_CHILDREN_OF_EXPOSED = ("C2", "C5")
_WAITS = (Category.LATE_RANK, Category.PIPELINE, Category.WAIT_IN_KERNELS)
_CATEGORIES_OF_PARTS = {
    "computing": COMPUTING_CATEGORIES,
    "communication": COMMUNICATION_CATEGORIES,
    "idle": (Category.IDLE,),
}
_KEPT_SHARE = 0.1
"""A finding that keeps less of its saving becomes a child of the one that took the rest."""
_WORTH_REPLAYING = 0.005
"""A saving under this share of the time is not checked against the critical path."""
_MUCH_LESS = 0.7


def allocate_savings(
    case: Case, ledger: Ledger, findings: Sequence[Finding]
) -> tuple[list[Finding], dict[str, list[Claim]]]:
    """Returns the findings with their final savings and parents, and each rule's claims."""
    settled = {finding.rule.id: finding for finding in findings}
    found = {key: one for key, one in settled.items() if one.state is State.FOUND}
    claims: dict[str, list[Claim]] = {}
    for key in sorted(found, key=lambda key: _claim_order(found[key])):
        finding = _capped_by_critical_path(case, found[key])
        parent = _fixed_parent(case, key)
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
    """Returns the finding that explains half or more of what this rank costs the others.

    Returns None if no rank waits for this one, or if no finding explains that much.
    """
    limit = next((one for one in case.job.limits if case.job_position in one.ranks), None)
    if limit is None:
        return None
    letters = "H" if limit.cause == "idle" else "KF"
    causes = (
        finding
        for finding in findings
        if finding.rule.id[0] in letters
        and finding.rule.id not in (IDLE_RULE, *DESCRIBE_IDLE)
        and 2 * (finding.saving_ns or 0) >= max(limit.saving_ns, 1)
    )
    return max(causes, key=lambda finding: finding.saving_ns or 0, default=None)


def _claim_order(finding: Finding) -> tuple[int, int]:
    """Returns a sort key by which the more specific findings claim their time first."""
    key, evidence = finding.rule.id, finding.evidence
    if key == OUTLIER_RULE:
        warm_up_ns = evidence["saving_ns"][evidence["remark"].isin(*WARM_UP_REMARKS)].sum()
        return (0 if 2 * warm_up_ns > evidence["saving_ns"].sum() else 5), 0
    if key in LIMIT_RULES:
        return 4, LIMIT_RULES.index(key)
    if key in _SPECIFIC_CAUSES:
        return 1, _SPECIFIC_CAUSES.index(key)
    if key[0] in "HC":
        return 6, key not in (IDLE_RULE, EXPOSED_RULE)
    # A known pattern says more about its kernels than any rule on single kernels does.
    return (2 if key.startswith("F") else 3), -(finding.saving_ns or 0)


def _fixed_parent(case: Case, key: str) -> str | None:
    """Returns the rule that this one always explains, whatever the savings, or None."""
    if key in LIMIT_RULES:
        return IDLE_RULE if _own_excess(case, key) == "idle" else None
    if key.startswith("H"):
        return None if key == IDLE_RULE else IDLE_RULE
    return EXPOSED_RULE if key in _CHILDREN_OF_EXPOSED else None


def _own_excess(case: Case, key: str) -> str | None:
    """Returns what this rank spends extra time on, `computing` or `idle`, if the rule blames it."""
    limits = (one for one in case.job.limits if (one.stage is None) == (key == "C4"))
    return next((limit.cause for limit in limits if case.job_position in limit.ranks), None)


def _claim(case: Case, ledger: Ledger, finding: Finding) -> list[Claim]:
    """Takes the finding's saving from the ledger, as far as that time is still unclaimed."""
    key, evidence, saving_ns = finding.rule.id, finding.evidence, finding.saving_ns or 0
    if key in LIMIT_RULES:
        return _claim_for_limit(case, ledger, key, saving_ns)
    if key in (IDLE_RULE, EXPOSED_RULE) and not known(evidence["start_ns"]).all():
        return ledger.take_evenly(_categories(key), saving_ns)
    if "part" not in evidence:
        return _claim_rows(ledger, evidence, _categories(key), whole=key[0] in "KF")
    parts = evidence["part"]
    executions = evidence.take(~parts.known)
    claims = _claim_rows(ledger, executions, _categories(key), whole=False)
    # Where a slow collective was hidden, the rest comes from the kernels that ran beside it.
    spans = case.operators.select("start_ns", "duration_ns").take(executions["operator"])
    beside = Intervals.union_of(spans["start_ns"], end_ns(spans))
    rest_ns = int(executions["saving_ns"].sum()) - _saved_ns(claims)
    claims += ledger.take_evenly((Category.KERNELS,), rest_ns, beside)
    for part, categories in _CATEGORIES_OF_PARTS.items():
        claims += _claim_rows(ledger, evidence.take(parts.isin(part)), categories, whole=False)
    return claims


def _categories(key: str) -> Sequence[Category]:
    """Returns the categories of time that a rule claims from, which its letter implies."""
    if key == "C9":
        return Category.UNEXPLAINED, Category.TRANSFER
    if key == "C10":
        return (Category.WAIT_IN_KERNELS,)
    by_letter = {
        "H": (Category.IDLE,),
        "C": COMMUNICATION_CATEGORIES,
        "V": (*COMPUTING_CATEGORIES[::-1], *COMMUNICATION_CATEGORIES[::-1]),
    }
    return by_letter.get(key[0], (Category.KERNELS,))


def _claim_rows(
    ledger: Ledger, evidence: Frame, categories: Sequence[Category], whole: bool
) -> list[Claim]:
    """Claims each row's saving from its operator, else from its span, else from all the time."""
    by_operator = (evidence["operator"] >= 0) & (Category.IDLE not in categories)
    executions, spans = evidence.take(by_operator), evidence.take(~by_operator)
    claims = []
    if executions:
        claims += ledger.take_operators(
            categories, executions["operator"], executions["saving_ns"], whole=whole
        )
    if spans:
        is_placed = known(end_ns(spans)).all()
        within = Intervals.union_of(spans["start_ns"], end_ns(spans)) if is_placed else None
        claims += ledger.take_evenly(categories, int(spans["saving_ns"].sum()), within)
    return claims


def _claim_for_limit(case: Case, ledger: Ledger, key: str, saving_ns: int) -> list[Claim]:
    """Claims the saving of a rule on late ranks or stages.

    A rank that waits takes it from its waits. The late rank takes it from its idle time or from its
    kernels: for a stage, first from the layers, which it could hand to another stage.
    """
    excess = _own_excess(case, key)
    if excess == "idle":
        return ledger.take_evenly((Category.IDLE,), saving_ns)
    claims = []
    if excess is None:
        claims = ledger.take_evenly(_WAITS, saving_ns)
    elif key == "C8":
        in_layers = structure_of(case.rank).operators["layer_row"] >= 0
        claims = ledger.take_evenly((Category.KERNELS,), saving_ns, among=in_layers)
    others = (Category.KERNELS,) if excess else (Category.UNEXPLAINED,)
    return claims + ledger.take_evenly(others, saving_ns - _saved_ns(claims))


def _saved_ns(claims: Sequence[Claim]) -> int:
    return sum(int(claim.saving_ns.sum()) for claim in claims)


def _main_rival(
    case: Case, ledger: Ledger, finding: Finding, claims: dict[str, list[Claim]]
) -> str | None:
    """Returns the rule that claimed most of the time of this finding's operators."""
    rows = finding.evidence["operator"]
    is_own = np.zeros(len(case.operators) + 1, bool)
    is_own[rows[rows >= 0]] = True
    categories = _categories(finding.rule.id)

    def taken_ns(key: str) -> int:
        own = (claim for claim in claims[key] if claim.category in categories)
        return sum(
            int(
                claim.time_ns[is_own[ledger.pieces[claim.category]["operator"][claim.pieces]]].sum()
            )
            for claim in own
        )

    return max(filter(taken_ns, claims), key=taken_ns, default=None)


def _with_saving(case: Case, finding: Finding, saving_ns: int) -> Finding:
    """Returns the finding with this saving, and its evidence scaled down to match."""
    if saving_ns == finding.saving_ns:
        return finding
    evidence = finding.evidence.assign(
        saving_ns=scaled_to(finding.evidence["saving_ns"], saving_ns)
    )
    return replace(
        finding, saving_ns=saving_ns, share=100 * case.share(saving_ns), evidence=evidence
    )


def _capped_by_critical_path(case: Case, finding: Finding) -> Finding:
    """Lowers a kernel finding's saving to what a replay of the steps predicts, if one can."""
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
