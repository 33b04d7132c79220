"""What the HTML pages share: their templates, and tables as text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING

from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import ngettext
from ascend_viewer.tables.cells import display, duration_text, for_screen
from ascend_viewer.tables.query import View
from ascend_viewer.tables.table import Column

if TYPE_CHECKING:
    import jinja2

_EXCERPT_ROWS = 20
_LONGEST_CELL = 300


@dataclass(frozen=True)
class Excerpt:
    """The first rows of a table, as text."""

    columns: Sequence[Column]
    rows: list[list[str]]
    row_count: int

    @classmethod
    def of(cls, view: View, at_most: int = _EXCERPT_ROWS) -> Excerpt:
        data = view.table.data
        columns = [for_screen(column, data) for column in view.columns if not column.hidden]
        rows = [
            [display(column, cell(data[column.key], row))[:_LONGEST_CELL] for column in columns]
            for row in view.rows[:at_most].tolist()
        ]
        return cls(columns, rows, len(view))

    @property
    def extent(self) -> str:
        text = ngettext("{count:,} of {total:,} row", "{count:,} of {total:,} rows", self.row_count)
        return text.format(count=len(self.rows), total=self.row_count)


def templates() -> jinja2.Environment:
    import jinja2

    folder = resources.files("ascend_viewer.resources") / "report"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (folder / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["duration"] = duration_text
    return environment
