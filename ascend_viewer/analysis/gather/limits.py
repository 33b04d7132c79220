"""How a V1 buffer grows with the tile length and the symbols, from its floor to its ceiling."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ascend_viewer.analysis.gather.buffer import (
    CEILING_BYTES,
    FLOOR_BYTES,
    clamped,
    possible_tiles,
    tile_length,
    v1_need,
)
from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.sizes import (
    ANY,
    MAX_SIZE,
    Size,
    Span,
    grows_with,
    span_of,
    symbols_in,
)

_TILE = ""
"""The tile length as a symbol: a name that no other can have."""
_CURVE_POINTS = 60


class Curve(NamedTuple):
    symbol: str | None
    """What runs along its axis; None for the tile length."""
    corners: list[tuple[int, int]]
    """Pairs of a value and the size in bytes, joined by straight lines."""
    chosen: tuple[int, int] | None
    """The point of the estimate."""
    possible: Span


@dataclass(frozen=True)
class Growth:
    """How the needed bytes grow with one symbol, while the others keep their least values."""

    symbol: str | None
    """None for the tile length."""
    need: Size
    held: Mapping[str, Span]
    assumed: Mapping[str, int]
    """The values of the held symbols that could also be greater."""
    possible: Span
    chosen: int | None

    def need_at(self, value: int) -> int:
        return span_of(self.need, {**self.held, self.symbol or _TILE: Span(value, value)}).least

    @property
    def last_at_floor(self) -> int | None:
        """The greatest value that gives the floor: -1 if none does, None if all do."""
        first = self._first_with(FLOOR_BYTES + 1)
        return None if first is None else first - 1

    @property
    def first_at_ceiling(self) -> int | None:
        return self._first_with(CEILING_BYTES)

    @property
    def curve(self) -> Curve:
        last, first = self.last_at_floor, self.first_at_ceiling
        knees = [knee for knee in (last, first) if knee is not None and knee > 0]
        end = int(float(f"{1.15 * max([*knees, self.chosen or 0, 10]):.2g}"))
        values = {*knees, *(end * step // _CURVE_POINTS for step in range(_CURVE_POINTS + 1))}
        corners = [(value, clamped(self.need_at(value))) for value in sorted(values)]
        chosen = None if self.chosen is None else (self.chosen, clamped(self.need_at(self.chosen)))
        return Curve(self.symbol, corners, None if self.assumed else chosen, self.possible)

    def _first_with(self, need_bytes: int) -> int | None:
        first = bisect_left(range(MAX_SIZE), need_bytes, key=self.need_at)
        return first if first < MAX_SIZE else None


def size_range(gather: Gather) -> tuple[int, int]:
    """The least and greatest size over the possible tile lengths and values of the symbols."""
    need = v1_need(replace(gather, tile_length=_TILE))
    least, greatest = span_of(need, gather.spans | {_TILE: possible_tiles(gather)})
    return clamped(least), CEILING_BYTES if greatest is None else clamped(greatest)


def growths(gather: Gather) -> list[Growth]:
    """Returns a growth for each symbol that only raises the need, and last for the tile length."""
    need, spans = v1_need(gather), gather.spans
    found = [
        _growth(name, need, spans, gather.ranges.get(name, ANY), spans.get(name, ANY))
        for name in symbols_in([need])
        if grows_with(need, name)
    ]
    by_tile = v1_need(replace(gather, tile_length=_TILE))
    if _TILE in symbols_in([by_tile]):
        tiles = possible_tiles(replace(gather, tile_length=None))
        found.append(_growth(_TILE, by_tile, spans, tiles, span_of(tile_length(gather), spans)))
    return found


def _growth(name: str, need: Size, spans: Mapping[str, Span], allowed: Span, given: Span) -> Growth:
    others = {other: spans.get(other, ANY) for other in symbols_in([need]) if other != name}
    # A factor of 0 would hide the growth, so an open symbol is held at 1 at least.
    assumed = {other: max(span.least, 1) for other, span in others.items() if span.value is None}
    held = others | {other: Span(value, value) for other, value in assumed.items()}
    possible = given if name != _TILE and given.value is None else allowed
    return Growth(name or None, need, held, assumed, possible, given.value)
