"""`demo`: write the synthetic capture."""

import argparse
from pathlib import Path

from ascend_viewer.cli.options import whole_number
from ascend_viewer.demo import write_demo
from ascend_viewer.demo.kernel import write_kernel
from ascend_viewer.demo.serving_export import write_serving_demo
from ascend_viewer.files.atomic import unwritable
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError

MAX_OPERATORS = 100_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help=_("the folder to write in"))
    add = parser.add_mutually_exclusive_group().add_argument
    add("--serving", action="store_true", help=_("write a serving run instead of the training job"))
    add("--kernel", action="store_true", help=_("write a kernel's tuning rounds instead"))
    add(
        "--operators",
        type=whole_number,
        metavar="N",
        help=_("write one capture of N operators, about 1 KB each, instead of the four-rank job"),
    )


def run(options: argparse.Namespace) -> None:
    if options.operators is not None and not 1 <= options.operators <= MAX_OPERATORS:
        raise UsageError(_("--operators must be from 1 to {limit:,}.").format(limit=MAX_OPERATORS))
    try:
        if options.serving:
            write_serving_demo(options.output)
        elif options.kernel:
            write_kernel(options.output)
        else:
            write_demo(options.output, options.operators)
    except OSError as error:
        raise unwritable(options.output, error) from error
