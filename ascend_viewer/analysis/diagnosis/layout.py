"""Kernels that only change a tensor's type, format or place."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence, heaviest
from ascend_viewer.analysis.diagnosis.rule import Rule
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


def _layout_changes(case: Case) -> Problem | None:
    case.require("type")
    types = case.column("type")
    chosen = types.isin(*_TYPES) & (case.pattern < 0)
    time_ns = case.kernels["duration_ns"][chosen].sum()
    computing_ns = case.overlap.computing.total_ns
    changes_formats = types.isin("TransData").sum() > _FEW_FORMAT_CHANGES
    if time_ns <= _COMPUTING_SHARE * computing_ns and not changes_formats:
        return None
    undoes = _round_trips(case.operators, case.kernels["row"][chosen])
    remark = Text.coded(undoes - 1, [N_("undoes the previous conversion")])
    evidence = case.kernel_evidence(chosen, remark=remark)
    kind, kind_ns = heaviest(types[chosen], evidence["duration_ns"])
    observed = [
        Sentence(
            N_(
                "Casts, transposes, slices and copies take {time_ns}, which is {share:.1%} of the "
                "computing time. The costliest type is {type}, at {type_ns}."
            ),
            time_ns=time_ns,
            share=time_ns / computing_ns,
            type=kind,
            type_ns=kind_ns,
        )
    ]
    if undoes.any():
        template = plural(
            "{count:,} conversion undoes the one before it.",
            "{count:,} conversions undo the one before them.",
        )
        observed.append(Sentence(template, count=undoes.sum()))
    advice = N_(
        "Keep one data type and format from end to end, convert weights once, and avoid views "
        "that are not contiguous."
    )
    return Problem(observed, Sentence(advice), evidence)


def _round_trips(operators: Frame, rows: np.ndarray) -> np.ndarray:
    """1 for a conversion whose output is the input of the previous one of its type."""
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
    ),
)
