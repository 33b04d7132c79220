"""The launches of a kernel capture: their cores, memory paths, counters and tuning rounds."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.kernels.bounds import BOUND_NAMES
from ascend_viewer.analysis.kernels.chips import likeliest_chip
from ascend_viewer.analysis.kernels.launch import Launch, launch_in, rows_of_launch
from ascend_viewer.analysis.kernels.launch_counters import counters_of, percent
from ascend_viewer.analysis.kernels.launch_roofline import launch_rooflines
from ascend_viewer.columns.frame import Frame, integers_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.kernel_schema import PATHS, PIPES
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import empty_table
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rounds import previous_round, rounds_of
from ascend_viewer.tables.cells import BINARY_UNITS
from ascend_viewer.tables.fields import hiding_unknown, table_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

PIPE_TITLES = dict(
    zip(
        PIPES,
        (N_("Cube"), N_("Vector"), N_("Scalar"), "MTE1", "MTE2", "MTE3", N_("Fixpipe")),
        strict=True,
    )
)
PIPE_HELP = {
    "cube": N_("The time in which the cube unit multiplies matrices."),
    "vector": N_("The time in which the vector unit computes."),
    "scalar": N_("The time in which the scalar unit runs. On a cube core, this may be polling."),
    "mte1": N_("The time of transfers from L1 to L0A and L0B."),
    "mte2": N_("The time of loads from global memory."),
    "mte3": N_("The time of stores to global memory."),
    "fixpipe": N_("The time of transfers out of L0C."),
}
BY_COUNTER = "kernel-counters"
NO_CAPTURE = N_("This table needs a capture of one kernel, made with msprof op.")

_DURATION = Column(
    "duration", N_("Duration"), Kind.MICROSECONDS,
    help=N_("The whole launch. In the simulator, from the first instruction to the last."),
)  # fmt: skip
_LAUNCH_FIELDS = {
    "name": Column("name", N_("Name")),
    "type": Column("type", N_("Core Type"), is_coded=True),
    "duration_ns": _DURATION,
    "blocks": Column("blockDim", N_("Block Num"), Kind.COUNT),
    "mix_blocks": Column("mixBlockDim", N_("Mix Block Num"), Kind.COUNT),
    "device": Column("device", N_("Device"), Kind.ID),
    "chip": Column("chip", N_("Chip")),
}
_CORE_FIELDS = {
    "block": Column("block", N_("Block"), Kind.ID),
    "core": Column("core", N_("Core")),
    "time_ns": Column("time", N_("Core time"), Kind.MICROSECONDS),
    **{
        f"{pipe}_ns": Column(pipe, title, Kind.MICROSECONDS, help=PIPE_HELP[pipe])
        for pipe, title in PIPE_TITLES.items()
    },
}
_MEMORY_COLUMNS = (
    Column("path", N_("Path"), help=N_("The profiler only estimates L1_to_GM.")),
    Column("bytes", N_("Bytes"), Kind.BYTES, help=N_("Summed over the cores, L2 hits included.")),
    Column(
        "bandwidth", N_("Bandwidth"), Kind.NUMBER, unit="GB/s",
        help=N_("The bytes over the launch's duration, in 10⁹ bytes a second."),
    ),
)  # fmt: skip
_UNITS: dict[str | None, dict[str, float]] = {
    "µs": {"ns": 1e-3, "µs": 1, "ms": 1e3},
    "B": {**BINARY_UNITS},
}
_CHANGE = Column("change", N_("Change"), Kind.NUMBER, decimals=2, unit="%")
_COUNTER_COLUMNS = (
    Column(
        "counter", N_("Counter"), is_coded=True,
        help=N_("Times are means over the cores that work. Counts and bytes are sums."),
    ),
    Column("cores", N_("Cores"), is_coded=True),
    Column("unit", N_("Unit")),
    Column("value", N_("Value"), Kind.NUMBER),
    Column("baseline", N_("Baseline"), Kind.NUMBER),
    _CHANGE,
)  # fmt: skip
_HISTORY_COLUMNS = (
    Column("round", N_("Round")),
    _LAUNCH_FIELDS["type"],
    _DURATION,
    replace(_CHANGE, lower_is_better=True, help=N_("Of the duration, since the round before.")),
    Column(
        "speedup", N_("Speedup"), Kind.NUMBER, decimals=2,
        help=N_("The first round's duration over this one's."),
    ),
    Column("bound", N_("Bound"), is_coded=True),
    _LAUNCH_FIELDS["blocks"],
    Column("idleBlocks", N_("Idle blocks"), Kind.COUNT),
    Column(
        "imbalance", N_("Imbalance"), Kind.NUMBER,
        help=N_("The slowest core's time over the mean of its kind of core."),
    ),
    Column("bytes", N_("GM traffic"), Kind.BYTES, help=_MEMORY_COLUMNS[1].help),
    Column("l2HitRate", N_("L2 hit rate"), Kind.PERCENT),
)  # fmt: skip
_ROOFLINE_FIELDS = {
    "chart": Column("chart", N_("Kind")),
    "line": Column("line", N_("Path"), is_name=True),
    "bandwidth_tbps": Column("bandwidth", N_("Bandwidth"), Kind.NUMBER, unit="TB/s"),
    "peak_tops": Column("peak", N_("Peak"), Kind.NUMBER, unit="TOP/s"),
    "intensity": Column("intensity", N_("Operations per byte"), Kind.NUMBER),
    "tops": Column("achieved", N_("Achieved"), Kind.NUMBER, unit="TOP/s"),
    "share": Column("share", N_("% of roofline"), Kind.PERCENT),
}
_NO_ROOFLINES = empty_table("kernel_rooflines").assign(share=np.zeros(0))
CORE_KINDS = (N_("cube"), N_("vector"), N_("mix"), N_("core"))
"""Listed so that they are translated."""


def launches_table(scope: Scope) -> Table:
    return table_of(scope, _LAUNCH_FIELDS, scope.rank.table("kernel_launches"), _(NO_CAPTURE))


def cores_table(scope: Scope) -> Table:
    why = N_(
        "The time of each core comes from PipeUtilization.csv, visualize_data.bin or the "
        "simulator's trace.json."
    )
    cores = rows_of_launch(scope.rank, "kernel_cores", scope.launch)
    return table_of(scope, _CORE_FIELDS, cores, why_empty(scope, why), notices=which_launch(scope))


def memory_table(scope: Scope) -> Table:
    launch = launch_in(scope)
    paths = {path: launch for path in PATHS if launch and launch.bytes_on(path) is not None}
    data = Frame(
        path=Text.of(paths),
        bytes=np.array([one.bytes_on(path) for path, one in paths.items()], np.int64),
        bandwidth=np.array([one.gbps_on(path) for path, one in paths.items()], float),
    )
    why = N_("Bytes by path come from Memory.csv or visualize_data.bin of a capture on a chip.")
    return Table(
        _MEMORY_COLUMNS, data, notices=which_launch(scope), why_empty=why_empty(scope, why)
    )


def counters_table(scope: Scope) -> Table:
    """Compares the launch's counters with the scope's baseline, or else with the round before."""
    baseline = launch_in(scope.baseline) if scope.baseline else None
    if baseline is None and (previous := previous_round(scope)):
        baseline = previous.launch
    table = compared_counters(launch_in(scope), baseline)
    return replace(table, notices=which_launch(scope), why_empty=why_empty(scope, NO_CAPTURE))


def counter_comparison(baseline: Scope, candidate: Scope) -> Table:
    for scope in (baseline, candidate):
        if launch_in(scope) is None:
            raise UsageError(f"{scope.profile.path}: {_(NO_CAPTURE)}")
    return counters_table(replace(candidate, baseline=baseline))


def compared_counters(launch: Launch | None, baseline: Launch | None) -> Table:
    """Returns a row for each counter that either launch has."""
    mine, theirs = (
        {counter[:2]: counter for counter in (counters_of(one) if one else ())}
        for one in (launch, baseline)
    )
    counters = list((mine | theirs).values())
    counters.sort(key=lambda counter: counter.cores or "")
    scale = np.array([1e-3 if counter.unit == "ns" else 1 for counter in counters])
    value, before = (
        scale * np.array([side[c[:2]].value if c[:2] in side else None for c in counters], float)
        for side in (mine, theirs)
    )
    data = Frame(
        counter=Text.of(counter.name for counter in counters),
        cores=Text.of(counter.cores or N_("all") for counter in counters),
        unit=Text.of(counter.unit.replace("ns", "µs") or None for counter in counters),
        value=value,
        baseline=before,
        change=_change(value, before),
    )
    return Table(hiding_unknown(_COUNTER_COLUMNS, data), data)


def readable_counters(launch: Launch, baseline: Launch | None) -> Table:
    """Returns the counters for the window: each in a unit that suits it, without zero rows."""
    data = compared_counters(launch, baseline).data
    data = data.take(np.fmax(data["value"], data["baseline"]) > 0)
    units, scales = data["unit"].tolist(), np.ones(len(data))
    for row, largest in enumerate(np.fmax(data["value"], data["baseline"]).tolist()):
        for name, scale in _UNITS.get(units[row], {}).items():
            if largest >= 10 * scale:
                units[row], scales[row] = name, scale
    data = data.assign(
        unit=Text.of(unit or "" for unit in units),
        **{key: data[key] / scales for key in ("value", "baseline")},
    )
    counter, cores, unit, value, before, change = _COUNTER_COLUMNS
    columns = [
        counter,
        cores,
        *(replace(one, decimals=2) for one in (before, value)),
        unit,
        change,
    ]
    return Table(hiding_unknown(columns, data), data)


def roofline_table(scope: Scope) -> Table:
    launch = launch_in(scope)
    why = N_(
        "A roofline needs msprof op --aic-metrics=Roofline or, on a 910B or A3, "
        "ArithmeticUtilization.csv with Memory.csv."
    )
    lines = launch_rooflines(launch, likeliest_chip(scope)) if launch else _NO_ROOFLINES
    lines = lines.assign(share=100 * lines["share"])
    return table_of(
        scope, _ROOFLINE_FIELDS, lines, why_empty(scope, why), notices=which_launch(scope)
    )


def history_table(scope: Scope) -> Table:
    """Lists a kernel's tuning rounds. Its data also holds each round's `run`."""
    rounds = rounds_of(scope)
    rounds = rounds if len(rounds) > 1 else []
    launches = [one.launch for one in rounds]
    duration_ns = np.array([launch.duration_ns or None for launch in launches], float)
    data = Frame(
        round=Text.of(one.name for one in rounds),
        run=np.array([one.run_index for one in rounds], int),
        type=Text.of(launch.facts["type"] for launch in launches),
        duration=duration_ns,
        change=_change(duration_ns, np.append(np.nan, duration_ns)[:-1]),
        speedup=duration_ns[:1] / duration_ns,
        bound=Text.coded(np.array([one.bound["bound"] for one in launches], int), BOUND_NAMES),
        blockDim=integers_of(launch.facts["blocks"] for launch in launches),
        idleBlocks=integers_of(len(one.idle_blocks) if one.cores else None for one in launches),
        imbalance=np.array(list(map(_imbalance, launches)), float),
        bytes=integers_of(None if one.gm_bytes is None else int(one.gm_bytes) for one in launches),
        l2HitRate=np.array([percent(one.cores.l2_hit_share()) for one in launches], float),
    )
    why = N_("Open the folder that holds the captures of several tuning rounds of this kernel.")
    return Table(hiding_unknown(_HISTORY_COLUMNS, data), data, why_empty=why_empty(scope, why))


def why_empty(scope: Scope, reason: str) -> str:
    return _(reason if scope.rank.provides("kernel_launches") else NO_CAPTURE)


def which_launch(scope: Scope) -> list[Notice]:
    """Says so if the first of several launches was taken by default."""
    count = len(scope.rank.table("kernel_launches")) if scope.launch is None else 0
    return [Notice.of("kernel-first-launch", count=count)] if count > 1 else []


def _imbalance(launch: Launch) -> float | None:
    return max(filter(None, (cores.imbalance for cores in launch.sides.values())), default=None)


def _change(value: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Returns the change in percent, or NaN for growth from zero."""
    change = 100 * (value - before) / np.where(before > 0, before, np.nan)
    return np.where(value == before, 0, change)


TABLES = (
    TableSpec("kernels", N_("Launches"), launches_table),
    TableSpec("kernel-cores", N_("Cores"), cores_table),
    TableSpec("kernel-memory", N_("Memory paths"), memory_table),
    TableSpec(BY_COUNTER, N_("Counters"), counters_table),
    TableSpec("kernel-roofline", N_("Roofline"), roofline_table),
    TableSpec("kernel-history", N_("Tuning rounds"), history_table),
)
