"""What each step does, and to how many tokens."""

from collections.abc import Callable

import numpy as np

from ascend_viewer.analysis.steps.boundaries import host_marks, step_numbers, steps_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from ascend_viewer.analysis.structure.serving import Tensors, from_tensors, rows_of_first
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown, where_known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import STEP_KINDS

_TRAIN, _DECODE, _PREFILL, _MIXED, _FORWARD = range(len(STEP_KINDS))
_NO_KIND = -1


@per_rank
def kinds_of(rank: Rank) -> Frame:
    """Returns the `step`, `kind` (of `STEP_KINDS`) and `tokens` of each of `step_numbers`.

    `is_stated` is true where the serving engine's own annotation gives them.
    """
    numbers = step_numbers(rank)
    codes, tokens = np.full(len(numbers), _NO_KIND), np.full(len(numbers), UNKNOWN)
    if rank.operators:
        codes, tokens = _from_passes(rank) if structure_of(rank).passes else _without_layers(rank)
        codes[_trains(rank)] = _TRAIN
    kinds = Frame(step=numbers, kind=Text.coded(codes, STEP_KINDS), tokens=tokens)
    # The annotations lie in the largest file, which a training run need not wait for.
    if not steps_of(rank).is_marked or (codes == _TRAIN).any():
        return kinds.assign(is_stated=np.zeros(len(numbers), bool))
    marks = host_marks(rank)
    rows = find(marks["step"], numbers)
    kind, stated_tokens = (take_or_unknown(marks[name], rows) for name in ("kind", "tokens"))
    is_stated = kind.known | known(stated_tokens)
    return kinds.assign(
        kind=kind.fill(kinds["kind"].only(~is_stated)),
        tokens=np.where(known(stated_tokens), stated_tokens, tokens),
        is_stated=is_stated,
    )


def _by_step(rank: Rank, numbers: np.ndarray) -> tuple[np.ndarray, Groups]:
    """Which of these rows lie in a step, and those rows in a group for each of the rank's steps."""
    places = find(steps_of(rank).numbers, numbers)
    return places >= 0, Groups.numbered(places[places >= 0], len(steps_of(rank)))


def _trains(rank: Rank) -> np.ndarray:
    steps, phases = steps_of(rank), structure_of(rank).operators["phase"]
    return np.isin(steps.numbers, steps.of_operators[phases.isin("backward", "optimizer")])


def _from_passes(rank: Rank) -> tuple[np.ndarray, np.ndarray]:
    passes = structure_of(rank).passes
    passes = passes.take(~passes["is_draft"] & ~passes["phase"].isin("backward"))
    in_a_step, steps = _by_step(rank, passes["step"])
    phases, tokens = passes["phase"][in_a_step], passes["tokens"][in_a_step]
    decodes, prefills = (steps.sum(phases.isin(phase)) for phase in ("decode", "prefill"))
    count = steps.counts
    codes = np.select(
        [count == 0, decodes == count, prefills == count, (decodes > 0) & (prefills > 0)],
        [_NO_KIND, _DECODE, _PREFILL, _MIXED],
        _FORWARD,
    )
    return codes, where_known(steps.sum(tokens), (count > 0) & (steps.sum(~known(tokens)) == 0))


def _without_layers(rank: Rank) -> tuple[np.ndarray, np.ndarray]:
    """Returns each step's kind and tokens, for a model whose layers were not found.

    A step is a forward pass if it has an embedding, a norm and a product of the same row count.
    """
    marks, steps = landmarks_of(rank), steps_of(rank)

    def rows_of(landmark: Landmark, of: Callable[..., int | None]) -> tuple[np.ndarray, Groups]:
        rows = np.flatnonzero(marks.are(landmark))
        in_a_step, by_step = _by_step(rank, steps.of_operators[rows])
        return from_tensors(rank, rows[in_a_step], of), by_step

    counts, by_step = rows_of(Landmark.NORM, _input_rows)
    tokens = take_or_unknown(counts, by_step.first_rows)
    agree = known(tokens)
    for landmark, of in ((Landmark.PRODUCT, _input_rows), (Landmark.EMBEDDING, _output_rows)):
        counts, by_step = rows_of(landmark, of)
        agree &= by_step.sum(counts == tokens[by_step.ids]) > 0
    return np.where(agree, _FORWARD, _NO_KIND), where_known(tokens, agree)


def _input_rows(inputs: Tensors, _outputs: Tensors) -> int | None:
    return rows_of_first(inputs)


def _output_rows(_inputs: Tensors, outputs: Tensors) -> int | None:
    return rows_of_first(outputs)
