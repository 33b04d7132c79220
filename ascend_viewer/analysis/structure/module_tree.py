"""The scope's time by module, down to framework operator and kernel or up from the kernels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.host.launches import next_asked, operator_launches
from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.structure.modules import (
    PLACEHOLDERS,
    Modules,
    class_of,
    modules_of,
    operator_modules,
)
from ascend_viewer.analysis.structure.times import operator_times
from ascend_viewer.analysis.structure.tree import Label, Level, Path, Tree, tree_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope

_KEYS = ("module", "framework_operator", "type")


def module_tree(
    scope: Scope, *, folded: bool = True, bottom_up: bool = False, with_kernels: bool = True
) -> Tree | None:
    """Returns the tree, or None without modules. Its figures are `operator_times` and these.

    count                              operators
    forward_ns, backward_ns            `kernel_ns` by direction
    forward_count, backward_count      the kernels behind those
    host_ns, calls                     the host's time and the module calls; not bottom-up
    """
    rank = scope.rank
    modules, owners = modules_of(rank), operator_modules(rank)
    if modules is None or owners is None:
        return None
    rows, times = operator_times(scope)
    owners = owners.take(rows)
    is_kernel, is_backward = ~rank.operators["is_communication"][rows], owners["is_backward"]
    entries = times.assign(
        module=owners["module"],
        framework_operator=owners["framework_operator"],
        type=types_or_names(rank)[rows],
        count=np.ones(len(rows), bool),
        forward_ns=times["kernel_ns"] * ~is_backward,
        backward_ns=times["kernel_ns"] * is_backward,
        forward_count=is_kernel & ~is_backward,
        backward_count=is_kernel & is_backward,
    )
    of_operators, leaves = _summed(entries)
    if not bottom_up:
        leaves = Frame.concat([leaves, _host_leaves(rank, modules, rows, leaves)])
    chains = [
        tuple(
            Label(Level.REST if place < len(PLACEHOLDERS) else Level.MODULE, name) for name in path
        )
        for place, path in enumerate(folded_paths(modules.paths) if folded else modules.paths)
    ]
    paths: list[Path] = []
    for module, operator, kernel in zip(*(leaves[key].tolist() for key in _KEYS), strict=True):
        below = Label(Level.OPERATOR, operator), Label(Level.KERNEL, kernel)
        path = (*chains[module], *(label for label in below if label.name and with_kernels))
        paths.append(path[::-1] if bottom_up else path)
    figures = Frame({name: leaves[name].clip(0) for name in leaves.without(*_KEYS)})
    return tree_of(paths, figures, rows, of_operators)


def folded_paths(paths: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The same paths, with siblings of one class under one name, such as `Linear × 4`."""
    classes = [tuple(map(class_of, path)) for path in paths]
    instances = {(kinds, path[-1]) for kinds, path in zip(classes, paths, strict=True)}
    counts = Counter(kinds for kinds, _name in instances)
    names = {
        kinds: f"{kinds[-1]} × {counts[kinds]}" if counts[kinds] > 1 else name
        for kinds, name in instances
    }
    return [tuple(names[kinds[: n + 1]] for n in range(len(kinds))) for kinds in classes]


def _summed(entries: Frame) -> tuple[np.ndarray, Frame]:
    """Groups the entries into leaves. Returns each entry's leaf, and the leaves' sums."""
    groups = group_rows(*(entries[key] for key in _KEYS))
    sums = {name: groups.sum(entries[name]) for name in entries.without(*_KEYS)}
    return groups.ids, entries.select(*_KEYS).take(groups.first_rows).assign(**sums)


def _host_leaves(rank: Rank, modules: Modules, rows: np.ndarray, leaves: Frame) -> Frame:
    """Returns the host's time by module and framework operator.

    An operator that launched nothing gets no node: its time stays with its module.
    """
    calls = modules.calls.take(_asked_in_scope(rank, modules.calls["start_ns"], rows))
    names = calls["name"].only(calls["is_operator"])
    entries = Frame(
        module=calls["module"],
        framework_operator=names,
        type=names.only(np.zeros(len(calls), bool)),
        host_ns=calls["self_ns"],
        calls=calls["is_module"],
    )
    _ids, host = _summed(entries)
    both = Frame.concat([part.select("module", "framework_operator") for part in (leaves, host)])
    ids = group_rows(*both.columns.values()).ids
    has_launched = np.isin(ids[len(leaves) :], ids[: len(leaves)])
    return host.assign(framework_operator=host["framework_operator"].only(has_launched))


def _asked_in_scope(rank: Rank, start_ns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Returns a mask of the host calls that belong to the scope.

    The host runs ahead of the device, so a call counts with the next operator that is launched.
    """
    origin_ns = operator_launches(rank)["origin_ns"]
    in_scope = np.zeros(len(origin_ns), bool)
    in_scope[rows] = True
    return in_scope[next_asked(origin_ns, start_ns)]
