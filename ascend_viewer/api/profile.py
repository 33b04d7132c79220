"""An open profile, as scripts and notebooks see it."""

from __future__ import annotations

import html
import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from ascend_viewer.api.frames import data_frame
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.choosing import choose_profile, choose_scope
from ascend_viewer.store.profiles import ensure_readable, open_profiles
from ascend_viewer.tables.catalog import find_table, tables_with_data
from ascend_viewer.tables.cells import display
from ascend_viewer.tables.definitions.summary import (
    RankSummary,
    in_order_of_severity,
    rank_notices,
    summarise,
)
from ascend_viewer.tables.query import Query, view_of

if TYPE_CHECKING:
    import pandas as pd

_SUMMARY = Query(top=5, columns=("opType", "accCore", "count", "totalTime", "share"))


class ScopeOptions(TypedDict, total=False):
    """The commands' options of the same names."""

    rank: int | None
    device: int | None
    step: int | str | tuple[int | None, int | None] | None
    """A number, a span such as (2, 5) or "2:5", "steady", or a kind such as "decode"."""
    model: int | str | None
    phase: str | None
    layer: int | None
    block: str | None
    range: tuple[float | None, float | None] | None
    """In ms. An end that is None is open."""
    launch: int | None
    chip: str | None


class RunEntry(NamedTuple):
    name: str
    path: Path


def open_profile(path: str | PathLike[str], run: int | None = None) -> OpenProfile:
    """Open a folder, file or archive; `run` picks among unrelated runs in it, from 0.

    -1 is the newest run. Raises `ProfileError` if nothing can be read.
    """
    profile = choose_profile(open_profiles([path]), run)
    ensure_readable(profile)
    return OpenProfile(profile)


class OpenProfile:
    """One run. Data is imported, in this process, when it is first asked for."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    @property
    def runs(self) -> list[RunEntry]:
        """Every run in the path that was opened, each with its `name` and `path`."""
        return [RunEntry(run.name, run.path) for run in self._profile.found]

    @property
    def run(self) -> int:
        """This one's position in `runs`."""
        return self._profile.run_index

    @property
    def ranks(self) -> list[RankSummary]:
        """Each has `rank`, `device`, `chip`, `level`, `operators` and `steps`; None is unknown."""
        return [summarise(Scope(self._profile, rank)) for rank in self._profile.ranks]

    @property
    def notices(self) -> list[Notice]:
        """Each has `code`, `severity`, `file`, `count` and `message`."""
        notices = list(self._profile.notices)
        for rank in self._profile.ranks:
            rank.read_everything()
            notices += rank_notices(rank)
        return in_order_of_severity(notices)

    @property
    def tables(self) -> list[str]:
        """The names of the tables that have data on the first rank."""
        return [spec.name for spec, _table in tables_with_data(scope_of(self, {}))]

    def table(self, name: str, **scope: Unpack[ScopeOptions]) -> pd.DataFrame:
        """The columns, units and order of the `table` command."""
        chosen = scope_of(self, scope)
        return data_frame(find_table(name, chosen).build(chosen))

    def sql(
        self, query: str, *, all_ranks: bool = False, **scope: Unpack[ScopeOptions]
    ) -> pd.DataFrame:
        """One read-only query over the tables, as the `sql` command runs it."""
        from ascend_viewer.tables.sql.running import run_sql

        return data_frame(run_sql(scope_of(self, scope), query, all_ranks))

    def what_if(
        self,
        faster: Mapping[str, float] | None = None,
        *,
        blocks: Mapping[str, float] | None = None,
        host: float = 1,
        **scope: Unpack[ScopeOptions],
    ) -> pd.DataFrame:
        """Each step if these operator types, these blocks or the host were so many times as fast.

        It is the `what-if` command's estimate, and `attrs["notices"]` says what it assumes. Raises
        `ProfileError` where the capture cannot tell.
        """
        from ascend_viewer.analysis.critical.choosing import speedup_of
        from ascend_viewer.tables.definitions.critical import what_if_table

        chosen = scope_of(self, scope)
        table = what_if_table(chosen, speedup_of(chosen, faster or {}, host, blocks))
        steps = data_frame(table)
        steps.attrs["notices"] = [notice.message for notice in table.notices]
        return steps

    def __repr__(self) -> str:
        return f"<profile {self._profile.name!r}: {', '.join(self._extent())}>"

    def _repr_html_(self) -> str:
        """For notebooks: what it is, and the first rank's most costly types."""
        scope = scope_of(self, {})
        lines = [" · ".join(self._extent())]
        if self._profile.ranks:
            lines.append(f"{scope.rank.label}: {summarise(scope).line}")
        view = view_of(find_table("operator-types").build(scope), _SUMMARY)
        rows = [_html_row("th", [column.heading for column in view.columns])]
        for cells in map(view.table.data.row, view.rows):
            rows.append(_html_row("td", [display(c, cells[c.key]) for c in view.columns]))
        heading = f"<b>{html.escape(self._profile.name)}</b>"
        table = f"<table>{''.join(rows)}</table>" if view else ""
        return f"<p>{'<br>'.join([heading, *map(html.escape, lines)])}</p>{table}"

    def _extent(self) -> list[str]:
        count, runs = len(self._profile.ranks), len(self.runs)
        parts = [ngettext("{count:,} rank", "{count:,} ranks", count).format(count=count)]
        if runs > 1:
            parts.append(_("run {run} of the {count:,} in .runs").format(run=self.run, count=runs))
        return parts


def scope_of(profile: OpenProfile, options: ScopeOptions) -> Scope:
    if unknown := options.keys() - ScopeOptions.__annotations__.keys():
        valid = ", ".join(ScopeOptions.__annotations__)
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}; the options are: {valid}")
    return choose_scope(
        profile._profile,
        rank=options.get("rank"),
        device=options.get("device"),
        step=options.get("step"),
        model=options.get("model"),
        phase=options.get("phase"),
        layer=options.get("layer"),
        block=options.get("block"),
        range_ms=_range_ms(options.get("range")),
        launch=options.get("launch"),
        chip=options.get("chip"),
    )


def _range_ms(ends: tuple[float | None, float | None] | None) -> tuple[float, float] | None:
    if ends is None:
        return None
    try:
        start, end = ends
        return float(start or 0), math.inf if end is None else float(end)
    except (TypeError, ValueError) as error:
        message = _("A range is a pair of times in ms, such as (12.4, 18.9) or (None, 5).")
        raise UsageError(message) from error


def _html_row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"
