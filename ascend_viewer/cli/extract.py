"""`extract`: write the chosen steps and ranks as one file that opens like the profile."""

import argparse
from pathlib import Path

from ascend_viewer.cli.options import add_profile_options, print_notices, progress_line, scope_from
from ascend_viewer.i18n import _
from ascend_viewer.model.file_names import EXTRACT_SUFFIX
from ascend_viewer.reports.extract import write_extract
from ascend_viewer.store.inputs import Inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")
    output = _("the file to write, such as steps{suffix}").format(suffix=EXTRACT_SUFFIX)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=output)
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    scope = scope_from(options, options.path, across_ranks=True, needs_only_its_scope=True)
    Inputs([scope.profile]).protect(options.output)
    with progress_line(options.output.name) as progress:
        notices = write_extract(scope, options.output, progress)
    print_notices(scope.profile.notices, notices)
