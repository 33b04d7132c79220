"""`report`: write every table as CSV, and an HTML report."""

import argparse
from pathlib import Path

from ascend_viewer.cli.options import add_profile_options, print_notices, scope_from
from ascend_viewer.i18n import _
from ascend_viewer.reports.folder import write_report
from ascend_viewer.reports.time_pictures import Note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help=_("the folder to write in"))
    note = _("a note to show at the top of the page; may be repeated")
    add("--note", action="append", default=[], metavar="TEXT", help=note)
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    scope = scope_from(options, options.path)
    print_notices(write_report(scope, options.output, notes=[*map(Note, options.note)]))
