"""A launch's instructions and source lines, and which belong to which."""

from pathlib import Path

import numpy as np

from ascend_viewer.analysis.kernels.launch import rows_of_launch
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.text import Text
from ascend_viewer.model.file_names import natural_order
from ascend_viewer.model.kernel_schema import Activity
from ascend_viewer.model.scope import Scope

_LIBRARY = (
    r"(?i)/(tikcpp|tikcfw|ascend-toolkit|ascendc/(include|impl)|asc/(impl|include)|ccec_compiler"
    r"|bisheng\w*|site-packages|tl_templates|cann(-[\d.]+\w*)?)/|^/usr/(include|lib|local/ascend)"
)


def is_library(files: Text) -> np.ndarray:
    """Whether a file is the toolkit's or a framework's, as far as its path tells."""
    return files.matches(_LIBRARY)


def is_of_line(scope: Scope, addresses: np.ndarray, file: str, line: int | None) -> np.ndarray:
    """Which of these addresses hold an instruction of the line, or of code inlined there."""
    ranges = rows_of_launch(scope.rank, "line_addresses", scope.launch)
    is_line = ranges["line"] == line if line else ranges["line"] < 1
    ranges = ranges.take(ranges["file"].isin(file) & is_line)
    covered = Intervals.union_of(ranges["first"], ranges["last"] + 1)
    return covered.covered_ns(addresses, addresses + 1) > 0


def cores_with_code(scope: Scope, table: str) -> list[str | None]:
    """Returns the cores that have rows in `instructions` or `source_lines`.

    None stands for a file that names no core.
    """
    cores = rows_of_launch(scope.rank, table, scope.launch)["core"]
    named = sorted(cores.compact().labels, key=lambda core: natural_order(Path(core)))
    return [*named, *([] if cores.known.all() else [None])]


def rows_of_core(scope: Scope, table: str, core: str | None) -> Frame:
    rows = rows_of_launch(scope.rank, table, scope.launch)
    return rows.take(~rows["core"].known if core is None else rows["core"].isin(core))


def with_unexecuted_lines(lines: Frame, sources: dict[str, str]) -> Frame:
    """Adds the lines that cost nothing to the files whose text is known."""
    parts = [lines]
    for file in sources.keys() & lines["file"].compact().labels:
        numbers = np.arange(sources[file].rstrip().count("\n") + 1, dtype=np.int32) + 1
        numbers = np.setdiff1d(numbers, lines["line"][lines["file"].isin(file)])
        parts.append(Frame(file=Text.repeat(file, len(numbers)), line=numbers))
    return Frame.concat(parts)


def texts_of_lines(lines: Frame, sources: dict[str, str]) -> Text:
    """Each row's line of source, where `sources` has the text of its file."""
    texts = Text.repeat(None, len(lines))
    for file in sources.keys() & lines["file"].labels:
        listed = Text.of(line.rstrip().expandtabs(4) for line in sources[file].split("\n"))
        is_listed = lines["file"].isin(file) & (lines["line"] > 0) & (lines["line"] <= len(listed))
        texts = texts.fill(take_or_unknown(listed, np.where(is_listed, lines["line"] - 1, -1)))
    return texts


def longest_execution(scope: Scope, core: str | None, address: int) -> int | None:
    """Returns the row of `instruction_runs` in which an instruction took longest, if it ran."""
    executions = scope.rank.table("instruction_runs")
    is_wanted = (executions["launch"] == (scope.launch or 0)) & (executions["address"] == address)
    is_wanted &= ~executions["activity"].isin(Activity.CACHE_MISS)
    if core:
        is_wanted &= executions["core"].isin(core)
    rows = np.flatnonzero(is_wanted)
    return int(rows[executions["duration_ns"][rows].argmax()]) if len(rows) else None
