"""Each operator's role, core, group and wait, and the rows that are no operators."""

import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known, unknown_like
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import COMMUNICATION_CORE, TASK_CORES, Role, conform, counter_names
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.normalise.groups import group_keys

_SETTLED = {
    *("start_ns", "duration_ns", "wait_ns", "type", "core"),
    *("role", "is_communication", "group", "group_hash"),
}
_CORE_SPELLINGS = {**TASK_CORES, "HCCL": COMMUNICATION_CORE, "OTHER": None}
_KERNEL_CORES = ("AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "MIX_AIV", "AI_CPU", COMMUNICATION_CORE)
_CONTROL_CORES = ("WRITE_BACK", "INVALID", "HCCL_AI_CPU")
"""Tasks that the host describes like kernels, and that the vendor's operator list leaves out."""
_ON_AI_CPU = r"AicpuKernel$|^hcomAicpuInit$"
"""The kernels that expand a collective into tasks, and the one that prepares a group for them."""
_ON_VECTOR_CORES = r"AivKernel$"
_COLLECTIVE_TYPE = r"^(hcom_[A-Za-z]+_)_.*|^(\w+)AicpuKernel_.*|^(?:.*/)?([A-Za-z]+).*"


def with_settled_operators(reading: Reading, file: Path) -> Reading:
    """Settles the operators' roles, groups and waits, and drops the rows that are no operators.

    A reader may state `is_communication` for kernels that only its file can tell.
    """
    stated = reading.tables["operators"]
    operators = with_collectives_described(with_roles(conform("operators", stated)))
    # The other columns that the file lacks stay out of the cache.
    operators = operators.select(
        *(name for name in operators if name in stated or name in _SETTLED)
    )
    is_control = operators["role"].isin(Role.CONTROL)
    operators = operators.take(~is_control)
    if not known(operators["wait_ns"]).any():
        operators = operators.assign(wait_ns=waits_ns(operators))
    operators = _with_graph_models(operators)
    operators, repeat_count = _without_repeats(operators)
    counts = {"placeholders-dropped": is_control.sum(), "collectives-repeated": repeat_count}
    notices = [Notice.of(code, file=file, count=count) for code, count in counts.items() if count]
    facts = replace(reading.facts, omits_types="type" not in stated)
    if "type" in stated and (is_compute := ~operators["is_communication"]).any():
        # Operators alone cannot tell level 1 from 2.
        level = int(operators["type"].known[is_compute].any())
        facts = replace(facts, level=level if facts.level is None else facts.level)
        operators = operators if level else _without_unmeasured_zeros(operators)
    if not operators:
        notices.append(Notice.of("operator-list-empty", file=file))
    return Reading(reading.tables | {"operators": operators}, facts, [*reading.notices, *notices])


def with_roles(operators: Frame) -> Frame:
    """Sets `role`, `is_communication` and the one spelling of `core`."""
    names, cores = operators["name"], operators["core"].map(_core_spelling)
    is_on_ai_cpu, has_own_core = names.matches(_ON_AI_CPU), cores.isin(COMMUNICATION_CORE)
    is_kernel = operators["is_communication"] | is_communication_kernel(names)
    is_kernel |= names.matches("^hcom_") & ~has_own_core & known(operators["stream"])
    is_collective = ~is_kernel & (has_own_core | names.matches("^hcom_"))
    is_placeholder = ~names.known & ~operators["type"].known & cores.known
    is_control = cores.isin(*_CONTROL_CORES) | (is_placeholder & ~cores.isin(*_KERNEL_CORES))
    roles = np.zeros(len(operators), np.int32)
    for role, rows in (
        (Role.COLLECTIVE, is_collective),
        (Role.COMMUNICATION_KERNEL, is_kernel),
        (Role.CONTROL, is_control),
    ):
        roles[rows] = list(Role).index(role)
    is_communication = is_kernel | is_collective
    if is_communication.any():
        is_on_ai_cpu |= is_kernel & cores.isin("AI_CPU")
        cores = cores.replaced(is_communication, COMMUNICATION_CORE).replaced(
            is_on_ai_cpu, "AI_CPU"
        )
    roles_text = Text(roles, Text.of(Role).values)
    return operators.assign(role=roles_text, is_communication=is_communication, core=cores)


def is_communication_kernel(names: Text) -> np.ndarray:
    """Returns which names are those of kernels that carry out or prepare a collective."""
    return names.matches(f"{_ON_AI_CPU}|{_ON_VECTOR_CORES}")


def with_reported_roles(reported: Frame) -> Frame:
    """Sets `core` and `is_communication` in the vendor's statistics, taking types for names."""
    reported = conform("reported_operators", reported)
    as_operators = conform(
        "operators", reported.select("type", "core").assign(name=reported["type"])
    )
    return reported.assign(**with_roles(as_operators).select("core", "is_communication").columns)


def waits_ns(operators: Frame) -> np.ndarray:
    """For operators in order of start, the gap since the one above ended, on any stream."""
    start_ns, duration_ns = operators["start_ns"], operators["duration_ns"]
    wait_ns = np.where(start_ns == UNKNOWN, UNKNOWN, 0)
    is_timed = known(start_ns[:-1]) & known(duration_ns[:-1])
    gaps_ns = np.maximum(start_ns[1:] - start_ns[:-1] - duration_ns[:-1], 0)
    wait_ns[1:] = np.where(is_timed, gaps_ns, UNKNOWN)
    return wait_ns


def _core_spelling(core: str) -> str | None:
    """Returns a core's one spelling. The oldest exports write `AI CORE` or `AI Core`."""
    core = unicodedata.normalize("NFKC", core).upper().replace(" ", "_")
    return _CORE_SPELLINGS.get(core, core)


def with_collectives_described(operators: Frame) -> Frame:
    """Gives collectives their groups and, if they state no type, the one in their name."""
    is_collective = operators["role"].isin(Role.COLLECTIVE)
    if not is_collective.any():
        return operators
    names = operators["name"].only(is_collective).compact()
    types = operators["type"]
    if not types.known[is_collective].all():
        types = types.fill(names.rewritten(_COLLECTIVE_TYPE, r"\1\2\3"))
    return operators.assign(type=types, **group_keys(names, operators["group"]))


def _with_graph_models(operators: Frame) -> Frame:
    """Gives a model id to the kernels of a graph that lack one, such as Triton's.

    Such a kernel is launched past the operator library. It belongs to the graph if the tasks before
    and after it on its stream do, in one replay.
    """
    if not all(name in operators for name in ("model", "stream", "task")):
        return operators
    models, streams, tasks = operators["model"], operators["stream"], operators["task"]
    has_model = known(models)
    if has_model.all() or not has_model.any():
        return operators
    rows = np.flatnonzero(np.isin(streams, streams[has_model]) & known(streams) & known(tasks))
    rows = rows[stable_order(streams[rows])]
    places, lacking = np.flatnonzero(has_model[rows]), np.flatnonzero(~has_model[rows])
    following = np.searchsorted(places, lacking)
    is_between = (following > 0) & (following < len(places))
    own, following = rows[lacking[is_between]], following[is_between]
    before, after = rows[places[following - 1]], rows[places[following]]
    is_inside = (models[before] == models[after]) & (streams[before] == streams[after])
    is_inside &= (tasks[before] < tasks[own]) & (tasks[own] < tasks[after])
    is_inside &= _runs_only_graphs(operators, rows, has_model)[own]
    sources = np.arange(len(operators))
    sources[own[is_inside]] = before[is_inside]
    names = (name for name in ("model", "model_name") if name in operators)
    return operators.assign(**{name: operators[name][sources] for name in names})


def _runs_only_graphs(operators: Frame, rows: np.ndarray, has_model: np.ndarray) -> np.ndarray:
    """For each operator, whether its stream is a graph's own: it begins and mostly runs in one."""
    streams = group_rows(operators["stream"][rows])
    is_own = streams.first(has_model[rows]) & (2 * streams.sum(has_model[rows]) > streams.counts)
    found = np.zeros(len(operators), bool)
    found[rows] = is_own[streams.ids]
    return found


def _without_repeats(operators: Frame) -> tuple[Frame, int]:
    """Drops the vector kernels that repeat a collective's row. Also returns how many."""
    is_timed = known(operators["start_ns"]) & operators["core"].isin(COMMUNICATION_CORE)
    kernels, collectives = (
        np.flatnonzero(is_timed & operators["role"].isin(role))
        for role in (Role.COMMUNICATION_KERNEL, Role.COLLECTIVE)
    )
    found = find(operators["start_ns"][collectives], operators["start_ns"][kernels])
    repeats, originals = kernels[found >= 0], collectives[found[found >= 0]]
    if not len(repeats):
        return operators, 0
    # Whichever of the two came first carries the wait.
    wait_ns = operators["wait_ns"].copy()
    wait_ns[originals] = np.maximum(wait_ns[originals], wait_ns[repeats])
    kept = np.delete(np.arange(len(operators)), repeats)
    return operators.assign(wait_ns=wait_ns).take(kept), len(repeats)


def _without_unmeasured_zeros(operators: Frame) -> Frame:
    """Makes block counts and counter times unknown at level 0, where exports write them as 0."""
    keys = ["blocks", "mix_blocks", *(name for name in counter_names(operators) if "time" in name)]
    unmeasured = [key for key in keys if key in operators and not (operators[key] > 0).any()]
    return operators.assign(**{k: unknown_like(operators[k], len(operators)) for k in unmeasured})
