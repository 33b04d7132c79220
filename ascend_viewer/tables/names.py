"""Shortening names so that they still differ."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile

_GAP = "…"
_LEAST_KEPT = 4


def shortened(names: Sequence[str], most: int) -> list[str]:
    """Each in at most `most` characters: its start, and where it parts from the name most like it.

    Names that would still read the same stay whole.
    """
    ordered = sorted(set(names))
    short = {}
    for index, name in enumerate(ordered):
        neighbours = [*ordered[:index][-1:], *ordered[index + 1 : index + 2]]
        parting = max((_parting(name, other) for other in neighbours), default=0)
        short[name] = _cut(name, parting, max(most, 3 * _LEAST_KEPT))
    uses = Counter(short.values())
    return [short[name] if uses[short[name]] == 1 else name for name in names]


def profile_names(profiles: Sequence[Profile], most: int = 28) -> dict[Profile, str]:
    """Profiles of one name are told apart by the nearest folder in which their paths differ."""
    namesakes = defaultdict(set)
    for profile in profiles:
        namesakes[profile.name].add(profile.path.parts[::-1])
    names = []
    for profile in profiles:
        own, paths = profile.path.parts[::-1], namesakes[profile.name]
        depths = {_parting(own, other) for other in paths - {own}}
        folders = [own[depth] for depth in sorted(depths, reverse=True) if depth < len(own)]
        names.append("/".join([*folders, profile.name]))
    return dict(zip(profiles, shortened(names, most), strict=True))


def _parting(first: Sequence[str], second: Sequence[str]) -> int:
    """The first place where they differ."""
    places = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(places, min(len(first), len(second)))


def _cut(name: str, parting: int, most: int) -> str:
    if len(name) <= most:
        return name
    if parting + _LEAST_KEPT < most:
        return name[: most - 1] + _GAP
    head = name[: most // 3] + _GAP
    room = most - len(head)
    start = min(parting - (room - 1) // 2, len(name) - room)
    rest = name[start:]
    return head + (rest if len(rest) <= room else rest[: room - 1] + _GAP)
