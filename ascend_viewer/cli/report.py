"""`report`: write every table as CSV, and an HTML report."""

import argparse
from pathlib import Path

from ascend_viewer.cli.options import add_profile_options, print_notices, scope_from
from ascend_viewer.i18n import _
from ascend_viewer.reports.folder import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help=_("the folder to fill"))
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    scope = scope_from(options, options.path)
    print_notices(write_report(scope, options.output))
