"""`gather`: estimate the buffer of one Gather."""

import argparse
import json
from typing import Any

from ascend_viewer.analysis.gather.buffer import formula_for
from ascend_viewer.analysis.gather.call import (
    Gather,
    checked_axis,
    gathered,
    parse_size,
    parse_sizes,
    parse_type,
)
from ascend_viewer.analysis.gather.verdict import Estimate, estimate
from ascend_viewer.analysis.gather.wording import estimate_lines
from ascend_viewer.analysis.kernels.chips import DEFAULT_FAMILY, Chip, chip_named
from ascend_viewer.cli.options import say
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--table", required=True, metavar="DIMS", help=_("sizes or symbols, such as 4000 or s0"))
    add("--table-type", required=True, metavar="T", help=_("such as FLOAT, FLOAT16 or BF16"))
    add("--indices", required=True, metavar="DIMS", help=_("such as 100,100 or s1,s2"))
    add("--index-type", required=True, metavar="T", help=_("INT32 or INT64"))
    add("--axis", type=int, default=-1, metavar="N", help=_("by default the last"))
    add("--output", metavar="DIMS", help=_("by default what the table and the indices give"))
    add("--tile-length", metavar="L", help=_("by default the output's last dimension"))
    add("--chip", default=DEFAULT_FAMILY, metavar="NAME", help=_("by default 910B"))
    add("--json", action="store_true", help=_("print JSON"))


def run(options: argparse.Namespace) -> None:
    gather, chip = _gather(options), chip_named(options.chip)
    result = estimate(gather, chip)
    if result.buffer is None and formula_for(chip):
        raise UsageError(result.why_no_buffer)
    if options.json:
        if result.buffer and result.buffer.formula == "V1" and result.buffer.remark:
            say(_(result.buffer.remark))
        print(json.dumps(_document(gather, result, chip), indent=2))
        return
    print(result.verdict, result.reason, sep="\n")
    for title, value in estimate_lines(gather, result, chip):
        print(f"  {title}: {value}")


def _gather(options: argparse.Namespace) -> Gather:
    table, indices = parse_sizes(options.table), parse_sizes(options.indices)
    axis = checked_axis(options.axis, table)
    output = options.output
    return Gather(
        table=table,
        table_type=parse_type(options.table_type),
        indices=indices,
        index_type=parse_type(options.index_type),
        output=gathered(table, indices, axis) if output is None else parse_sizes(output),
        axes=(axis,),
        tile_length=None if options.tile_length is None else parse_size(options.tile_length),
    )


def _document(gather: Gather, result: Estimate, chip: Chip) -> dict[str, Any]:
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
    }
