"""What a rank's metadata says about its place in the job."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ascend_viewer.model.sources import Facts

DIMENSIONS = ("pp", "dp", "tp", "cp", "ep")
"""Pipeline, data, tensor, context and expert parallelism."""

_OTHER_NAMES = {"exp": "ep", "mc2": "ep"}


@dataclass(frozen=True, eq=False)
class Placement:
    """A rank's place in the job. A field is None if it is unknown."""

    sizes: Mapping[str, int] = field(default_factory=dict)
    """The degree of each of the `DIMENSIONS` that is known."""
    world_size: int | None = None
    stage: int | None = None
    pipeline: int | None = None
    """The first rank of its pipeline."""


def groups_by_role(facts: Facts) -> dict[str, list[int]]:
    """The global ranks of the rank's group in each of the `DIMENSIONS` that the profile lists."""
    groups = facts.groups or {}
    roles = {key: _OTHER_NAMES.get(role, role) for key, role in (facts.group_roles or {}).items()}
    return {
        role: groups[key] for key, role in roles.items() if role in DIMENSIONS and key in groups
    }


def placement_of(facts: Facts) -> Placement:
    groups = groups_by_role(facts)
    sizes = {role: len(ranks) for role, ranks in groups.items()} | (facts.parallel_sizes or {})
    sizes = {role: sizes[role] for role in DIMENSIONS if sizes.get(role)}
    stage, pipeline, stages = None, None, sizes.get("pp", 1)
    if facts.rank is not None and stages > 1:
        if facts.rank in (ranks := groups.get("pp", [])):
            stage, pipeline = ranks.index(facts.rank), min(ranks)
        elif facts.world_size and facts.rank < facts.world_size and not facts.world_size % stages:
            # Megatron and MindFormers number the ranks stage by stage.
            stage, pipeline = divmod(facts.rank, facts.world_size // stages)
    return Placement(sizes, facts.world_size, stage, pipeline)
