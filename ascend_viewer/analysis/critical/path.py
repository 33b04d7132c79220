"""The critical path: from the last operator backwards, whatever each point did wait for."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.critical.extent import Extent
from ascend_viewer.analysis.critical.graph import HOST_WORK, Graph, Link, graph_of
from ascend_viewer.analysis.critical.tasks import Work
from ascend_viewer.analysis.host.gaps import calls_behind
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.lists import ranges_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope


class Stretch(IntEnum):
    COMPUTE = 0
    COMMUNICATION = 1
    COPY = 2
    HOST = 3
    LAUNCH = 4
    DISPATCH = 5
    UNKNOWN = 6


STRETCH_NAMES = (
    N_("compute"),
    N_("communication"),
    N_("copy"),
    N_("host"),
    N_("launch"),
    N_("dispatch"),
    N_("unknown"),
)


def critical_path(scope: Scope, extent: Extent) -> Frame:
    """A row per stretch, in time order. Those of a step add up to it. The extent must have steps.

    step, start_ns, duration_ns, stream
    stretch    its kind, a `Stretch`
    thread     the host's
    operator   the row of the operator that runs, or -1
    name       of the task that runs or is waited for, or of the host's call
    """
    graph = graph_of(scope.rank, extent.rows)
    path = _in_steps(_stretches(graph), extent.steps)
    if scope.picks_rows:
        path = path.take(np.append(operators_in(scope), False)[path["leads_to"]])
    tasks = graph.tasks.select("name", "stream")
    path = path.assign(**{key: take_or_unknown(tasks[key], path["task"]) for key in tasks})
    return _joined(_with_host_calls(scope.rank, path))


def _walk(graph: Graph) -> np.ndarray:
    """The edges of the path, in time order. Each round reaches twice as far back."""
    binding = np.flatnonzero(graph.edges["is_binding"])
    source, target = graph.edges["source"][binding], graph.edges["target"][binding]
    back = np.arange(len(graph.time_ns))
    back[target] = source
    ends = len(graph.tasks) + np.flatnonzero(graph.tasks["operator"] >= 0)
    is_reached = np.zeros(len(back), bool)
    is_reached[ends[graph.time_ns[ends].argmax()]] = True
    for _round in range(len(back).bit_length()):
        is_reached[back[is_reached]] = True
        back = back[back]
    return binding[is_reached[target]]


def _stretches(graph: Graph) -> Frame:
    """Returns the path as stretches, without a break from the first operator to the last."""
    edges, count = graph.edges.take(_walk(graph)), len(graph.tasks)
    link, target = edges["link"], edges["target"]
    task = np.where(target < 2 * count, target % count, -1)
    work = take_or_unknown(graph.tasks["work"], task)
    runs = np.isin(link, (Link.RUN, Link.WAIT))
    kinds = {
        Stretch.COMPUTE: runs & (work == Work.COMPUTE),
        Stretch.COMMUNICATION: runs & (work == Work.COMMUNICATION),
        Stretch.COPY: runs & (work == Work.COPY),
        Stretch.UNKNOWN: edges["is_unexplained"],
        Stretch.HOST: np.isin(link, (*HOST_WORK, Link.UNSEEN_WAIT)),
        Stretch.LAUNCH: link == Link.LAUNCH,
    }
    operator = take_or_unknown(graph.tasks["operator"], task)
    running = np.flatnonzero(runs & (operator >= 0))
    path = Frame(
        start_ns=graph.time_ns[edges["source"]],
        end_ns=graph.time_ns[target],
        stretch=np.select(list(kinds.values()), list(kinds), Stretch.DISPATCH),
        task=task,
        thread=take_or_unknown(graph.threads, target - 2 * count),
        operator=np.where(runs & (operator >= 0), operator, -1),
        leads_to=operator[
            running.take(np.searchsorted(running, np.arange(len(edges))), mode="clip")
        ],
    )
    unreached = path.take(slice(1)).assign(
        start_ns=np.minimum(graph.time_ns.min(), path["start_ns"][:1]),
        end_ns=path["start_ns"][:1],
        stretch=np.array([Stretch.UNKNOWN]),
        operator=np.array([-1]),
    )
    path = Frame.concat([unreached, path])
    return path.take(path["end_ns"] > path["start_ns"])


def _in_steps(path: Frame, steps: Frame) -> Frame:
    first = np.searchsorted(path["end_ns"], steps["start_ns"], "right")
    counts = np.maximum(np.searchsorted(path["start_ns"], steps["end_ns"]) - first, 0)
    step = np.repeat(np.arange(len(steps)), counts)
    path = path.take(ranges_of(first, counts))
    start_ns = np.maximum(path["start_ns"], steps["start_ns"][step])
    duration_ns = np.minimum(path["end_ns"], steps["end_ns"][step]) - start_ns
    return path.assign(step=steps["step"][step], start_ns=start_ns, duration_ns=duration_ns)


def _with_host_calls(rank: Rank, path: Frame) -> Frame:
    on_host = path["stretch"] == Stretch.HOST
    if not on_host.any():
        return path
    calls: Text = calls_behind(rank, path.take(on_host))["call"]
    rows = np.where(on_host, np.cumsum(on_host) - 1, -1)
    return path.assign(name=take_or_unknown(calls, rows).fill(path["name"]))


def _joined(path: Frame) -> Frame:
    """Merges neighbouring stretches that differ in nothing but their time."""
    is_first = changes(
        path["step"], path["stretch"], path["task"], path["thread"], path["name"].codes
    )
    is_first[1:] |= path["start_ns"][1:] != (path["start_ns"] + path["duration_ns"])[:-1]
    firsts = np.flatnonzero(is_first)
    joined = path.select(
        "step", "start_ns", "stretch", "operator", "name", "stream", "thread"
    ).take(firsts)
    return joined.assign(duration_ns=np.add.reduceat(path["duration_ns"], firsts))
