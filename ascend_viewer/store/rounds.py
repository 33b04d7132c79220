"""The tuning rounds of a kernel: the captures of it among the runs that were opened together."""

import re
from typing import NamedTuple

from ascend_viewer.analysis.kernels.launch import Launch, launch_in, launches_of
from ascend_viewer.model.file_names import natural_order
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Run
from ascend_viewer.store.importing import Importer

_VERSION = re.compile(r"_?v?\d+$")


class Round(NamedTuple):
    name: str
    run_index: int
    launch: Launch


def rounds_of(scope: Scope) -> list[Round]:
    """Returns the rounds of the scope's kernel in the order of their names, its own included.

    `add_v2` is a round of `add`.
    """
    if (launch := launch_in(scope)) is None:
        return []
    place = _namesakes(scope.rank, launch).index(launch)
    rounds = [Round(scope.profile.name, scope.profile.run_index, launch)]
    for index, run in enumerate(scope.profile.found):
        if index != scope.profile.run_index and "kernel_launches" in _tables_of(run):
            others = _namesakes(_rank_of(scope.profile, index), launch)
            if others:
                rounds.append(Round(run.name, index, others[min(place, len(others) - 1)]))
    return sorted(rounds, key=lambda one: natural_order(one.launch.rank.process.path))


def previous_round(scope: Scope) -> Round | None:
    rounds = rounds_of(scope)
    own = [one.run_index for one in rounds].index(scope.profile.run_index) if rounds else 0
    return rounds[own - 1] if own else None


def _tables_of(run: Run) -> set[str]:
    return {table for process in run.processes[:1] for table in process.sources[0].provides}


def _rank_of(profile: Profile, index: int) -> Rank:
    process = profile.found[index].processes[0]
    return profile.memo.get((Round, index), lambda: Rank(process, None, Importer(profile.runner)))


def _namesakes(rank: Rank, launch: Launch) -> list[Launch]:
    """Returns a rank's launches of the same kernel. Simulated and measured ones are kept apart."""

    def key(one: Launch) -> tuple[str, bool]:
        return _VERSION.sub("", one.title or ""), one.facts["is_simulated"]

    return [other for other in launches_of(rank) if key(other) == key(launch)]
