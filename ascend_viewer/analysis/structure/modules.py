"""Which `nn.Module` each operator ran for, from the ranges that the Python tracer records."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.host.launches import has_origins, operator_launches
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.intervals import Nesting
from ascend_viewer.columns.joins import AsOfIndex, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank, per_rank

NO_MODULE = N_("outside any module")
ACCUMULATION = N_("gradient accumulation")
UNLINKED = N_("backward of an unknown module")
PLACEHOLDERS = (NO_MODULE, ACCUMULATION, UNLINKED)
"""These names stand in where there is no module. They are the first of `Modules.paths`."""

_OUTSIDE = PLACEHOLDERS.index(NO_MODULE)
_MODULE = r"^nn\.Module: "
_BACKWARD = "^autograd::engine::evaluate_function"
_OPERATOR = r"^\w+::\w+$"
_DEEPEST = 200


@dataclass(frozen=True, eq=False)
class Modules:
    paths: list[tuple[str, ...]]
    """For each module, the names from the outermost module down to it."""
    calls: Frame
    """Module calls, autograd's backward functions, and the outermost operators in either:

    thread, start_ns, duration_ns, name
    self_ns       the duration without the calls of this frame within it
    module        its place in `paths`
    is_module, is_operator, is_backward
    """
    has_links: bool
    """Whether backward functions can be traced to their modules, if there are any."""

    @cached_property
    def path_texts(self) -> Text:
        return Text.of("/".join(path) for path in self.paths)

    def at(self, time_ns: np.ndarray) -> np.ndarray:
        """The module that was running at each moment, for records that name no thread."""
        calls = self.calls.take(~self.calls["is_operator"])
        nesting = Nesting(np.zeros(len(calls), np.int64), calls["start_ns"], end_ns(calls))
        rows = nesting.innermost(np.zeros(len(time_ns), np.int64), time_ns)
        return pick(calls["module"], rows, _OUTSIDE)


def class_of(name: str) -> str:
    """Returns a module's class from its name, such as `Linear` for `Linear_12`."""
    stem, _underscore, number = name.rpartition("_")
    return stem if stem and number.isdecimal() else name


@per_rank
def modules_of(rank: Rank) -> Modules | None:
    """Returns the rank's modules and their calls, or None if the profile records none."""
    if not rank.table("framework_calls")["name"].matches(_MODULE).any():
        return None
    calls = _calls_that_matter(rank)
    nesting = _nesting_of(calls)
    parents, is_module = nesting.parents, calls["is_module"]
    is_function = ~is_module & ~calls["is_operator"]
    is_backward = _nearest(parents, is_function) >= 0
    holders = _nearest(parents, ~calls["is_operator"])
    outer = pick(holders, parents, -1)
    paths, module = _paths(calls, _callers(calls, outer, is_backward))
    forward = _forward_moments(rank, calls, is_function)
    is_linked = known(forward["time_ns"])
    asking = pick(holders, nesting.innermost(forward["thread"], forward["time_ns"]), -1)
    credited = np.select(
        [is_linked, calls["name"].contains("AccumulateGrad")],
        [pick(module, asking, _OUTSIDE), PLACEHOLDERS.index(ACCUMULATION)],
        PLACEHOLDERS.index(UNLINKED),
    )
    inner_ns = Groups.numbered(parents + 1, len(calls) + 1).sum(calls["duration_ns"])[1:]
    calls = calls.assign(
        module=pick(np.where(is_function, credited, module), holders, _OUTSIDE),
        self_ns=calls["duration_ns"] - inner_ns,
        is_backward=is_backward,
    )
    return Modules(paths, calls, bool(is_linked.any() or not is_function.any()))


@per_rank
def operator_modules(rank: Rank) -> Frame | None:
    """Returns each operator's `module`, `is_backward` and `framework_operator`.

    None without modules, or if nothing links the operators to the host.
    """
    if (modules := modules_of(rank)) is None or not has_origins(rank):
        return None
    origins, calls = operator_launches(rank), modules.calls
    rows = _nesting_of(calls).innermost(origins["origin_thread"], origins["origin_ns"])
    return Frame(
        module=pick(calls["module"], rows, _OUTSIDE),
        is_backward=pick(calls["is_backward"], rows, False),
        framework_operator=take_or_unknown(calls["name"].only(calls["is_operator"]), rows),
    )


