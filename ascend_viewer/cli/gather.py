"""`gather`: estimate the buffer of one Gather."""

import argparse
import json

from ascend_viewer.analysis.gather.calculator import calculate
from ascend_viewer.analysis.gather.wording import explain
from ascend_viewer.analysis.kernels.chips import DEFAULT_FAMILY
from ascend_viewer.cli.options import say
from ascend_viewer.i18n import _


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--table",
        required=True,
        metavar="DIMS",
        help=_("sizes, symbols or sums, such as 4000 or 2*s0"),
    )
    add("--table-type", required=True, metavar="T", help=_("such as FLOAT, FLOAT16 or BF16"))
    add("--indices", required=True, metavar="DIMS", help=_("such as 100,100 or s1,s2"))
    add("--index-type", required=True, metavar="T", help=_("INT32 or INT64"))
    add("--axis", type=int, default=-1, metavar="N", help=_("by default the last"))
    add("--output", metavar="DIMS", help=_("by default it follows from the table and the indices"))
    add("--tile-length", metavar="L", help=_("by default the output's last dimension"))
    add(
        "--set",
        action="append",
        default=[],
        metavar="SYMBOL=N",
        help=_("give a symbol a value, or a range such as s0=1..64; repeatable"),
    )
    add("--chip", default=DEFAULT_FAMILY, metavar="NAME", help=_("by default 910B"))
    add("--json", action="store_true", help=_("print JSON"))


def run(options: argparse.Namespace) -> None:
    calculation = calculate(
        *(options.table, options.table_type, options.indices, options.index_type),
        *(options.axis, options.output, options.tile_length, options.chip, options.set),
    )
    gather, result, chip = calculation
    if options.json:
        if result.buffer and result.buffer.formula == "V1" and result.buffer.remark:
            say(_(result.buffer.remark))
        print(json.dumps(calculation.document, indent=2))
        return
    said = explain(gather, chip)
    print(*filter(None, (said.headline, said.size, said.fusion)), sep="\n")
    for title, value in said.lines:
        print(f"  {title}: {value}")
