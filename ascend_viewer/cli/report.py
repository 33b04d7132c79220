"""`report`: write every table as CSV and an HTML report, or one page that compares profiles."""

import argparse
from pathlib import Path

from ascend_viewer.cli.options import add_profile_options, print_notices, scope_from
from ascend_viewer.cli.sides import add_side_options, changes_from, has_side_options, sides_from
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.reports.comparison import FILE_NAMES, write_comparison
from ascend_viewer.reports.folder import write_report
from ascend_viewer.reports.time_pictures import Note

_FORMATS = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    candidates = _("profiles to compare with PATH, which is then the baseline")
    add("candidates", type=Path, nargs="*", metavar="CANDIDATE", help=candidates)
    output = _("the folder to write in; for a comparison also FILE.html or FILE.md")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help=output)
    add("--format", type=str.lower, choices=FILE_NAMES, help=_("of a comparison; by default html"))
    note = _("a note to show at the top of the page; may be repeated")
    add("--note", action="append", default=[], metavar="TEXT", help=note)
    add_profile_options(parser)
    add_side_options(parser)


def run(options: argparse.Namespace) -> None:
    if options.candidates:
        _compare(options)
    elif options.format == "markdown" or has_side_options(options):
        raise UsageError(_("These options are for a comparison. Give a baseline and a candidate."))
    else:
        scope = scope_from(options, options.path)
        print_notices(write_report(scope, options.output, notes=[*map(Note, options.note)]))


def _compare(options: argparse.Namespace) -> None:
    file, named = options.output, _FORMATS.get(options.output.suffix.lower())
    file_format = options.format or named or "html"
    changes = changes_from(options, sides_from(options, options.path), finds_pairs=True)
    for change in changes:
        change.require_durations()
    if not named:
        file /= FILE_NAMES[file_format]
        file.parent.mkdir(parents=True, exist_ok=True)
    write_comparison(changes, file, file_format, options.note)
