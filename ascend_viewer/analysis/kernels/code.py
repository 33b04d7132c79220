"""A launch's instructions and source lines, and which belong to which."""

import numpy as np

from ascend_viewer.analysis.kernels.launch import rows_of_launch
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.text import Text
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


def lines_at(scope: Scope, address: int) -> Frame:
    """The `file` and `line` of each frame around an instruction."""
    ranges = rows_of_launch(scope.rank, "line_addresses", scope.launch)
    ranges = ranges.take((ranges["first"] <= address) & (address <= ranges["last"]))
    return ranges.select("file", "line").take(group_rows(ranges["file"], ranges["line"]).first_rows)


def texts_of_lines(lines: Frame, sources: dict[str, str]) -> Text:
    """Each row's line of source, where `sources` has the text of its file."""
    texts = Text.repeat(None, len(lines))
    for file in sources.keys() & lines["file"].labels:
        listed = Text.of(line.rstrip().expandtabs(4) for line in sources[file].split("\n"))
        is_listed = lines["file"].isin(file) & (lines["line"] > 0) & (lines["line"] <= len(listed))
        texts = texts.fill(take_or_unknown(listed, np.where(is_listed, lines["line"] - 1, -1)))
    return texts
