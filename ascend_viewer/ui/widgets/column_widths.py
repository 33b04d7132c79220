"""Sharing a table's width among its columns."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

_SCROLLED_TEXT_PX = 260
_MOST_STRETCH = 3


class Need(NamedTuple):
    """The widths of one column, from the narrowest that will do."""

    least_px: int
    """With its text cut short and its title on two lines."""
    cells_px: int
    """With its cells whole."""
    all_px: int
    """With its title on one line too."""


def fitted_widths(needs: Sequence[Need], room_px: int) -> list[int]:
    """Fits columns into a width: titles wrap first, then long texts are cut, then it scrolls."""
    if (all_px := sum(need.all_px for need in needs)) <= room_px:
        return _stretched([need.all_px for need in needs], min(room_px, all_px * _MOST_STRETCH))
    if sum(need.cells_px for need in needs) <= room_px:
        return _stretched([need.cells_px for need in needs], room_px)

    def capped(cap_px: int) -> list[int]:
        return [max(need.least_px, min(need.cells_px, cap_px)) for need in needs]

    if sum(capped(0)) > room_px:
        return capped(_SCROLLED_TEXT_PX)
    fits_px = bisect_right(range(room_px + 1), room_px, key=lambda px: sum(capped(px))) - 1
    return _stretched(capped(fits_px), room_px)


def _stretched(widths_px: list[int], room_px: int) -> list[int]:
    edges_px = [edge_px * room_px // sum(widths_px) for edge_px in accumulate(widths_px)]
    return [right_px - left_px for left_px, right_px in pairwise([0, *edges_px])]
