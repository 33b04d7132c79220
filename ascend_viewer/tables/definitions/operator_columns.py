"""The columns of the operator tables. The leading ones are MindStudio Insight's protocol sets."""

from ascend_viewer.i18n import N_
from ascend_viewer.tables.table import Column, Kind

OP_TYPE = Column("opType", N_("Type"))
OP_NAME = Column("opName", N_("Name"))
SHAPE = Column("inputShape", N_("Shape"), is_shape=True)
CORE = Column("accCore", N_("Accelerator Core"))
COUNT = Column(
    "count",
    N_("Count"),
    Kind.COUNT,
    help=N_("How many times it occurred in the scope."),
    adds_up=True,
)
START = Column(
    "startTime",
    N_("Start Time"),
    Kind.MILLISECONDS,
    help=N_("The time since the start of the rank's first operator."),
)
DURATION = Column(
    "duration",
    N_("Duration"),
    Kind.MICROSECONDS,
    help=N_("The time from its start to its end."),
    adds_up=True,
)
STEP = Column("step", N_("Step"), Kind.ID)
PHASE = Column(
    "phase",
    N_("Phase"),
    help=N_("Inferred: forward, backward, recompute, optimizer, prefill or decode."),
    is_coded=True,
)
LAYER = Column(
    "layer", N_("Layer"), Kind.ID, help=N_("Inferred: the model's layer on this rank, from 0.")
)
BLOCK = Column(
    "block",
    N_("Block"),
    help=N_("Inferred: attention, mlp, moe, input, head or communication."),
    is_coded=True,
)
MODULE = Column(
    "module",
    N_("Module"),
    help=N_("The nn.Module that launched it, or whose gradient it computes."),
    hidden=True,
)
EXPOSED = Column(
    "exposedTime",
    N_("Exposed Time"),
    Kind.MICROSECONDS,
    help=N_(
        "The time in which this operator ran alone, with no other kernel or communication. "
        "Removing it could save at most this much."
    ),
    adds_up=True,
)

STATISTICS = (
    COUNT,
    Column(
        "totalTime",
        N_("Total Time"),
        Kind.MICROSECONDS,
        help=N_("The sum of the durations, whether or not they overlap."),
        adds_up=True,
    ),
    Column(
        "avgTime",
        N_("Avg Time"),
        Kind.MICROSECONDS,
        help=N_("The sum of the durations, divided by their number."),
    ),
    Column("maxTime", N_("Max Time"), Kind.MICROSECONDS, help=N_("The longest single duration.")),
    Column("minTime", N_("Min Time"), Kind.MICROSECONDS, help=N_("The shortest single duration.")),
    Column(
        "share",
        N_("Share"),
        Kind.PERCENT,
        help=N_("The share of the total time of all rows in scope. Filters do not change it."),
        adds_up=True,
    ),
    Column(
        "p50",
        N_("p50"),
        Kind.MICROSECONDS,
        help=N_("The median: half of the executions took this long or less."),
        hidden=True,
    ),
    Column(
        "p95",
        N_("p95"),
        Kind.MICROSECONDS,
        help=N_("The 95th percentile: 95% of the executions took this long or less."),
    ),
    Column(
        "deviation",
        N_("Std Deviation"),
        Kind.MICROSECONDS,
        help=N_("The standard deviation of the executions' durations."),
        hidden=True,
    ),
    Column(
        "cumulativeShare",
        N_("Cumulative Share"),
        Kind.PERCENT,
        help=N_("The share of this row and of all that took longer in total."),
        hidden=True,
    ),
)

EXECUTION = (
    Column("name", N_("Name")),
    Column("type", N_("Type")),
    CORE,
    START,
    DURATION,
    Column(
        "waitTime",
        N_("Gap Before"),
        Kind.MICROSECONDS,
        help=N_(
            "The time since the previous operator, on any stream, ended. The profiler calls it "
            "Wait Time."
        ),
        hidden=True,
        adds_up=True,
    ),
)

