"""What `ascend-viewer PATH` prints where there is no display, as over SSH."""

import shlex
from pathlib import Path

from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.cli.options import print_notices, profiles_in, say
from ascend_viewer.cli.streams import terminal_width
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import readable_first
from ascend_viewer.store.workspace import SUFFIX, load_workspace
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.cells import display, duration_text
from ascend_viewer.tables.definitions.summary import scope_notices, summarise
from ascend_viewer.tables.query import Query, View, view_of

_TOP = Query(top=10, columns=("opType", "accCore", "count", "totalTime", "avgTime", "share"))
_WIDEST_CELL = 48


def print_summary(paths: list[Path], with_demo: bool) -> None:
    paths = [found for path in paths for found in _profile_paths(path)]
    if with_demo:
        from ascend_viewer.demo.cached import cached_demo

        paths = [cached_demo(), *paths]
    if not paths:
        raise UsageError(
            _("There is no display for the window. Give a PATH or --demo for a summary, or --help.")
        )
    found = [readable_first(profiles_in(path)) for path in paths]
    say(_("There is no display for the window, so here is a summary instead."))
    for path, profiles in zip(paths, found, strict=True):
        _print_profile(profiles[0], len(profiles))
        command = "report" if profiles[0].ranks else "graph"
        arguments = shlex.quote(str(path)) + (" -o report" if profiles[0].ranks else "")
        print("\n" + _("For the full report, run:") + f"\n  ascend-viewer {command} {arguments}")


def _profile_paths(path: Path) -> list[Path]:
    if path.suffix != SUFFIX:
        return [path]
    saved = (name for profile in load_workspace(path).profiles for name in profile.paths)
    return [Path(name) for name in dict.fromkeys(saved)]


def _print_profile(profile: Profile, run_count: int) -> None:
    print(f"\n{profile.name}")
    if run_count > 1:
        print(
            _("This is one of {count} runs; the info command lists them.").format(count=run_count)
        )
    if not profile.ranks:
        print(_("It holds only graph dumps."))
        return
    scope = Scope(profile, profile.ranks[0])
    of_several = _(" (the first of {count})").format(count=len(profile.ranks))
    print(
        f"{scope.rank.label}{of_several if len(profile.ranks) > 1 else ''}: {summarise(scope).line}"
    )
    _print_breakdown(scope)
    table = find_table("operator-types").build(scope)
    print(
        "\n" + ("\n".join(_lines(view_of(table, _TOP))) if table else table.why_empty), flush=True
    )
    print_notices(scope_notices(scope))


def _print_breakdown(scope: Scope) -> None:
    overlap = overlap_in(scope)
    if whole_ns := overlap.window.total_ns:
        parts = {
            _("Computing"): overlap.computing.total_ns,
            _("Exposed communication"): overlap.not_overlapped.total_ns,
            _("Idle"): overlap.free.total_ns,
        }
        print(
            " · ".join(
                f"{name} {duration_text(ns)} ({ns / whole_ns:.1%})" for name, ns in parts.items()
            )
        )


def _lines(view: View) -> list[str]:
    columns = []
    for column in view.columns:
        values = view.values(column.key)
        cells = [column.heading, *(display(column, cell(values, row)) for row in range(len(view)))]
        cells = [*map(_one_short_line, cells)]
        widest = max(map(terminal_width, cells))
        pad = str.rjust if column.is_numeric else str.ljust
        columns.append([pad(text, len(text) + widest - terminal_width(text)) for text in cells])
    return ["  ".join(line) for line in zip(*columns, strict=True)]


def _one_short_line(text: str) -> str:
    """Shortens a text, and drops control characters, which a terminal would obey."""
    text = text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"
    return "".join(letter if letter.isprintable() else " " for letter in text)
