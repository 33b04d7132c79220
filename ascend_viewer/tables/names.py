"""What steps and profiles are called, and shortening names so that they still differ."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ascend_viewer.i18n import N_, _

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile
    from ascend_viewer.model.scope import Scope, StepChoice

STEP_CHOICE_NAMES = {
    "steady": N_("steady"),
    "train": N_("train"),
    "prefill": N_("prefill"),
    "decode": N_("decode"),
    "mixed": N_("mixed"),
    "forward": N_("forward"),
}

_GAP = "…"
_LEAST_KEPT = 4


def steps_text(choice: StepChoice) -> str:
    if isinstance(choice, str):
        return _("the {kind} steps").format(kind=_(STEP_CHOICE_NAMES.get(choice, choice)))
    if isinstance(choice, tuple):
        return _("steps {first} to {last}").format(first=choice[0], last=choice[1])
    return _("step {step}").format(step=choice)


def shortened(names: Sequence[str], most: int) -> list[str]:
    """Shortens names to `most` characters, keeping each one's start and where it differs.

    Names that would still read the same stay whole.
    """
    ordered = sorted(set(names))
    short = {}
    for index, name in enumerate(ordered):
        neighbours = [*ordered[:index][-1:], *ordered[index + 1 : index + 2]]
        difference = max((_first_difference(name, other) for other in neighbours), default=0)
        short[name] = _cut(name, difference, max(most, 3 * _LEAST_KEPT))
    uses = Counter(short.values())
    return [short[name] if uses[short[name]] == 1 else name for name in names]


def rank_numbers_of(scope: Scope) -> list[int | None]:
    """Returns the number that users know each of `scope.ranks` by."""
    numbers = dict(zip(scope.profile.ranks, scope.profile.rank_numbers, strict=True))
    return [numbers[rank] for rank in scope.ranks]


def profile_names(profiles: Sequence[Profile], most: int = 28) -> dict[Profile, str]:
    """Returns a name for each profile. Equal names get the nearest folder that differs."""
    namesakes = defaultdict(set)
    for profile in profiles:
        namesakes[profile.name].add(profile.path.parts[::-1])
    names = []
    for profile in profiles:
        own, paths = profile.path.parts[::-1], namesakes[profile.name]
        depths = {_first_difference(own, other) for other in paths - {own}}
        folders = [own[depth] for depth in sorted(depths, reverse=True) if depth < len(own)]
        names.append("/".join([*folders, profile.name]))
    return dict(zip(profiles, shortened(names, most), strict=True))


def run_names(profiles: Sequence[Profile], most: int) -> dict[Profile, str]:
    """As `profile_names`, but only the first folder of each where that tells them all apart."""
    names = profile_names(profiles, sys.maxsize)
    folders = [name.partition("/")[0] for name in names.values()]
    chosen = folders if len(set(folders)) == len(folders) else list(names.values())
    return dict(zip(names, shortened(chosen, most), strict=True))


def _first_difference(first: Sequence[str], second: Sequence[str]) -> int:
    """Returns the index at which two sequences first differ."""
    places = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(places, min(len(first), len(second)))


def _cut(name: str, difference: int, most: int) -> str:
    if len(name) <= most:
        return name
    if difference + _LEAST_KEPT < most:
        return name[: most - 1] + _GAP
    head = name[: most // 3] + _GAP
    room = most - len(head)
    start = min(difference - (room - 1) // 2, len(name) - room)
    rest = name[start:]
    return head + (rest if len(rest) <= room else rest[: room - 1] + _GAP)