KERNEL = (
    Column(
        "blockNum",
        N_("Block Num"),
        Kind.COUNT,
        help=N_("The number of blocks that it was launched with. Each runs on one core."),
    ),
    Column("inputShape", N_("Input Shapes"), is_shape=True),
    Column("inputType", N_("Input Data Types"), hidden=True),
    Column("inputFormat", N_("Input Formats"), hidden=True),
    Column("outputShape", N_("Output Shapes"), hidden=True, is_shape=True),
    Column("outputType", N_("Output Data Types"), hidden=True),
    Column("outputFormat", N_("Output Formats"), hidden=True),
)

KERNEL_IDS = (
    Column("mixBlockNum", N_("Mix Block Num"), Kind.COUNT, hidden=True),
    Column("opState", N_("State"), hidden=True),
    Column("stream", N_("Stream"), Kind.ID, hidden=True),
    Column("task", N_("Task"), Kind.ID, hidden=True),
    Column("model", N_("Model"), Kind.ID, hidden=True),
)

GROUP = Column(
    "group", N_("Group"), help=N_("The last three digits of the communication group's hash.")
)
WAIT = Column(
    "wait",
    N_("Wait for Peers"),
    Kind.MICROSECONDS,
    help=N_(
        "The wait that the profiler reports, which older exports take from one plane only. If it "
        "is not reported, this is all the time in which no data moved."
    ),
    adds_up=True,
)
TRANSIT = Column(
    "transit",
    N_("Transit"),
    Kind.MICROSECONDS,
    help=N_("Time inside a collective in which data moved."),
    adds_up=True,
)
COLLECTIVE = {
    "role": Column(
        "role",
        N_("Role"),
        help=N_("What its group is for, such as tp, dp or pp. From profiler_metadata.json."),
    ),
    "bytes": Column(
        "bytes",
        N_("Size"),
        Kind.BYTES,
        help=N_(
            "The number of elements times their size or, where those are unknown, the bytes moved."
        ),
        adds_up=True,
    ),
    "data_type": Column("dataType", N_("Data Type"), hidden=True),
    "algorithm": Column("algorithm", N_("Algorithm"), hidden=True),
    "peers": Column(
        "peers",
        N_("Peer Ranks"),
        help=N_("The other ranks that take part. # marks a number within the group."),
    ),
    "wait_ns": WAIT,
    "transit_ns": TRANSIT,
    "gb_per_s": Column(
        "bandwidth",
        N_("Bandwidth"),
        Kind.NUMBER,
        unit="GB/s",
        help=N_("The size divided by the transit time."),
    ),
    "moved_bytes": Column(
        "movedBytes",
        N_("Moved on Links"),
        Kind.BYTES,
        help=N_("The bytes that crossed this rank's links to its peers."),
        hidden=True,
        adds_up=True,
    ),
    "unreported_ns": Column(
        "unreported",
        N_("Unreported"),
        Kind.MICROSECONDS,
        help=N_("The rest of the duration, which the profiler counts as neither wait nor transit."),
        adds_up=True,
    ),
}
"""The columns of a collective, by their names in `analysis.communication.details`."""

MODEL_NAMES = {
    "name": "name",
    "type": "type",
    "accCore": "core",
    "duration": "duration_ns",
    "waitTime": "wait_ns",
    "blockNum": "blocks",
    "inputShape": "input_shapes",
    "inputType": "input_types",
    "inputFormat": "input_formats",
    "outputShape": "output_shapes",
    "outputType": "output_types",
    "outputFormat": "output_formats",
    "mixBlockNum": "mix_blocks",
    "opState": "state",
    "stream": "stream",
    "task": "task",
    "model": "model",
    "group": "group",
}
"""The column of `model.schema` behind each key of the detail tables."""


def counter_column(header: str) -> Column:
    meaning = N_(
        "This figure comes from the core's hardware counters, and keeps the profiler's name for it."
    )
    if header.endswith("_ratio"):
        meaning = N_(
            "A hardware counter's cycles as a share of all the core's cycles, from 0 to 1."
        )
    elif header.endswith("time(us)"):
        meaning = N_("A time worked out from the cycles that the core's hardware counted.")
    return Column(header, header, Kind.NUMBER, decimals=None, help=meaning, hidden=True)
