"""Finding the runs and ranks of a workspace again, after the files around them have changed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ascend_viewer.i18n import _, listed, ngettext
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.identity import ProcessId
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.readers.discovery.identity import differ
from ascend_viewer.store.identity import match
from ascend_viewer.store.workspace import SavedProfile, SavedRank, SavedScope, Workspace

_MOST_NAMED = 5


@dataclass
class Restored:
    profiles: list[Profile | None]
    """One for each of `Workspace.profiles`; None where it is gone."""
    new: list[Profile] = field(default_factory=list)
    """Runs that have appeared in the same paths."""
    shown: Profile | None = None
    scope: Scope | None = None
    baseline: Scope | None = None
    problems: list[str] = field(default_factory=list)
    """Messages for the user."""


def saved_rank(profile: Profile, rank: Rank) -> SavedRank | None:
    process = _process_ids(profile).get(id(rank.process))
    return SavedRank(process, rank.device, rank.rank_id) if process else None


def find_again(
    workspace: Workspace, read: Callable[[list[Path]], list[Profile]], is_reload: bool
) -> Restored:
    """Opens a workspace's paths with `read`, and finds its profiles and scopes in them.

    Files that have changed are reported, unless this is a reload.
    """
    restored = Restored([None] * len(workspace.profiles))
    by_paths = defaultdict(list)
    for index, saved in enumerate(workspace.profiles):
        if saved.paths:
            by_paths[tuple(saved.paths)].append(index)
    for paths, indices in by_paths.items():
        try:
            found = sorted(read([*map(Path, paths)]), key=lambda profile: profile.run_index)
        except ProfileError as error:
            restored.problems.append(str(error))
            continue
        wanted = [workspace.profiles[index] for index in indices]
        closed = [saved for saved in workspace.closed if tuple(saved.paths) == paths]
        positions = _positions([*wanted, *closed], found)
        for index, position in zip(indices, positions, strict=False):
            restored.profiles[index] = None if position is None else found[position]
        # Without identities, a new run cannot be told from one that was closed.
        if all(saved.identity for saved in wanted):
            taken = set(positions)
            restored.new += [profile for profile in found if profile.run_index not in taken]
        pairs = [(workspace.profiles[index], restored.profiles[index]) for index in indices]
        restored.problems += _differences(pairs, paths[0], is_reload)
    # A new run may be open already, through another path.
    places = {(profile.path, profile.name) for profile in restored.profiles if profile}
    restored.new = [new for new in restored.new if (new.path, new.name) not in places]
    restored.shown = _profile_of(workspace.scope, restored)
    restored.scope = _scope_of(workspace.scope, restored)
    restored.baseline = _scope_of(workspace.baseline, restored)
    return restored


def _positions(saved: Sequence[SavedProfile], found: Sequence[Profile]) -> list[int | None]:
    matches = match([one.identity for one in saved], [profile.identity for profile in found])
    return [
        position if one.identity else one.run if 0 <= one.run < len(found) else None
        for one, position in zip(saved, matches, strict=True)
    ]


def _differences(
    pairs: list[tuple[SavedProfile, Profile | None]], path: str, is_reload: bool
) -> list[str]:
    messages = []
    if gone := [_name_of(saved, path) for saved, profile in pairs if profile is None]:
        message = ngettext(
            "The run {names} is no longer in {path}.",
            "The runs {names} are no longer in {path}.",
            len(gone),
        )
        messages.append(message.format(names=listed(gone, _MOST_NAMED), path=path))
    changed = [
        profile.name
        for saved, profile in pairs
        if profile and saved.identity
        if {one.content for one in saved.identity}.isdisjoint(p.content for p in profile.identity)
    ]
    if changed and not is_reload:
        message = _("The files of {names} have changed since the workspace was saved.")
        messages.append(message.format(names=listed(changed, _MOST_NAMED)))
    return messages


def _name_of(saved: SavedProfile, path: str) -> str:
    """Returns a name for a run that is gone. A lone run is called by its own folder or file."""
    if saved.identity and saved.name == Path(path).name:
        first = saved.identity[0]
        return first.file if first.folder == "." else first.folder
    return saved.name or str(saved.run)


def _profile_of(saved: SavedScope | None, restored: Restored) -> Profile | None:
    is_valid = saved and 0 <= saved.profile < len(restored.profiles)
    return restored.profiles[saved.profile] if saved and is_valid else None


def _scope_of(saved: SavedScope | None, restored: Restored) -> Scope | None:
    profile = _profile_of(saved, restored)
    if saved is None or profile is None or not profile.ranks:
        return None
    if (rank := _rank_of(saved, profile)) is None:
        message = _("The rank that was chosen is no longer in {name}.")
        restored.problems.append(message.format(name=profile.name))
        return None
    chip = saved.chip
    if chip is not None:
        from ascend_viewer.analysis.kernels.chips import chip_named

        try:
            chip_named(chip)
        except UsageError as error:
            restored.problems.append(str(error))
            chip = None
    range_ns = saved.range_ns if saved.range_ns and saved.range_ns[0] < saved.range_ns[1] else None
    overrides = {figure: value for figure, value in saved.chip_overrides.items() if value}
    step = saved.step_span or saved.step_kind or saved.step
    scope = Scope(profile, rank, step, saved.model, range_ns, chip=chip, chip_overrides=overrides)
    return replace(scope, phase=saved.phase, layer=saved.layer, block=saved.block)


def _rank_of(saved: SavedScope, profile: Profile) -> Rank | None:
    if (wanted := saved.rank_identity) is None:
        return profile.ranks[saved.rank] if 0 <= saved.rank < len(profile.ranks) else None
    ranks = [
        rank
        for rank in profile.ranks
        if not differ(rank.device, wanted.device) and not differ(rank.rank_id, wanted.rank_id)
    ]
    ids = _process_ids(profile)
    (position,) = match([(wanted.process,)], [(ids[id(rank.process)],) for rank in ranks])
    if position is not None:
        return ranks[position]
    same_id = [rank for rank in ranks if wanted.rank_id is not None and rank.rank_id is not None]
    return same_id[0] if len(same_id) == 1 else None


def _process_ids(profile: Profile) -> dict[int, ProcessId]:
    """Returns the identity of each process, by the `id` of its `Process`."""
    processes = profile.found[profile.run_index].processes if profile.found else ()
    return dict(zip(map(id, processes), profile.identity, strict=False))
