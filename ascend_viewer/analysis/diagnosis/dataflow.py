"""Which kernel feeds which. No profile records that, so order and tensor sizes stand in for it."""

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
"""Later inputs are axes, indices and options."""


class Step(NamedTuple):
    """One place in a pattern of kernels."""

    types: str
    """A pattern for `Dataflow.are`."""
    size: float | None = 1
    """Its largest tensor against that of the pattern's anchor. None allows any."""
    least: int = 1
    most: int = 1
    is_member: bool = True
    """If not, it only stands between the pattern's kernels, or shows where they are."""


@dataclass(frozen=True, eq=False)
class Dataflow:
    """The kernels on the AI Core, stream by stream in start order. A *place* is an index of it."""

    rows: np.ndarray
    stream: np.ndarray
    ids: np.ndarray
    """Each one's row of `distinct`."""
    distinct: Frame
    """`type`, `bytes`, `output_bytes`, and counts of elements, NaN if unknown: of the first
    `output`, of `input_0` and so on, and the largest of those as `size`."""

    def __len__(self) -> int:
        return len(self.rows)

    def of(self, name: str, places: np.ndarray) -> np.ndarray:
        return self.distinct[name][self.ids[places]]

    def types_at(self, places: np.ndarray) -> Text:
        return self.distinct["type"][self.ids[places]]

    def kinds_of(self, types: str) -> np.ndarray:
        """For each row of `distinct`. A type may end in a version, as in SliceD or SoftmaxV2."""
        return self.distinct["type"].matches(f"(?i)^({types})(V\\d)?D?$")

    def are(self, types: str) -> np.ndarray:
        return self.kinds_of(types)[self.ids]

    @cached_property
    def is_fed(self) -> np.ndarray:
        """Whether one of a kernel's inputs has the size and type of the previous one's result."""
        distinct, before, after = self.distinct, self.ids[:-1], self.ids[1:]
        made = distinct["output_key"][before]
        takes = [distinct[f"input_key_{slot}"][after] == made for slot in range(_INPUTS)]
        return np.append(False, np.any(takes, axis=0))[: len(self)] & ~changes(self.stream)

    def match(
        self, anchor: str, before: tuple[Step, ...], after: tuple[Step, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The places of the members of all matches, and the anchor of each.

        The steps lead away from the anchor, so those `before` it are listed backwards.
        """
        anchors = np.flatnonzero(self.are(anchor))
        sizes, is_whole = self.of("size", anchors), np.ones(len(anchors), bool)
        places, matches = [anchors], [np.arange(len(anchors))]
        for direction, steps in ((-1, before), (1, after)):
            reached = anchors.copy()
            for step in steps:
                has_type, live = self.kinds_of(step.types), np.flatnonzero(is_whole)
                for count in range(step.most):
                    place = (reached[live] + direction).clip(0, len(self) - 1)
                    fits = has_type[self.ids[place]] & (place != reached[live])
                    fits &= self.stream[place] == self.stream[anchors[live]]
                    if step.size is not None:
                        fits &= ~(np.abs(self.of("size", place) - step.size * sizes[live]) > 0)
                    is_whole[live[~fits]] &= count >= step.least
                    live = live[fits]
                    reached[live] = place[fits]
                    if step.is_member:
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
