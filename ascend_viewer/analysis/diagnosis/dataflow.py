"""Guesses which kernel feeds which from their order and tensor sizes, which is all we have."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.sizes import tensors_of
from ascend_viewer.analysis.structure.landmarks import landmarks_of
from ascend_viewer.analysis.structure.spine import spine_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank

_INPUTS = 3
"""How many inputs are compared. Later ones are axes, indices and options."""


class PatternItem(NamedTuple):
    """One item of a pattern: between `least` and `most` kernels in a row, of some types."""

    types: str
    """A regular expression for `Dataflow.has_type`."""
    size: float | None = 1
    """The size of its largest tensor, as a multiple of the anchor's. None allows any size."""
    least: int = 1
    most: int = 1
    is_member: bool = True
    """False for kernels that must be matched, but that the fused operator would not replace."""


@dataclass(frozen=True, eq=False)
class Dataflow:
    """The kernels on the AI Core, ordered by stream and then by start.

    A *place* is an index into this order.
    """

    rows: np.ndarray
    stream: np.ndarray
    ids: np.ndarray
    """For each place, its row of `distinct`."""
    distinct: Frame
    """`type`, `bytes`, `output_bytes`, and counts of elements, NaN if unknown: of the first
    `output`, of `input_0` and so on, and the largest of those as `size`."""

    def __len__(self) -> int:
        return len(self.rows)

    def column_at(self, name: str, places: np.ndarray) -> np.ndarray:
        return self.distinct[name][self.ids[places]]

    def types_at(self, places: np.ndarray) -> Text:
        return self.distinct["type"][self.ids[places]]

    def distinct_with_type(self, types: str) -> np.ndarray:
        """Returns a mask of the rows of `distinct` whose type matches this regular expression.

        A type may end in a version, as in SliceD or SoftmaxV2.
        """
        return self.distinct["type"].matches(f"(?i)^({types})(V\\d)?D?$")

    def has_type(self, types: str) -> np.ndarray:
        """Returns a mask of the places whose type matches this regular expression."""
        return self.distinct_with_type(types)[self.ids]

    @cached_property
    def is_fed(self) -> np.ndarray:
        """Whether one of a kernel's inputs has the size and type of the previous one's result."""
        distinct, before, after = self.distinct, self.ids[:-1], self.ids[1:]
        made = distinct["output_key"][before]
        takes = [distinct[f"input_key_{slot}"][after] == made for slot in range(_INPUTS)]
        return np.append(False, np.any(takes, axis=0))[: len(self)] & ~changes(self.stream)

    def match(
        self, anchor: str, before: tuple[PatternItem, ...], after: tuple[PatternItem, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Finds a pattern around each kernel of the `anchor` type.

        Returns the places of all members of all matches, and the place of each one's anchor. The
        items lead away from the anchor, so those `before` it are listed backwards.
        """
        anchors = np.flatnonzero(self.has_type(anchor))
        sizes, is_whole = self.column_at("size", anchors), np.ones(len(anchors), bool)
        places, matches = [anchors], [np.arange(len(anchors))]
        for direction, items in ((-1, before), (1, after)):
            reached = anchors.copy()
            for item in items:
                is_wanted, live = self.distinct_with_type(item.types), np.flatnonzero(is_whole)
                for count in range(item.most):
                    place = (reached[live] + direction).clip(0, len(self) - 1)
                    fits = is_wanted[self.ids[place]] & (place != reached[live])
                    fits &= self.stream[place] == self.stream[anchors[live]]
                    if item.size is not None:
                        fits &= ~(
                            np.abs(self.column_at("size", place) - item.size * sizes[live]) > 0
                        )
                    is_whole[live[~fits]] &= count >= item.least
                    live = live[fits]
                    reached[live] = place[fits]
                    if item.is_member:
                        places.append(place[fits])
                        matches.append(live)
        members, owners = np.concatenate(places), np.concatenate(matches)
        return members[is_whole[owners]], anchors[owners[is_whole[owners]]]


@per_rank
def dataflow_of(rank: Rank) -> Dataflow:
    operators, kernels, rows = rank.operators, kernels_of(rank), spine_of(rank).rows
    rows = np.sort(rows[~operators["is_communication"][rows]])
    rows = rows[stable_order(operators["stream"][rows])]
    distinct, example = kernels.distinct, np.zeros(len(kernels), np.int64)
    example[kernels.ids] = np.arange(len(operators))
    sizes: dict[str, np.ndarray] = {}
    for side, slots in (("input", _INPUTS), ("output", 1)):
        tensors = tensors_of(distinct[f"{side}_shapes"], distinct[f"{side}_types"])
        for slot in range(slots):
            own = tensors.take(tensors["position"] == slot)
            suffix = f"_{slot}" if side == "input" else ""
            elements, key = np.full((2, len(kernels)), np.nan)
            elements[own["row"]] = own["elements"]
            # Equal for tensors that agree in their elements and in the width of those.
            key[own["row"]] = np.where(own["elements"] > 0, 64 * own["elements"], np.nan)
            key[own["row"]] += own["bytes"] / np.maximum(own["elements"], 1)
            sizes |= {side + suffix: elements, f"{side}_key{suffix}": key}
    size = np.fmax.reduce([sizes[name] for name in sizes if "key" not in name])
    distinct = distinct.select("bytes", "output_bytes").assign(
        type=landmarks_of(rank).type[example], size=np.where(size > 0, size, np.nan), **sizes
    )
    return Dataflow(rows, operators["stream"][rows], kernels.ids[rows], distinct)
