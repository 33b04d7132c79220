"""A rank's structure: the phase, pass, layer and block of every operator."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ascend_viewer.analysis.steps.boundaries import host_marks, steps_of
from ascend_viewer.analysis.structure.blocks import BLOCKS, Block
from ascend_viewer.analysis.structure.edges import with_edges
from ascend_viewer.analysis.structure.kinds import layer_kinds
from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from ascend_viewer.analysis.structure.layers import FoundLayers, layers_by_landmarks
from ascend_viewer.analysis.structure.passes import number_layers
from ascend_viewer.analysis.structure.phases import (
    BASES,
    NO_LABEL,
    PHASES,
    Basis,
    Phase,
    label,
    label_passes,
    label_without_layers,
    with_surroundings,
)
from ascend_viewer.analysis.structure.repeats import find_repeats
from ascend_viewer.analysis.structure.serving import with_tokens
from ascend_viewer.analysis.structure.spine import Spine, spine_of
from ascend_viewer.analysis.structure.training import TrainingSigns, training_signs
from ascend_viewer.columns.frame import UNKNOWN_32, Frame, take_or_unknown
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.lists import ranges_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank, per_rank

REPEAT = N_("repeat")
"""The kind of every layer that was found by repetition."""


@dataclass(frozen=True, eq=False)
class Structure:
    """The result of the inference, as labels on the operators and tables of layers and passes."""

    method: Literal["landmarks", "repetition"] | None
    """How the layers were found. Without any, training may still have phases."""
    operators: Frame
    """For each operator: `phase`, `pass`, `layer`, `block`, the phase's `basis`, its `lane` of the
    spine, and `layer_row`, its row of `layers` or -1."""
    layers: Frame
    """One row for each execution of a layer: `step`, `phase`, `pass`, `layer`, `kind`, `pass_row`,
    `is_cut`, and `start` and `end` as places of the spine."""
    passes: Frame
    """`step`, `phase`, `pass`, `layer_count`, `tokens`, `sequences`, `is_draft`, `is_cut`,
    `first_layer` and `last_layer`, and the places `lead` and `tail` around them."""
    notices: tuple[Notice, ...]

    @property
    def has_phases(self) -> bool:
        return bool(self.operators["phase"].known.any())


@per_rank
def structure_of(rank: Rank) -> Structure:
    spine, steps = spine_of(rank), steps_of(rank)
    step = steps.of_operators[spine.rows]
    signs, found = training_signs(rank, spine), layers_by_landmarks(rank)
    if found:
        layers = _cut_at_steps(found.layers, step, steps.is_marked)
    else:
        layers = find_repeats(rank, spine, step)
        layers = layers.assign(first_anchor=layers["start"], last_anchor=layers["end"] - 1)
    notices = landmarks_of(rank).notices
    if not layers:
        labels = label_without_layers(spine, step, signs)
        labels = labels.assign(layer_row=np.full(len(spine), -1, np.int32))
        return Structure(
            None, _of_operators(rank, labels, _NO_LAYERS), _NO_LAYERS, _NO_PASSES, notices
        )
    layers, passes = number_layers(spine, layers, step)
    if found:
        layers = with_edges(spine, layers).assign(kind=layer_kinds(spine, layers, found.blocks))
        notices += _lost_row_notices(layers)
    else:
        layers = layers.assign(
            kind=Text.repeat(REPEAT, len(layers)), is_cut=np.zeros(len(layers), bool)
        )
    passes = _described_passes(
        rank, layers, passes, signs, Basis.LAYERS if found else Basis.REPEATS
    )
    labels = _labels(spine, layers, passes, signs, found)
    own = passes.take(layers["pass_row"])
    phase = np.where(layers["is_recompute"], Phase.RECOMPUTE, own["phase"])
    layers = layers.select("layer", "kind", "pass_row", "is_cut", "start", "end").assign(
        step=own["step"], phase=Text.coded(phase, PHASES), **{"pass": own["number"]}
    )
    passes = passes.assign(phase=Text.coded(passes["phase"], PHASES), **{"pass": passes["number"]})
    method: Literal["landmarks", "repetition"] = "landmarks" if found else "repetition"
    operators = _of_operators(rank, labels, layers)
    return Structure(method, operators, layers, passes.select(*_NO_PASSES), notices)


def _empty(texts: str, flags: str, integers: str) -> Frame:
    return Frame(
        {name: Text.of([]) for name in texts.split()}
        | {name: np.zeros(0, bool) for name in flags.split()}
        | {name: np.zeros(0, np.int64) for name in integers.split()}
    )


_NO_LAYERS = _empty("phase kind", "is_cut", "step pass layer pass_row start end")
_NO_PASSES = _empty(
    "phase",
    "is_draft is_cut",
    "step pass layer_count tokens sequences first_layer last_layer lead tail",
)


def _cut_at_steps(layers: Frame, steps: np.ndarray, are_marked: bool) -> Frame:
    """Starts a new pass wherever a new step starts.

    An inferred step may begin in mid-pass, so it starts one only after an unusual seam.
    """
    starts_step = changes(steps[layers["first_anchor"]])
    starts_step &= are_marked or layers["follows_odd_seam"]
    return layers.assign(starts_pass=layers["starts_pass"] | starts_step)


def _lost_row_notices(layers: Frame) -> tuple[Notice, ...]:
    count = np.count_nonzero(~layers["is_whole"] & ~layers["is_cut"])
    return (Notice.of("layers-incomplete", count=count),) if count else ()


def _described_passes(
    rank: Rank, layers: Frame, passes: Frame, signs: TrainingSigns, basis: Basis
) -> Frame:
    spine, firsts, lasts = spine_of(rank), passes["first_layer"], passes["last_layer"]
    passes = passes.assign(
        start=layers["start"][firsts],
        end=layers["end"][lasts],
        is_cut=passes["is_cut"] | layers["is_cut"][firsts] | layers["is_cut"][lasts],
    )
    passes = with_surroundings(spine, passes, steps_of(rank).of_operators[spine.rows], signs)
    passes = with_tokens(rank, spine, passes)
    is_training = passes["is_backward"] | (passes["update_end"] > passes["tail"])
    is_training = np.isin(passes["step"], passes["step"][is_training])
    marks = host_marks(rank)
    stated = take_or_unknown(marks["kind"], find(marks["step"], passes["step"]))
    phase = np.select(
        [passes["is_backward"], is_training, stated.isin("prefill"), stated.isin("decode")],
        [Phase.BACKWARD, Phase.FORWARD, Phase.PREFILL, Phase.DECODE],
        np.where(stated.known, Phase.FORWARD, passes["phase_by_shapes"]),
    )
    bases = np.select(
        [passes["is_draft"], stated.known, phase >= Phase.PREFILL],
        [Basis.DRAFT_MODEL, Basis.ANNOTATIONS, Basis.SHAPES],
        basis,
    )
    return passes.assign(phase=phase, basis=bases)


def _labels(
    spine: Spine, layers: Frame, passes: Frame, signs: TrainingSigns, found: FoundLayers | None
) -> Frame:
    labels = label_passes(spine, passes, signs, names_blocks=found is not None)
    labels = labels.assign(layer_row=np.full(len(spine), -1, np.int32))
    label(labels, layers["start"], layers["end"], layer_row=np.arange(len(layers)))
    again = layers.take(layers["is_recompute"])
    label(labels, again["start"], again["end"], phase=Phase.RECOMPUTE)
    if found:
        labels["phase"][found.recomputed] = Phase.RECOMPUTE
        counts = layers["block_count"]
        blocks = found.blocks.take(ranges_of(layers["first_block"], counts))
        lasts = np.cumsum(counts) - 1
        starts = blocks["start"].copy()
        starts[lasts + 1 - counts] = layers["start"]
        ends = np.append(starts[1:], 0)
        ends[lasts] = layers["end"]
        label(labels, starts, ends, block=blocks["block"])
    return labels


def _of_operators(rank: Rank, labels: Frame, layers: Frame) -> Frame:
    """Spreads the spine's labels to all operators.

    One that is not on the spine takes those of the kernel that started before it in its step.
    """
    spine, steps = spine_of(rank), steps_of(rank).of_operators
    place = np.full(len(steps), -1, np.int32)
    place[spine.rows] = np.arange(len(spine), dtype=np.int32)
    beside, rows = np.flatnonzero(place < 0), np.flatnonzero(place >= 0)
    following = np.searchsorted(rows, beside)
    for neighbour in (following, following - 1) if len(rows) else ():
        row = rows.take(neighbour, mode="clip")
        is_joined = steps[row] == steps[beside]
        place[beside[is_joined]] = place[row[is_joined]]

    def spread(name: str, missing: int = NO_LABEL) -> np.ndarray:
        return np.append(labels[name], labels[name].dtype.type(missing))[place]

    layer_row, block = spread("layer_row"), spread("block")
    if labels["block"].max(initial=NO_LABEL) != NO_LABEL:
        block[rank.operators["is_communication"]] = Block.COMMUNICATION
    # A send at the edge of a pass carries the result of all its layers.
    transfers = np.flatnonzero(landmarks_of(rank).are(Landmark.SEND_OR_RECEIVE))
    next_row = np.append(labels["layer_row"], [-1, -1])[place[transfers] + 1]
    layer_row[transfers[next_row < 0]] = -1
    return Frame(
        {"pass": spread("pass", UNKNOWN_32)},
        phase=Text.coded(spread("phase"), PHASES),
        layer=take_or_unknown(layers["layer"].astype(np.int32), layer_row),
        block=Text.coded(block, BLOCKS),
        basis=Text.coded(spread("basis"), BASES),
        layer_row=layer_row,
        lane=np.append(spine.lane, [0])[place],
    )
