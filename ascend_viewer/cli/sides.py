"""The options that choose the two sides of a comparison, for `compare` and `report`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ascend_viewer.cli.options import print_notices, scope_from, valid_text, whole_number
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.compare.change import Change

FIND_PAIRS = "auto"

_OWN_OPTIONS = ("run", "rank", "device", "step", "model", "launch")


def add_side_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pair",
        type=_pair,
        action="append",
        default=[],
        metavar="OLD=NEW",
        help=_("treat two names as one kernel; auto pairs by position and shape; repeatable"),
    )
    parser.add_argument(
        "--iterations",
        type=_count,
        metavar="N",
        help=_("how many iterations each side ran, where its steps are not marked"),
    )
    own = parser.add_argument_group(
        _("options for the baseline, where it differs from the candidate")
    )
    for name in _OWN_OPTIONS:
        own.add_argument(
            f"--baseline-{name}",
            type=str if name in ("model", "step") else int,
            metavar="ID" if name == "model" else "N",
            help=_("replaces --{option} for the baseline").format(option=name),
        )
    own.add_argument(
        "--baseline-iterations",
        type=_count,
        metavar="N",
        help=_("replaces --{option} for the baseline").format(option="iterations"),
    )


def has_side_options(options: argparse.Namespace) -> bool:
    own = (getattr(options, f"baseline_{name}") for name in (*_OWN_OPTIONS, "iterations"))
    return bool(options.pair or options.iterations) or any(value is not None for value in own)


def sides_from(options: argparse.Namespace, baseline: Path) -> list[Scope]:
    """The baseline, and then the candidates."""
    before = _side(_baseline_options(options), baseline)
    return [before, *(_side(options, path) for path in options.candidates)]


def changes_from(
    options: argparse.Namespace, sides: Sequence[Scope], finds_pairs: bool
) -> list[Change]:
    """Returns a change for each candidate. Raises `ProfileError` for a side without operators."""
    before, *candidates = sides
    pairs = dict(pair for pair in options.pair if pair != FIND_PAIRS)
    finds_pairs |= FIND_PAIRS in options.pair
    iterations = options.baseline_iterations or options.iterations, options.iterations
    changes = [Change(before, after, pairs, finds_pairs, iterations) for after in candidates]
    for change in changes:
        change.check()
    print_notices(*(part.notices for scope in sides for part in (scope.profile, scope.rank)))
    return changes


def _baseline_options(options: argparse.Namespace) -> argparse.Namespace:
    own = {name: getattr(options, f"baseline_{name}") for name in _OWN_OPTIONS}
    given = {name: value for name, value in own.items() if value is not None}
    if given.keys() & {"rank", "device"}:  # either one picks a rank, so they go together
        given = {"rank": None, "device": None} | given
    return argparse.Namespace(**vars(options) | given)


def _side(options: argparse.Namespace, path: Path) -> Scope:
    try:
        return scope_from(options, path)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error


def _pair(text: str) -> tuple[str, str] | str:
    old, _sign, new = (part.strip() for part in valid_text(text).partition("="))
    if text != FIND_PAIRS and not (old and new):
        raise argparse.ArgumentTypeError(_("give OLD=NEW, or auto"))
    return text if text == FIND_PAIRS else (old, new)


def _count(text: str) -> int:
    if not 0 < (count := whole_number(text)) < 2**31:
        raise argparse.ArgumentTypeError(_("give a number of iterations, such as 100"))
    return count
