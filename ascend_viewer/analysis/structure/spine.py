"""The spine: the kernels whose order follows the model's code.

Collectives and kernels on the AI CPU or the DSA run beside it, or ahead. Sends and receives are
kept, since they mark the edges of a pipeline stage. A *place* is an index into the spine.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.structure.landmarks import Landmark, is_one_of, landmarks_of
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank

_SIDE_CORES = r"^(AI_?CPU|DSA)"
_FEED_FORWARD = (Landmark.MOE, Landmark.FFN, Landmark.ACTIVATION)
_LEAST_ALTERNATION = 0.4
_LEAST_STREAM_SHARE = 0.2


class Places:
    """Some places of the spine, with a search for the nearest one."""

    def __init__(self, mask: np.ndarray) -> None:
        self.all = np.flatnonzero(mask)
        self._padded = np.concatenate([[-1], self.all, [len(mask)]])

    def __len__(self) -> int:
        return len(self.all)

    def after(self, places: np.ndarray, nth: np.ndarray | int = 1) -> np.ndarray:
        """Returns the nth of these places after each given one, or else the spine's length."""
        return self._padded.take(np.searchsorted(self.all, places, "right") + nth, mode="clip")

    def before(self, places: np.ndarray, nth: np.ndarray | int = 1) -> np.ndarray:
        """Returns the nth of these places before each given one, or else -1."""
        return self._padded.take(np.searchsorted(self.all, places) + 1 - nth, mode="clip")

    def count(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Counts these places from each start up to, but not including, its end."""
        return np.searchsorted(self.all, ends) - np.searchsorted(self.all, starts)


@dataclass(frozen=True, eq=False)
class Spine:
    """One entry for each place: lane by lane, and in start order within a lane."""

    rows: np.ndarray
    """Each place's row of the rank's operators."""
    lane: np.ndarray
    """There is one lane, unless micro-batches run side by side on streams of their own."""
    landmark: np.ndarray
    is_gradient: np.ndarray
    type: Text

    def __len__(self) -> int:
        return len(self.rows)

    def are(self, *landmarks: Landmark) -> np.ndarray:
        return is_one_of(self.landmark, *landmarks)

    def places(self, *landmarks: Landmark) -> Places:
        return Places(self.are(*landmarks))

    @cached_property
    def products(self) -> Places:
        return self.places(Landmark.PRODUCT, Landmark.PROLOG)

    @cached_property
    def norms(self) -> Places:
        return self.places(Landmark.NORM)

    @cached_property
    def gradients(self) -> Places:
        return Places(self.is_gradient)

    def lane_bounds(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first place of each one's lane, and the place after its last."""
        lane = self.lane[places]
        return np.searchsorted(self.lane, lane), np.searchsorted(self.lane, lane, "right")


@per_rank
def spine_of(rank: Rank) -> Spine:
    operators, marks = rank.operators, landmarks_of(rank)
    is_beside = operators["is_communication"] | operators["core"].matches(_SIDE_CORES)
    rows = np.flatnonzero(~is_beside | marks.are(Landmark.SEND_OR_RECEIVE))
    lane = np.zeros(len(rows), np.int32)
    streams = operators["stream"][rows]
    if len(side_by_side := _interleaved_streams(streams, marks.landmark[rows])) > 1:
        kept = np.isin(streams, side_by_side)
        rows, lane = rows[kept], np.searchsorted(side_by_side, streams[kept]).astype(np.int32)
        order = stable_order(lane)
        rows, lane = rows[order], lane[order]
    return Spine(rows, lane, marks.landmark[rows], marks.is_gradient[rows], marks.type[rows])


def _interleaved_streams(streams: np.ndarray, landmark: np.ndarray) -> np.ndarray:
    """The streams that each hold whole layers, if attention keeps changing between them."""
    attends = streams[is_one_of(landmark, Landmark.ATTENTION)]
    if np.count_nonzero(changes(attends)[1:]) < max(_LEAST_ALTERNATION * len(attends), 3):
        return attends[:0]
    found, counts = np.unique(attends[known(attends)], return_counts=True)
    found = found[counts >= _LEAST_STREAM_SHARE * len(attends)]
    return found[np.isin(found, streams[is_one_of(landmark, *_FEED_FORWARD)])]
