"""Where a command's table goes."""

import sys
from pathlib import Path

from ascend_viewer.reports.csv import save_csv, write_csv
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.query import View


def output_csv(view: View, file: Path | None, inputs: Inputs) -> None:
    """Without a file, or with `-`, to standard output, ahead of any message that follows."""
    if file and file != Path("-"):
        inputs.protect(file)
        save_csv(view, file)
    else:
        write_csv(view, sys.stdout.buffer)
        sys.stdout.buffer.flush()
