"""Where a command's table goes, and in which format."""

import argparse
import sys
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.reports.formats import WRITERS, format_of, save_view, with_units_in_keys
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.query import View


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help=_("write to a file"))
    add(
        "--format",
        type=str.lower,
        choices=WRITERS,
        help=_("by default the one that FILE's name ends in, or else csv"),
    )
    add("--units", action="store_true", help=_("put each column's unit in its header"))


class Output:
    """Writes a command's table to a file or to standard output.

    It is made before the profile is read, so that a wrong format is refused early.
    """

    def __init__(self, options: argparse.Namespace) -> None:
        self._file = None if options.output == Path("-") else options.output
        self._format = options.format or (format_of(self._file) if self._file else "csv")
        self._has_units = options.units
        if self._format == "parquet" and not self._file and sys.stdout.isatty():
            raise UsageError(_("Parquet is not text. Give -o FILE, or redirect the output."))

    def write(self, view: View, inputs: Inputs, markdown_lead: str = "") -> None:
        """Writes the table, and flushes it so that it comes before any message that follows."""
        lead = markdown_lead.encode(errors="replace") if self._format == "markdown" else b""
        view = with_units_in_keys(view) if self._has_units else view
        if self._file:
            inputs.protect(self._file)
            save_view(view, self._file, self._format, lead)
        else:
            sys.stdout.buffer.write(lead)
            WRITERS[self._format](view, sys.stdout.buffer)
            sys.stdout.buffer.flush()
