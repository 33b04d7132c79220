"""The buffer's size against the tile length, which only the compiler knows."""

from dataclasses import replace
from typing import NamedTuple

from ascend_viewer.analysis.gather.buffer import (
    CEILING_BYTES,
    FLOOR_BYTES,
    Buffer,
    buffer_for,
    longest_tile,
    tile_length,
)
from ascend_viewer.analysis.gather.call import Gather


class Curve(NamedTuple):
    corners: list[tuple[float, float]]
    """Tile length and size, joined by straight lines."""
    chosen: tuple[int, int] | None
    """The point of the estimate."""
    longest_tile: int | None


def size_curve(gather: Gather, buffer: Buffer) -> Curve | None:
    """None for V2, which takes no tile length, and where the table's term is symbolic."""
    if buffer.formula != "V1" or not isinstance(table_bytes := buffer.table_term, int):
        return None
    single = buffer_for(replace(gather, tile_length=1), "V1")
    per_index = int(single.index_term or 0) if single else 0
    length, longest = tile_length(gather), longest_tile(gather)
    bounds = (FLOOR_BYTES, CEILING_BYTES) if per_index else ()
    knees = [(bound - table_bytes) / per_index for bound in bounds if bound > table_bytes]
    chosen = (length, int(buffer.size)) if isinstance(length, int) else None
    end = float(f"{1.15 * max([*knees, chosen[0] if chosen else 0, 10]):.2g}")
    corners = [
        (tile, min(CEILING_BYTES, max(FLOOR_BYTES, table_bytes + tile * per_index)))
        for tile in (0, *knees, end)
    ]
    return Curve(corners, chosen, longest)
