"""What the simulator's instructions do, and the totals of their executions."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, integers_of, known, where_known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.kernel_schema import PIPES, Activity
from ascend_viewer.readers.kernel.files import CORE_NAME

_ACTIVITIES = {
    Activity.CORE_WAIT: "(?i)^wait_(flag_dev|intra_block)",
    Activity.WAIT: "(?i)^h?wait_(flag|event)",
    Activity.SET: "(?i)^h?set_(flag|event|cross_core|intra_block)",
    Activity.BARRIER: r"(?i)^bar(rier)?($|[._])",
}
_PIPES = {pipe: f"(?i)^{pipe}$" for pipe in PIPES} | {
    "vector": "(?i)^(vector|vec|rvec.*)$",
    "fixpipe": "(?i)^fix",
}
_PIPES_OF = {"cube": set(PIPES) - {"vector"}, "vector": {"vector", "scalar", "mte2", "mte3"}}


def activities_of(names: Text, pipes: Text) -> Text:
    tests = [pipes.isin("CACHEMISS"), *map(names.matches, _ACTIVITIES.values())]
    labels = [Activity.CACHE_MISS, *_ACTIVITIES, Activity.WORK]
    return Text.coded(np.select(tests, list(range(len(tests))), len(tests)), labels)


def addresses_of(texts: Text) -> np.ndarray:
    """Parses addresses, which are decimal in the CSVs and hexadecimal elsewhere."""
    return texts.spread(integers_of(map(address_of, texts.labels)), UNKNOWN)


def address_of(text: str) -> int | None:
    try:
        address = int(text, 0)
    except ValueError:
        return None
    return address if 0 <= address < 2**63 else None


def cores_of_runs(runs: Frame) -> Frame:
    """The rows of `kernel_cores`. A pipe is busy while any of its instructions works."""
    runs = runs.without("arguments").take(~runs["activity"].isin(Activity.CACHE_MISS))
    cores = group_rows(runs["core"])
    places = [_place_of(name) for name in cores.first(runs["core"]).tolist()]
    end_ns = runs["start_ns"] + runs["duration_ns"]
    works, waits = (runs["activity"].isin(kind) for kind in (Activity.WORK, Activity.WAIT))
    on_pipe = {pipe: runs["pipe"].matches(pattern) for pipe, pattern in _PIPES.items()}
    on_units = np.any([on_pipe[pipe] for pipe in PIPES if pipe != "scalar"], axis=0)
    times_ns = {
        "time_ns": cores.max(end_ns) - cores.min(runs["start_ns"]),
        "work_ns": _covered_ns(runs, cores, works & on_units),
        "core_wait_ns": _covered_ns(runs, cores, runs["activity"].isin(Activity.CORE_WAIT)),
    }
    for pipe, chosen in on_pipe.items():
        has_pipe = np.array(
            [pipe in _PIPES_OF.get((c or "")[:-1], PIPES) for _b, c in places], bool
        )
        times_ns[f"{pipe}_ns"] = where_known(_covered_ns(runs, cores, chosen & works), has_pipe)
        if pipe != "fixpipe":
            wait_ns = _covered_ns(runs, cores, chosen & waits)
            times_ns[f"{pipe}_wait_ns"] = where_known(wait_ns, has_pipe & waits.any())
    blocks = integers_of(block for block, _core in places)
    return Frame(times_ns, block=blocks, core=Text.of(core for _block, core in places))


def instructions_of_runs(runs: Frame) -> Frame:
    """The rows of `instructions`, but for their cycles, which a trace does not tell."""
    is_instruction = known(runs["address"]) & ~runs["activity"].isin(Activity.CACHE_MISS)
    runs = runs.without("arguments").take(is_instruction)
    groups = group_rows(runs["core"], runs["address"])
    # The trace draws barriers and sets one cycle long, and shortens the waits for them.
    is_whole = runs["activity"].isin(Activity.WORK, Activity.CORE_WAIT)
    time_ns = where_known(_covered_ns(runs, groups, is_whole), groups.first(is_whole))
    listed = runs.select("core", "address", "name", "pipe").take(groups.first_rows)
    return listed.assign(count=groups.counts, time_ns=time_ns)


def _place_of(core: str | None) -> tuple[int | None, str | None]:
    """Returns a simulated core's block and name: 1 and `vector0` for `core1.veccore0`."""
    if not (parts := CORE_NAME.fullmatch(core or "")):
        return None, core
    kind = {"vec": "vector", "cube": "cube"}.get(parts[2])
    return int(parts[1]), f"{kind}{int(parts[3])}" if kind else "core"


def _covered_ns(runs: Frame, groups: Groups, chosen: np.ndarray) -> np.ndarray:
    """For each group, the time in which any of its chosen runs is under way."""
    ids, start_ns = groups.ids[chosen].astype(np.int64), runs["start_ns"][chosen]
    order = stable_order(ids, start_ns) if len(ids) else ids
    ids, start_ns = ids[order], start_ns[order]
    end_ns = start_ns + runs["duration_ns"][chosen][order]
    # With the groups laid end to end, one pass serves them all.
    shift_ns = ids * (end_ns.max(initial=0) + 1)
    reach_ns = np.maximum.accumulate(end_ns + shift_ns)
    added_ns = reach_ns - np.maximum(start_ns + shift_ns, np.append(0, reach_ns[:-1]))
    return np.bincount(ids, added_ns, groups.size).astype(np.int64)
