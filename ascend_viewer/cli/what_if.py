"""`what-if`: predict the steps if some operators, or the host, were faster."""

import argparse
from pathlib import Path

from ascend_viewer.analysis.critical.choosing import factor_of, speedup_of
from ascend_viewer.cli.options import add_profile_options, scope_from, valid_text
from ascend_viewer.cli.output import Output, add_output_options
from ascend_viewer.cli.rows import add_row_options, print_rows
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.definitions.critical import what_if_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    add(
        "--faster",
        type=valid_text,
        action="append",
        default=[],
        metavar="TYPE=K",
        help=_(
            "operators of this type run K times as fast; K may be inf, TYPE may hold *; repeatable"
        ),
    )
    add(
        "--faster-block",
        type=valid_text,
        action="append",
        default=[],
        metavar="BLOCK=K",
        help=_("likewise for a block of the model, such as attention, mlp or moe"),
    )
    add("--host", default="1", metavar="K", help=_("the host works K times as fast"))
    add_row_options(parser)
    add_output_options(parser)
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    output, types, host = Output(options), _factors(options.faster), factor_of(options.host)
    blocks = _factors(options.faster_block)
    scope = scope_from(options, options.path)
    table = what_if_table(scope, speedup_of(scope, types, host, blocks))
    print_rows(table, scope, options, output)


def _factors(settings: list[str]) -> dict[str, float]:
    factors = {}
    for setting in settings:
        name, _sign, factor = setting.rpartition("=")
        if not name.strip():
            message = _("{text} needs a name and a factor, such as MatMul=2.")
            raise UsageError(message.format(text=repr(setting)))
        factors[name.strip()] = factor_of(factor)
    return factors
