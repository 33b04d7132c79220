"""What a limiting rank or stage computes that its peer does not."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.communication import Job
from ascend_viewer.analysis.communication.fused import is_fused
from ascend_viewer.analysis.communication.limits import Limit
from ascend_viewer.analysis.diagnosis.evidence import Sentence, totals_by_label
from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.scope import Scope

_LAYERS = N_("The layers take {time_ns} more there.")
_BLOCKS = {
    "head": N_("The head and the loss take {time_ns} more there."),
    "input": N_("The embedding and other work before the layers take {time_ns} more there."),
    **dict.fromkeys(("attention", "mlp", "moe"), _LAYERS),
}
_TYPE = N_("{type} takes {time_ns} more there.")
_NOTABLE_SHARE = 0.3


def extra_work_in_words(scope: Scope, job: Job, limit: Limit) -> list[Sentence]:
    """Names the block or operator type that explains the extra time, in at most one sentence.

    `job` is that of `scope.ranks`. This loads the operators of two ranks.
    """
    stages = job.layout.stages
    peers = [limit.peer]
    if limit.stage is not None:
        peers += np.flatnonzero(stages == stages[limit.peer]).tolist()
    places = [
        next((place for place in places if not job.summaries[place].is_reported), None)
        for places in (limit.ranks.tolist(), peers)
    ]
    sides = [replace(scope, rank=scope.ranks[place]) for place in places if place is not None]
    if len(sides) < 2:
        return []
    if limit.stage is not None:
        parts = [structure_of(side.rank).operators["block"].map(_BLOCKS.get) for side in sides]
        if all(part.known.any() for part in parts) and (found := _largest(sides, parts, limit)):
            return [Sentence(found[0], time_ns=found[1])]
    found = _largest(sides, [types_or_names(side.rank) for side in sides], limit)
    return [Sentence(_TYPE, type=found[0], time_ns=found[1])] if found else []


def _largest(sides: list[Scope], labels: list[Text], limit: Limit) -> tuple[str, int] | None:
    """The label whose kernels take most extra time on the first side, and that time."""
    extra_ns = _times_ns(sides[0], labels[0]) - _times_ns(sides[1], labels[1])
    for label, time_ns in extra_ns.most_common(1):
        if time_ns > _NOTABLE_SHARE * limit.computing_ns:
            return label, time_ns
    return None


def _times_ns(scope: Scope, labels: Text) -> Counter[str]:
    operators = scope.rank.operators
    counts = operators_in(scope) & ~operators["is_communication"] & ~is_fused(scope.rank)
    weights = operators["duration_ns"].clip(0) * counts
    totals = totals_by_label(labels, weights)
    return Counter(dict(zip(labels.labels, totals.astype(np.int64).tolist(), strict=True)))
