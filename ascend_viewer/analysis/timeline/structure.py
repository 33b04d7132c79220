"""The slices of the model's phases, layers and blocks."""

import numpy as np

from ascend_viewer.analysis.structure.inference import REPEAT, structure_of
from ascend_viewer.analysis.structure.phases import PHASES
from ascend_viewer.analysis.structure.segments import segments_of
from ascend_viewer.analysis.structure.stretches import layer_executions, phase_stretches
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank

LAYER = N_("layer")
TRACK_NAMES = (N_("phase"), LAYER, N_("block"))


def structure_slices(rank: Rank) -> Frame:
    """`start_ns`, `duration_ns`, `track` (a place in `TRACK_NAMES`), `name` and `colour_key`.

    A name is the colour key, an English word, and then the number of the pass or layer, if any.
    """
    labels = structure_of(rank).operators
    phases, layers = phase_stretches(rank)[0], layer_executions(rank)
    blocks = segments_of(rank, labels["block"], labels["layer_row"])
    has_passes = (phases["pass"] > 0).any()
    word = LAYER if structure_of(rank).method == "landmarks" else REPEAT
    parts = (
        _slices(0, phases, phases["phase"], np.where(has_passes, phases["pass"], -1)),
        _slices(1, layers, Text.repeat(word, len(layers)), layers["layer"]),
        _slices(2, blocks, blocks["name"], np.full(len(blocks), -1)),
    )
    return Frame.concat(parts)


def part_named(name: str) -> dict[str, str | int]:
    """The filter of the scope that a slice of this name stands for."""
    word, _space, number = name.partition(" ")
    if word in (LAYER, REPEAT):
        return {"layer": int(number)}
    return {"phase" if word in PHASES else "block": word}


def _slices(track: int, spans: Frame, words: Text, numbers: np.ndarray) -> Frame:
    groups = group_rows(words, numbers)
    pairs = zip(groups.first(words).tolist(), groups.first(numbers).tolist(), strict=True)
    names = [f"{word} {number}" if number >= 0 else word for word, number in pairs]
    return Frame(
        start_ns=spans["start_ns"],
        duration_ns=spans["end_ns"] - spans["start_ns"],
        track=np.full(len(spans), track),
        name=Text.coded(groups.ids, names),
        colour_key=words,
    ).take(known(spans["start_ns"]) & known(spans["end_ns"]))
