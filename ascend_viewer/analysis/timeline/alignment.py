"""Putting ranks on one clock. The members of a collective leave it together, so ends must agree."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns, types_or_names
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank

_POINT_TO_POINT = ("send", "recv", "receive")
_SLIPS = (0, 1, -1, 2, -2, 3, -3)
_FEWEST_TO_JUDGE = 3
_CLEARLY_BETTER = 4


def clock_shifts_ns(ranks: Sequence[Rank]) -> list[int | None]:
    """What to add to each rank's times to have them on the first one's clock.

    A rank that shares no group with the first is aligned through one that does, and None if there
    is no such chain.
    """
    shifts: dict[int, int] = {0: 0}
    reached = [0]
    for base in reached:
        for other in (index for index in range(len(ranks)) if index not in shifts):
            if (shift_ns := _shift_ns(ranks[base], ranks[other])) is not None:
                shifts[other] = shifts[base] + shift_ns
                reached.append(other)
    return [shifts.get(index) for index in range(len(ranks))]


def _shift_ns(base: Rank, other: Rank) -> int | None:
    ours, theirs = _collectives(base), _collectives(other)
    gaps = [_end_gaps_ns(ours[group], theirs[group]) for group in ours if group in theirs]
    gaps_ns = np.sort(np.concatenate([np.zeros(0, np.int64), *gaps]))
    return int(gaps_ns[len(gaps_ns) // 2]) if len(gaps_ns) else None


@per_rank
def _collectives(rank: Rank) -> dict[str | None, Frame]:
    """The type and end of each group's collectives, in order."""
    operators, types = rank.operators, types_or_names(rank)
    spans = Frame(end_ns=end_ns(operators), type=types, group=operators["group"])
    spans = spans.take(operators["is_communication"] & (spans["end_ns"] != UNKNOWN))
    types = spans["type"].compact()
    spans = spans.take(~types.where(lambda name: any(p in name.lower() for p in _POINT_TO_POINT)))
    groups = spans["group"]
    codes, firsts = np.unique(groups.codes, return_index=True)
    return {
        groups[int(first)]: spans.take(groups.codes == code)
        for code, first in zip(codes, firsts, strict=True)
    }


def _end_gaps_ns(ours: Frame, theirs: Frame) -> np.ndarray:
    """Pair collectives by their order, as the numbers in their names differ between ranks.

    A capture may begin a few collectives later than another, so a slipped pairing is taken if its
    gaps are clearly steadier.
    """
    types = Text.concat([ours["type"], theirs["type"]]).codes
    our_types, their_types = types[: len(ours)], types[len(ours) :]
    best_ns, least_spread_ns = np.zeros(0, np.int64), np.inf
    for slip in _SLIPS:
        mine = np.arange(max(slip, 0), min(len(ours), len(theirs) + slip))
        if len(mine) < (_FEWEST_TO_JUDGE if slip else 1):
            continue
        if (our_types[mine] == their_types[mine - slip]).mean() < 0.9:
            continue
        gaps_ns = ours["end_ns"][mine] - theirs["end_ns"][mine - slip]
        deviations_ns = gaps_ns - np.sort(gaps_ns)[len(gaps_ns) // 2]
        spread_ns = np.quantile(np.abs(deviations_ns), 0.75)
        if spread_ns * _CLEARLY_BETTER < least_spread_ns:
            best_ns, least_spread_ns = gaps_ns, spread_ns
    return best_ns