def module_paths(rank: Rank) -> Text:
    """Each operator's module, as a path; unknown outside any."""
    modules, owners = modules_of(rank), operator_modules(rank)
    if modules is None or owners is None:
        return Text.repeat(None, len(rank.operators))
    return modules.path_texts[owners["module"]].only(owners["module"] >= len(PLACEHOLDERS))


def _calls_that_matter(rank: Rank) -> Frame:
    calls = rank.table("framework_calls").select("thread", "start_ns", "duration_ns", "name")
    names = calls["name"]
    calls = calls.assign(is_module=names.matches(_MODULE), is_operator=names.matches(_OPERATOR))
    matters = calls["is_module"] | calls["is_operator"] | names.matches(_BACKWARD)
    calls = calls.take(matters & known(end_ns(calls)))
    is_inner = calls["is_operator"] & pick(calls["is_operator"], _nesting_of(calls).parents, False)
    calls = calls.take(~is_inner)
    calls = calls.take(stable_order(calls["start_ns"]))
    return calls.assign(name=calls["name"].compact().without(_MODULE))


def _nesting_of(calls: Frame) -> Nesting:
    return Nesting(calls["thread"], calls["start_ns"], end_ns(calls))


def _nearest(parents: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    """Returns for each call the innermost wanted call that holds it or is it, or -1."""
    found = np.where(is_wanted, np.arange(len(parents)), parents)
    while not np.array_equal(further := pick(found, found, -1), found):
        found = further
    return found


def _callers(calls: Frame, outer: np.ndarray, is_backward: np.ndarray) -> np.ndarray:
    """For each module call, the module call around it, or -1.

    A module that autograd runs again, to recompute, keeps the caller that it had going forward.
    """
    callers = np.where(pick(calls["is_module"], outer, False), outer, -1)
    forward_calls = np.flatnonzero(calls["is_module"] & ~is_backward)
    again = np.flatnonzero(calls["is_module"] & is_backward & (callers < 0))
    names, start_ns = calls["name"].codes.astype(np.int64), calls["start_ns"]
    by_name = AsOfIndex(names[forward_calls], start_ns[forward_calls])
    callers[again] = pick(callers[forward_calls], by_name.latest(names[again], start_ns[again]), -1)
    return callers


def _paths(calls: Frame, callers: np.ndarray) -> tuple[list[tuple[str, ...]], np.ndarray]:
    """The distinct paths, found depth by depth, and each module call's place among them."""
    paths: list[tuple[str, ...]] = [(name,) for name in PLACEHOLDERS]
    module, left = np.full(len(calls), _OUTSIDE), np.flatnonzero(calls["is_module"])
    for _depth in range(_DEEPEST):
        above = pick(module, callers[left], -1)
        is_ready = above != _OUTSIDE
        if not is_ready.any():
            return paths, module
        rows, above, left = left[is_ready], above[is_ready], left[~is_ready]
        groups = group_rows(above, calls["name"][rows])
        module[rows] = len(paths) + groups.ids
        names = groups.first(calls["name"][rows]).tolist()
        for place, name in zip(groups.first(above).tolist(), names, strict=True):
            paths.append((*(paths[place] if place >= 0 else ()), name))
    # What lies deeper still counts for the module around it.
    return paths, pick(module, _nearest(callers, module != _OUTSIDE), _OUTSIDE)


def _forward_moments(rank: Rank, calls: Frame, is_function: np.ndarray) -> Frame:
    """Returns the `thread` and `time_ns` of each backward function's forward operator."""
    flows, stated = rank.table("flows"), rank.table("framework_calls")
    stated = Frame(
        to_thread=stated["thread"],
        to_ns=stated["start_ns"],
        from_thread=stated["forward_thread"],
        from_ns=stated["forward_ns"],
    ).take(known(stated["forward_ns"]))
    links = Frame.concat([flows.select(*stated).take(flows["kind"].isin("backward")), stated])
    functions = np.flatnonzero(is_function)
    ends = _nesting_of(calls.take(functions)).innermost(links["to_thread"], links["to_ns"])
    link = Groups.numbered(pick(functions, ends, -1) + 1, len(calls) + 1).first_rows[1:]
    return Frame(
        thread=take_or_unknown(links["from_thread"], link),
        time_ns=take_or_unknown(links["from_ns"], link),
    )
