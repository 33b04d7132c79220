"""One Gather, described as users type it, for the `gather` command and the API."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from ascend_viewer.analysis.gather.buffer import formula_for
from ascend_viewer.analysis.gather.call import Gather, checked_axis, gathered
from ascend_viewer.analysis.gather.limits import growths
from ascend_viewer.analysis.gather.parsing import parse_size, parse_sizes, parse_type, parse_values
from ascend_viewer.analysis.gather.verdict import Estimate, estimate
from ascend_viewer.analysis.kernels.chips import Chip, chip_named
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError


class Calculation(NamedTuple):
    gather: Gather
    result: Estimate
    chip: Chip

    @property
    def document(self) -> dict[str, Any]:
        """What `gather --json` prints."""
        gather, result, chip = self
        buffer = result.buffer
        return {
            **{key: getattr(buffer, key, None) for key in ("formula", "need", "size", "bound")},
            "fused": result.fused,
            "reason": result.reason,
            "chip": chip.name,
            "axis": gather.axis,
            "tableTerm": buffer and buffer.table_term,
            "indexTerm": buffer and buffer.index_term,
            "share": result.share and round(result.share, 3),
            "path": buffer and buffer.path and _(buffer.path),
            "leastSize": result.extent and result.extent[0],
            "greatestSize": result.extent and result.extent[1],
            "limits": [
                {
                    "symbol": growth.symbol,
                    "floorUpTo": None if growth.last_at_floor == -1 else growth.last_at_floor,
                    "ceilingFrom": growth.first_at_ceiling,
                    "assuming": dict(growth.assumed),
                }
                for growth in (growths(gather) if buffer and buffer.formula == "V1" else ())
            ],
        }


def calculate(
    table: str,
    table_type: str,
    indices: str,
    index_type: str,
    axis: int,
    output: str | None,
    tile_length: str | None,
    chip_name: str,
    values: Iterable[str] = (),
) -> Calculation:
    """Parses a Gather and estimates its buffer. Raises `UsageError` if either fails."""
    table_sizes, index_sizes = parse_sizes(table), parse_sizes(indices)
    axis = checked_axis(axis, table_sizes)
    gather = Gather(
        table=table_sizes,
        table_type=parse_type(table_type),
        indices=index_sizes,
        index_type=parse_type(index_type),
        output=gathered(table_sizes, index_sizes, axis) if output is None else parse_sizes(output),
        axes=(axis,),
        tile_length=None if tile_length is None else parse_size(tile_length),
    )
    gather = replace(gather, values=parse_values(values, gather.symbols))
    chip = chip_named(chip_name)
    result = estimate(gather, chip)
    if result.buffer is None and formula_for(chip):
        raise UsageError(result.why_no_buffer)
    return Calculation(gather, result, chip)
