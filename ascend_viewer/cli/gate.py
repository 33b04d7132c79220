"""Whether a candidate stays within the limits. A failed capture must never pass."""

import argparse
import math

import numpy as np

from ascend_viewer.cli.options import say
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.operators import Comparison, Side

_ROUNDING_DECIMALS = 9  # a change of exactly the limit must pass


def add_gate_options(parser: argparse.ArgumentParser) -> None:
    for flag, text in (
        ("--fail-step-above", _("exit with status 3 if the steady step grew by more than this")),
        ("--fail-above", _("exit with status 3 if the sum of the rows grew by more than this")),
    ):
        parser.add_argument(flag, type=_percent, metavar="PERCENT", help=text)


def require_figures(
    change: Change, table: Comparison, options: argparse.Namespace, may_be_empty: bool
) -> None:
    """Raises `ProfileError` if a limit cannot be checked."""
    sides = table.baseline, table.candidate
    if options.fail_above is None and options.fail_step_above is None:
        return
    for side in (*sides, change.types.baseline, change.types.candidate):
        if side.lacks_durations:
            message = _("{path} has no durations, so the limit cannot be checked.")
            raise ProfileError(message.format(path=side.scope.profile.path))
    if options.fail_above is not None:
        for side in sides:
            if not side.statistics and not may_be_empty:
                raise ProfileError(f"{side.scope.profile.path}: {side.statistics.why_empty}")
        if options.filter and not table:
            raise ProfileError(_("No row passes the filters, so the limit cannot be checked."))
        if options.filter and not table.candidate.executions:
            message = _(
                "The candidate has none of the chosen rows, so the limit cannot be checked. "
                "If the kernel was renamed, give --pair OLD=NEW."
            )
            raise ProfileError(message)
        _require_durations(table, options.fail_above)
    if options.fail_step_above is not None and change.step is None:
        message = _("{path} has no step with known times, so the limit cannot be checked.")
        raise ProfileError(message.format(path=change.untimed_side.profile.path))


def passes(change: Change, table: Comparison, options: argparse.Namespace) -> bool:
    """Returns whether the candidate is within the limits, and prints each that it exceeds."""
    checks = [
        (options.fail_above, table.percent, _("The sum is above the limit of {limit:g} %.")),
        (
            options.fail_step_above,
            change.step.percent if change.step else 0,
            _("The step is above the limit of {limit:g} %."),
        ),
    ]
    failures = [
        message.format(limit=limit)
        for limit, percent, message in checks
        if limit is not None and not _is_within(percent, limit)
    ]
    for failure in failures:
        say(failure)
    return not failures


def _require_durations(table: Comparison, limit: float) -> None:
    """Raises `ProfileError` if the missing durations could change whether the gate passes."""
    before, after = table.baseline, table.candidate
    before_ns, after_ns = _missing_ns(before, after), _missing_ns(after, before)
    if before.total_ns and (before_ns or after_ns):
        percent = 100 * ((after.total_ns + after_ns) / (before.total_ns + before_ns) - 1)
        if _is_within(percent, limit) != _is_within(table.percent, limit):
            message = _(
                "{path} lacks the durations of some operators, and those could change the "
                "verdict, so the limit cannot be checked."
            )
            side = after if after_ns >= before_ns else before
            raise ProfileError(message.format(path=side.scope.profile.path))


def _missing_ns(side: Side, other: Side) -> float:
    """An estimate of the time per step of the executions on `side` that have no duration.

    Each takes the mean of its group on this side, or else on the other, or else of all.
    """
    own = side.executions
    untimed = own["group"][own["is_counted"] & ~known(own["duration_ns"])]
    if not len(untimed):
        return 0.0
    means_ns = np.full(side.size, side.total_ns / (side.calls or 1))
    for executions in (other.executions, own):
        its_means_ns = Groups.numbered(executions["group"], side.size).mean(
            executions["duration_ns"]
        )
        means_ns = np.where(known(its_means_ns), its_means_ns, means_ns)
    return float(means_ns[untimed].sum()) / side.steps


def _is_within(percent: float, limit: float) -> bool:
    return round(percent, _ROUNDING_DECIMALS) <= limit


def _percent(text: str) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(_("give a percentage, such as 5 or 2.5"))
    return value
