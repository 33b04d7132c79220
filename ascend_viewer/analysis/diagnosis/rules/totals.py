"""What the rules can take from a profile that has totals, but no operators with start times."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Sentence, evidence_of
from ascend_viewer.analysis.diagnosis.rule import OPERATORS
from ascend_viewer.analysis.steps.overlap import step_times
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_

FROM_TOTALS = Sentence(
    N_("The profile has only totals, so the saving assumes that nothing ran beside these kernels.")
)
_REPORTED = N_("as the export states it")


def type_totals(case: Case) -> Frame:
    """Returns `Case.type_totals`, or raises `MissingData` if there are none."""
    if not case.type_totals:
        raise MissingData(OPERATORS.remedy)
    return case.type_totals


def totals_evidence(totals: Frame) -> Frame:
    return _evidence(totals["type"], totals["total_ns"], totals["core"])


def reported_ns(case: Case, column: str) -> int:
    """Returns the sum of a column of the steps' times, as the export states them."""
    times_ns = step_times(case.scope).rows[column]
    if not known(times_ns).any():
        raise MissingData(OPERATORS.remedy)
    return int(times_ns.clip(0).sum())


def reported_evidence(case: Case, column: str) -> Frame:
    steps = step_times(case.scope).rows
    names = Text.of(f"#{number}" if number >= 0 else None for number in steps["step"].tolist())
    return _evidence(names, steps[column].clip(0))


def _evidence(names: Text, times_ns: np.ndarray, detail: Text | None = None) -> Frame:
    spans = Frame(start_ns=np.full(len(names), UNKNOWN), duration_ns=times_ns)
    remark = Text.repeat(_REPORTED, len(names))
    return evidence_of(spans, times_ns, names, detail=detail, remark=remark)
