"""The options of every command that reads a profile, and its messages on standard error."""

import argparse
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from ascend_viewer.cli.streams import terminal_width
from ascend_viewer.i18n import _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.scope import ROW_FILTERS, Scope
from ascend_viewer.store.choosing import choose_profile, choose_ranks, choose_scope, step_span
from ascend_viewer.store.profiles import ensure_readable, open_profiles
from ascend_viewer.tables.definitions.summary import in_order_of_severity

T = TypeVar("T")

_LATEST_MS = 1e12


def add_profile_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(_("what to look at")).add_argument
    add("--run", type=int, metavar="N", help=_("one of several runs, from 0; -1 is the newest"))
    add("--rank", type=int, metavar="N", help=_("the rank; by default the first"))
    add("--device", type=int, metavar="N", help=_("the device; by default the first"))
    add(
        "--step",
        type=valid_text,
        metavar="N",
        help=_("only this step, a span A:B, the steady steps (steady), or a kind such as decode"),
    )
    add(
        "--model",
        type=valid_text,
        metavar="ID",
        help=_("only this graph-mode model, by id or name"),
    )
    add("--phase", metavar="NAME", help=_("only this phase, such as backward or decode"))
    add("--layer", type=int, metavar="N", help=_("only this layer, from 0"))
    add("--block", metavar="NAME", help=_("only this block, such as attention or head"))
    add("--range", type=_range_ms, metavar="START:END", help=_("only this time range, in ms"))
    add("--launch", type=int, metavar="N", help=_("one launch of an msprof op capture, from 0"))
    add("--chip", metavar="NAME", help=_("the chip to assume, such as 910B3"))
    add("--cluster", metavar="ADDRESS", help=_("a Dask scheduler for work across ranks"))


def whole_number(text: str) -> int:
    """An argparse type for counts."""
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(_("{text} is not a whole number").format(text=text))
    return int(text)


def valid_text(text: str) -> str:
    """An argparse type for text to look for: bytes that the locale could not decode are UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def profiles_in(path: Path, columns: frozenset[str] | None = None) -> list[Profile]:
    return open_profiles([path], run_with_progress, columns)


def scope_from(
    options: argparse.Namespace,
    path: Path,
    *,
    across_ranks: bool = False,
    columns: frozenset[str] | None = None,
    needs_only_its_scope: bool = False,
) -> Scope:
    """Open `path` and narrow it, saying on standard error what was chosen by default."""
    profiles = profiles_in(path, columns)
    if needs_only_its_scope and len(profiles) == 1:
        profiles = [_narrowed(options, profiles[0], across_ranks, columns)]
    scope = scope_in(options, chosen_profile(options, profiles))
    if not across_ranks:
        say_default_rank(scope)
    return scope


def _narrowed(
    options: argparse.Namespace,
    profile: Profile,
    across_ranks: bool,
    columns: frozenset[str] | None,
) -> Profile:
    """Returns a profile that reads of large captures only what the chosen steps or range need."""
    has_parts = any(getattr(options, name) is not None for name in ROW_FILTERS)
    if (options.step, options.range) == (None, None) or has_parts or options.device is not None:
        return profile
    from ascend_viewer.store.partial import Bounds, narrowed
    from ascend_viewer.store.rank_summaries import FEW_RANKS

    if options.step is None:
        first_ms, last_ms = (min(max(time_ms, 0), _LATEST_MS) for time_ms in options.range)
        bounds = Bounds(first_ms * 1e6, last_ms * 1e6, are_steps=False)
    elif steps := step_span(options.step):
        bounds = Bounds(*steps, are_steps=True)
    else:
        return profile
    for rank in choose_ranks(profile, options.rank, None)[: FEW_RANKS if across_ranks else 1]:
        profile = narrowed(profile, rank, bounds, columns)
    return profile


def chosen_profile(options: argparse.Namespace, profiles: list[Profile]) -> Profile:
    profile = choose_profile(profiles, options.run)
    ensure_readable(profile)
    if options.run is None and len(profiles) > 1:
        message = _("Showing run {run} ({name}) of {count}; choose another with --run.")
        say(message.format(run=profile.run_index, name=profile.name, count=len(profiles)))
    return profile


def say_default_rank(scope: Scope) -> None:
    if len(scope.ranks) > 1:
        message = _("Showing {rank}, the first of {count}; choose another with --rank or --device.")
        say(message.format(rank=scope.rank.label, count=len(scope.ranks)))


def scope_in(options: argparse.Namespace, profile: Profile) -> Scope:
    return choose_scope(
        profile,
        rank=options.rank,
        device=options.device,
        step=options.step,
        model=options.model,
        phase=options.phase,
        layer=options.layer,
        block=options.block,
        range_ms=options.range,
        launch=options.launch,
        chip=options.chip,
        cluster=options.cluster,
    )


def say(message: str) -> None:
    with suppress(OSError):  # the result is still wanted if standard error is closed
        print(message, file=sys.stderr)


def print_notices(*groups: Iterable[Notice]) -> None:
    notices = in_order_of_severity([notice for group in groups for notice in group])
    for line in dict.fromkeys(f"{notice.severity_name}: {notice.message}" for notice in notices):
        say(line)


@contextmanager
def progress_line(label: str) -> Iterator[Progress]:
    """A percentage on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    # Spaces erase the line, because Windows' console prints an escape sequence as it is.
    blank = " " * terminal_width(f"{label} 100%")
    try:
        yield lambda share: print(f"\r{label} {share:4.0%}", end="", file=sys.stderr, flush=True)
    finally:
        print(f"\r{blank}\r", end="", file=sys.stderr, flush=True)


def run_with_progress(label: str, job: Callable[..., T], *arguments: Any) -> T:
    with progress_line(label) as progress:
        return job(*arguments, progress)


def _range_ms(text: str) -> tuple[float, float]:
    try:
        first, last = text.split(":")
        start, end = float(first or 0), float(last or math.inf)
    except ValueError:
        start = end = math.nan
    if not start < end:
        raise argparse.ArgumentTypeError(
            _("give START:END in ms, the start first, such as 12.4:18.9")
        )
    return start, end
