"""`compare`: print what changed between two profiles, ranks or steps, and gate a CI job."""

import argparse
import math
from pathlib import Path

import numpy as np

from ascend_viewer.cli.options import add_profile_options, print_notices, say, scope_from
from ascend_viewer.cli.output import Output, add_output_options
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.definitions.compare import (
    DEFAULT_GROUPING,
    Comparison,
    Side,
    comparison,
    grouping_named,
)
from ascend_viewer.tables.definitions.kernel_launches import BY_COUNTER, counter_comparison
from ascend_viewer.tables.definitions.operators import GROUPINGS
from ascend_viewer.tables.query import view_of

REGRESSION = 3

_OWN_OPTIONS = ("run", "rank", "device", "step", "model", "launch")
_ROUNDING_DECIMALS = 9  # a change of exactly the limit must pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=Path, metavar="BASELINE")
    add("candidate", type=Path, metavar="CANDIDATE")
    add(
        "--by",
        default=DEFAULT_GROUPING,
        metavar="NAME",
        help=_("the statistics table: {names}").format(names=", ".join([*GROUPINGS, BY_COUNTER])),
    )
    add(
        "--fail-above",
        type=_percent,
        metavar="PERCENT",
        help=_("exit with status 3 if the total time per step grew by more than this"),
    )
    add_output_options(parser)
    add_profile_options(parser)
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


def run(options: argparse.Namespace) -> int | None:
    by_counter = options.by == BY_COUNTER
    by, output = grouping_named(DEFAULT_GROUPING if by_counter else options.by), Output(options)
    baseline = _side(_baseline_options(options), options.baseline)
    candidate = _side(options, options.candidate)
    table = comparison(baseline, candidate, by)
    for scope in (baseline, candidate):
        print_notices(scope.profile.notices, scope.rank.notices)
    print_notices(table.notices)
    _require_operators(table, options, by)
    if options.fail_above is not None:
        _require_durations(table, options)
    shown = counter_comparison(baseline, candidate) if by_counter else table
    output.write(view_of(shown), Inputs([baseline.profile, candidate.profile]))
    say(table.headline if table else table.why_empty)
    limit = options.fail_above
    if limit is None or _passes(table.percent, limit):
        return None
    say(_("That is above the limit of {limit:g} %.").format(limit=limit))
    return REGRESSION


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


def _require_operators(table: Comparison, options: argparse.Namespace, by: str) -> None:
    """A capture that recorded nothing must not pass for a great improvement."""
    is_gated = options.fail_above is not None and not GROUPINGS[by].of_communication
    for side, path in ((table.baseline, options.baseline), (table.candidate, options.candidate)):
        if not side.statistics and (is_gated or not side.scope.rank.operators):
            raise ProfileError(f"{path}: {side.statistics.why_empty}")


def _require_durations(table: Comparison, options: argparse.Namespace) -> None:
    """The gate must not be decided by durations that are missing, and so count as nothing."""
    before, after = table.baseline, table.candidate
    for side, path in ((before, options.baseline), (after, options.candidate)):
        if side.lacks_durations:
            message = _("{path} has no durations, so the limit cannot be checked.")
            raise ProfileError(message.format(path=path))
    before_ns, after_ns = _missing_ns(table, before, after), _missing_ns(table, after, before)
    if before.total_ns and (before_ns or after_ns):
        percent = 100 * ((after.total_ns + after_ns) / (before.total_ns + before_ns) - 1)
        if _passes(percent, options.fail_above) != _passes(table.percent, options.fail_above):
            message = _(
                "{path} lacks the durations of some operators, and those could change the "
                "verdict, so the limit cannot be checked."
            )
            path = options.candidate if after_ns >= before_ns else options.baseline
            raise ProfileError(message.format(path=path))


def _missing_ns(table: Comparison, side: Side, other: Side) -> float:
    """An estimate of the time per step of the executions on `side` that have no duration.

    Each takes the mean of its group on this side, or else on the other, or else of all.
    """
    groups, durations_ns = _executions(side)
    untimed = groups[~known(durations_ns)]
    if not len(untimed):
        return 0.0
    means_ns = np.full(len(table.data), side.total_ns / (side.calls or 1))
    for its_groups, its_ns in (_executions(other), (groups, durations_ns)):
        its_means_ns = Groups.numbered(its_groups, len(means_ns)).mean(its_ns)
        means_ns = np.where(known(its_means_ns), its_means_ns, means_ns)
    return float(means_ns[untimed].sum()) / side.steps


def _executions(side: Side) -> tuple[np.ndarray, np.ndarray]:
    """The comparison's row and the duration of each; a reported total counts as one."""
    table = side.statistics
    if table.members is None or table.member_groups is None:
        return side.groups, table.data["totalTime"]
    return side.groups[table.member_groups], side.scope.rank.operators["duration_ns"][table.members]


def _passes(percent: float, limit: float) -> bool:
    return round(percent, _ROUNDING_DECIMALS) <= limit


def _percent(text: str) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(_("give a percentage, such as 5 or 2.5"))
    return value
