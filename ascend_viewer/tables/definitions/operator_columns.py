"""The columns of the operator tables. The leading ones are MindStudio Insight's protocol sets."""

from ascend_viewer.i18n import N_
from ascend_viewer.tables.table import Column, Kind

OP_TYPE = Column("opType", N_("Type"))
OP_NAME = Column("opName", N_("Name"))
SHAPE = Column("inputShape", N_("Shape"))
CORE = Column("accCore", N_("Accelerator Core"))
COUNT = Column("count", N_("Count"), Kind.COUNT)
START = Column(
    "startTime",
    N_("Start Time"),
    Kind.MILLISECONDS,
    help=N_("After the start of the rank's first operator."),
)
DURATION = Column("duration", N_("Duration"), Kind.MICROSECONDS, adds_up=True)
STEP = Column("step", N_("Step"), Kind.ID)

STATISTICS = (
    COUNT,
    Column("totalTime", N_("Total Time"), Kind.MICROSECONDS),
    Column("avgTime", N_("Avg Time"), Kind.MICROSECONDS),
    Column("maxTime", N_("Max Time"), Kind.MICROSECONDS),
    Column("minTime", N_("Min Time"), Kind.MICROSECONDS),
    Column(
        "share",
        N_("Share"),
        Kind.PERCENT,
        help=N_("Of the total time of all rows in scope, whatever the filters."),
    ),
    Column("p50", N_("p50"), Kind.MICROSECONDS, help=N_("Half of the executions took no longer.")),
    Column("p95", N_("p95"), Kind.MICROSECONDS, help=N_("95 in 100 executions took no longer.")),
    Column(
        "deviation",
        N_("Deviation"),
        Kind.MICROSECONDS,
        help=N_("The standard deviation of the executions' durations."),
    ),
    Column(
        "cumulativeShare",
        N_("Cumulative Share"),
        Kind.PERCENT,
        help=N_("The share of this row and of all that took longer in total."),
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
        N_("Wait Time"),
        Kind.MICROSECONDS,
        help=N_("The gap since the previous operator, on any stream, ended."),
    ),
)

KERNEL = (
    Column("blockNum", N_("Block Num"), Kind.COUNT),
    Column("inputShape", N_("Input Shapes")),
    Column("inputType", N_("Input Data Types")),
    Column("inputFormat", N_("Input Formats")),
    Column("outputShape", N_("Output Shapes")),
    Column("outputType", N_("Output Data Types")),
    Column("outputFormat", N_("Output Formats")),
)

KERNEL_IDS = (
    Column("mixBlockNum", N_("Mix Block Num"), Kind.COUNT, hidden=True),
    Column("opState", N_("State"), hidden=True),
    Column("stream", N_("Stream"), Kind.ID),
    Column("task", N_("Task"), Kind.ID, hidden=True),
    Column("model", N_("Model"), Kind.ID, hidden=True),
)

GROUP = Column("group", N_("Group"))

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
    return Column(header, header, Kind.NUMBER, decimals=None)
