"""Kernels that only change a tensor's type, format or place."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence, heaviest
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.rules.totals import FROM_TOTALS, totals_evidence, type_totals
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_TYPES = (
    *("TransData", "Cast", "AsStrided", "TensorMove", "ConcatD", "ConcatV2D"),
    *("Transpose", "Slice", "StridedSlice", "BroadcastTo"),
    *("TransposeD", "SliceD", "StridedSliceD", "BroadcastToD"),
)
_COMPUTING_SHARE = 0.05
_FEW_FORMAT_CHANGES = 2
_CONVERSIONS = {"Cast": "types", "TransData": "formats"}
_ADVICE = {
    "Cast": N_(
        "Keep one data type from end to end, and convert weights once instead of each time."
    ),
    "TransData": N_(
        "Keep one format from end to end: convert weights once, and avoid operators that need "
        "another format between convolutions or matrix products."
    ),
}
_FOR_COPIES = N_(
    "Avoid the copies of {type}: lay tensors out so that what is sliced, joined or transposed is "
    "already contiguous."
)


def _layout_changes(case: Case) -> Problem | None:
    if not case.has("operators"):
        return _layout_in_totals(case)
    case.require("type")
    types = case.column("type")
    chosen = types.isin(*_TYPES) & (case.pattern < 0)
    times_ns, computing_ns = case.kernels["duration_ns"][chosen], case.overlap.computing.total_ns
    if not _is_notable(times_ns.sum(), computing_ns, types.isin("TransData").sum()):
        return None
    undoes = _round_trips(case.operators, case.kernels["row"][chosen])
    remark = Text.coded(undoes - 1, [N_("undoes the previous conversion")])
    observed, advice = _in_words(types[chosen], times_ns, computing_ns)
    if undoes.any():
        template = plural(
            "{count:,} conversion undoes the one before it.",
            "{count:,} conversions undo the one before them.",
        )
        observed.append(Sentence(template, count=undoes.sum()))
    return Problem(observed, advice, case.kernel_evidence(chosen, remark=remark))


def _layout_in_totals(case: Case) -> Problem | None:
    totals = type_totals(case)
    computing_ns = totals["total_ns"].sum()
    totals = totals.take(totals["type"].isin(*_TYPES))
    format_changes = totals["count"][totals["type"].isin("TransData")].clip(0).sum()
    if not _is_notable(totals["total_ns"].sum(), computing_ns, format_changes):
        return None
    observed, advice = _in_words(totals["type"], totals["total_ns"], computing_ns)
    return Problem([*observed, FROM_TOTALS], advice, totals_evidence(totals))


def _is_notable(time_ns: int, computing_ns: int, format_changes: int) -> bool:
    return time_ns > _COMPUTING_SHARE * computing_ns or format_changes > _FEW_FORMAT_CHANGES


def _in_words(
    types: Text, times_ns: np.ndarray, computing_ns: int
) -> tuple[list[Sentence], Sentence]:
    kind, kind_ns = heaviest(types, times_ns)
    observed = Sentence(
        N_(
            "Casts, transposes, slices and copies take {time_ns}, {share:.1%} of the computing "
            "time, led by {type} at {type_ns}."
        ),
        time_ns=times_ns.sum(),
        share=times_ns.sum() / computing_ns,
        type=kind,
        type_ns=kind_ns,
    )
    return [observed], Sentence(_ADVICE.get(kind or "", _FOR_COPIES), type=kind)


def _round_trips(operators: Frame, rows: np.ndarray) -> np.ndarray:
    """Returns 1 for each conversion that undoes the previous one of its type, and otherwise 0."""
    undoes = np.zeros(len(rows), np.int64)
    for kind, changed in _CONVERSIONS.items():
        own = np.flatnonzero(operators["type"][rows].isin(kind))
        mirrored = np.ones(max(len(own) - 1, 0), bool)
        for aspect in (changed, "shapes"):
            both = Text.concat([operators[f"{s}_{aspect}"][rows[own]] for s in ("input", "output")])
            before, after = np.split(both.codes, 2)
            mirrored &= (before[:-1] == after[1:]) & (after[:-1] == before[1:]) & (after[1:] >= 0)
        undoes[own[1:]] = mirrored
    return undoes


RULES = (
    Rule(
        "K3",
        N_("Layout changes and casts"),
        N_(
            "Layout changes and casts take over 5% of the computing time, or TransData runs more "
            "than twice."
        ),
        _layout_changes,
        (),
    ),
)
