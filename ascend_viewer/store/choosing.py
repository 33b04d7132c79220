"""Choosing a profile and a scope by the numbers and names that users give."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ascend_viewer.analysis.scoping import models_of, parts_of
from ascend_viewer.analysis.steps.boundaries import step_numbers
from ascend_viewer.analysis.steps.choice import chosen_steps
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.columns.frame import known
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.scope import STEADY, STEP_KINDS, Scope, StepChoice
from ascend_viewer.model.sources import Process
from ascend_viewer.store.profiles import default_profile, oldest_first

_MOST_LISTED = 40
_LONGEST_RANGE_MS = 1e12
_LARGEST_STEP = 2**31 - 1

GivenStep = int | str | tuple[int | None, int | None]


def choose_profile(profiles: Sequence[Profile], run: int | None) -> Profile:
    """Returns the chosen run. `run` counts from 0 in path order, or back from -1, the newest."""
    if run is None:
        return default_profile(profiles)
    if not -len(profiles) <= run < len(profiles):
        runs = (f"{index} ({profile.name})" for index, profile in enumerate(profiles))
        raise _unknown(_("There is no run {value}. The runs are: {valid}"), run, runs)
    return (profiles if run >= 0 else oldest_first(profiles))[run]


def choose_ranks(profile: Profile, rank: int | None, device: int | None) -> list[Rank]:
    ranks = profile.ranks
    if rank is not None:
        ids = profile.rank_numbers
        if rank not in ids:
            raise _unknown(_("There is no rank {value}. The ranks are: {valid}"), rank, ids)
        ranks = [candidate for candidate, its in zip(ranks, ids, strict=True) if its == rank]
    if device is not None:
        devices = [r.facts.device if r.device is None else r.device for r in ranks]
        if device not in devices:
            raise _unknown(
                _("There is no device {value}. The devices are: {valid}"), device, devices
            )
        ranks = [candidate for candidate, its in zip(ranks, devices, strict=True) if its == device]
    return ranks


def choose_scope(
    profile: Profile,
    *,
    rank: int | None = None,
    device: int | None = None,
    step: GivenStep | None = None,
    model: int | str | None = None,
    phase: str | None = None,
    layer: int | None = None,
    block: str | None = None,
    range_ms: tuple[float, float] | None = None,
    launch: int | None = None,
    chip: str | None = None,
    cluster: str | None = None,
) -> Scope:
    """Returns a scope of the first rank that fits. Raises `UsageError` for what is not there."""
    if not profile.ranks:  # graph dumps alone, which still fill the gather table
        profile = replace(
            profile, ranks=[Rank(Process(profile.path, ()), None, lambda source, table: [])]
        )
    ranks = choose_ranks(profile, rank, device)
    is_named = rank is not None or device is not None
    scope = Scope(profile, ranks[0], only_ranks=tuple(ranks) if is_named else None, cluster=cluster)
    if chip is not None:
        from ascend_viewer.analysis.kernels.chips import chip_named

        chip_named(chip)
    return replace(
        scope,
        step=None if step is None else _checked_step(scope.rank, step),
        model=None if model is None else _checked_model(scope.rank, model),
        range_ns=None if range_ms is None else _checked_range_ns(*range_ms),
        launch=None if launch is None else _checked_launch(scope.rank, launch),
        chip=chip,
        **_checked_parts(scope.rank, phase=phase, layer=layer, block=block),
    )


def _checked_parts(rank: Rank, **parts: str | int | None) -> dict[str, Any]:
    messages = {
        "phase": _("There is no phase {value}. The phases are: {valid}"),
        "layer": _("There is no layer {value}. The layers are: {valid}"),
        "block": _("There is no block {value}. The blocks are: {valid}"),
    }
    checked = {}
    for name, value in parts.items():
        if value is not None:
            valid = {str(one): one for one in parts_of(rank)[name]}
            if (key := str(value).strip().lower()) not in valid:
                raise _unknown(messages[name], value, valid)
            checked[name] = valid[key]
    return checked


def _checked_range_ns(start_ms: float, end_ms: float) -> tuple[int, int]:
    if not start_ms < end_ms:
        raise UsageError(_("give START:END in ms, the start first, such as 12.4:18.9"))
    start_ns, end_ns = (
        round(min(max(time_ms, -_LONGEST_RANGE_MS), _LONGEST_RANGE_MS) * 1e6)
        for time_ms in (start_ms, end_ms)
    )
    return start_ns, end_ns


def step_span(given: GivenStep) -> tuple[int, int] | None:
    """The first and last step that are asked for, or None unless the last is given by number."""
    try:
        choice = _step_choice(given, [0, _LARGEST_STEP])
    except UsageError:  # `choose_scope` reports it
        return None
    if isinstance(choice, str):
        return None
    first, last = choice if isinstance(choice, tuple) else (choice, choice)
    return (first, last) if last < _LARGEST_STEP else None


def _checked_step(rank: Rank, given: GivenStep) -> StepChoice:
    numbers = step_numbers(rank)
    numbers = numbers[known(numbers)].tolist()
    choice = _step_choice(given, numbers)
    if len(chosen_steps(rank, choice)):
        return choice
    if choice in STEP_KINDS:
        kinds = kinds_of(rank)["kind"].compact().labels
        raise _unknown(_("There is no {value} step. The kinds of step are: {valid}"), choice, kinds)
    raise _unknown(_("There is no step {value}. The steps are: {valid}"), given, numbers)


def _step_choice(given: GivenStep, numbers: list[int]) -> StepChoice:
    """Parses a step, a span or a kind of step. An open end of a span is the first or last step."""
    if isinstance(given, str) and (name := given.strip().lower()) in (STEADY, *STEP_KINDS):
        return name
    ends = given.split(":") if isinstance(given, str) else given
    try:
        if not isinstance(ends, list | tuple):
            return _step_number(ends)
        if len(ends) == 1:
            return _step_number(ends[0])
        limits = min(numbers, default=0), max(numbers, default=0)
        first, last = (
            limit if end in (None, "") else _step_number(end)
            for end, limit in zip(ends, limits, strict=True)
        )
    except (TypeError, ValueError, OverflowError) as error:
        message = _("{value} names no steps. Give a number, a span such as 2:5, or one of: {valid}")
        raise _unknown(message, given, (STEADY, *STEP_KINDS)) from error
    return first if first == last else (first, last)


def _step_number(given: Any) -> int:
    if not isinstance(given, str) and int(given) != given:
        raise ValueError(given)
    return min(max(int(given), -_LARGEST_STEP), _LARGEST_STEP)


def _checked_launch(rank: Rank, launch: int) -> int:
    names = rank.table("kernel_launches")["name"].tolist()
    if launch not in range(len(names)):
        valid = (f"{number} ({name})" if name else number for number, name in enumerate(names))
        raise _unknown(_("There is no launch {value}. The launches are: {valid}"), launch, valid)
    return launch


def _checked_model(rank: Rank, model: int | str) -> int | str:
    models = models_of(rank)
    for key, name in models.items():
        if str(model) in (str(key), name):
            return key
    valid = (f"{key} ({name})" if name not in (None, key) else key for key, name in models.items())
    raise _unknown(_("There is no model {value}. The models are: {valid}"), model, valid)


def _unknown(message: str, value: object, valid: Iterable[object]) -> UsageError:
    names = list(dict.fromkeys(str(item) for item in valid if item is not None))
    if len(names) > _MOST_LISTED:
        names[_MOST_LISTED - 1 : -1] = ["…"]
    return UsageError(message.format(value=value, valid=", ".join(names) or _("none")))
