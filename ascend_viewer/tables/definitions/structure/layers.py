"""The model's phases, layers, blocks, typical layer and facts."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.operators.columns import since_origin_ns
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.analysis.structure.facts import model_facts
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import landmarks_of
from ascend_viewer.analysis.structure.outliers import layer_outliers
from ascend_viewer.analysis.structure.stretches import layer_executions, phase_stretches
from ascend_viewer.analysis.structure.totals import block_totals
from ascend_viewer.analysis.structure.typical import typical_layers
from ascend_viewer.columns.frame import Frame, known, take_or_unknown, where_known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operator_columns import BLOCK, LAYER, PHASE, START, STEP
from ascend_viewer.tables.definitions.steps import COMPUTING, FREE, NOT_OVERLAPPED
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

FACT_TITLES = {
    "layers": N_("Layers"),
    "layersInStatistics": N_("Layers by the statistics"),
    "repeats": N_("Repeats"),
    "hiddenSize": N_("Hidden size"),
    "tokensPerPass": N_("Tokens in a pass"),
    "heads": N_("Heads"),
    "headSize": N_("Head size"),
    "kvHeads": N_("KV heads"),
    "sequenceLength": N_("Sequence length"),
    "ffnSize": N_("FFN size"),
    "experts": N_("Experts on this rank"),
    "expertsPerToken": N_("Experts for a token"),
    "vocabulary": N_("Vocabulary"),
    "microBatches": N_("Micro-batches"),
    "tokensPerStep": N_("Tokens in a step"),
    "tokensPerSecond": N_("Tokens a second"),
    "modelFlop": N_("Model FLOP in a step"),
    "mfu": N_("MFU"),
    "weightBytes": N_("Weights read in a step"),
    "bandwidth": N_("Weight bandwidth"),
    "bandwidthShare": N_("Bandwidth use"),
}


def _time(key: str, title: str, help: str, *, adds_up: bool = False) -> Column:
    return Column(key, title, Kind.MICROSECONDS, help=help, adds_up=adds_up)


_PASS = Column(
    "pass",
    N_("Pass"),
    Kind.ID,
    help=N_("Counts a step's passes in one direction from 0. In training it is the micro-batch."),
)
_KIND = Column("kind", N_("Kind"), help=N_("The layer's blocks, in forward order."))
_BASIS = Column("basis", N_("Basis"), help=N_("What it was inferred from."), is_coded=True)
_TIMES = (
    START,
    _time(
        "duration",
        N_("Duration"),
        N_("From its first operator to the one that follows its last."),
        adds_up=True,
    ),
    COMPUTING,
    NOT_OVERLAPPED,
    FREE,
)
_PHASES = (
    STEP,
    replace(PHASE, is_name=True),
    _PASS,
    *_TIMES,
    Column(
        "layers", N_("Layers"), Kind.COUNT, help=N_("How many layers start in it."), adds_up=True
    ),
    _BASIS,
)
_LAYERS = (
    STEP,
    PHASE,
    _PASS,
    replace(LAYER, is_name=True),
    _KIND,
    *_TIMES,
    Column(
        "count", N_("Operators"), Kind.COUNT, help=N_("Its kernels and collectives."), adds_up=True
    ),
    Column(
        "outlier",
        N_("Outlier"),
        Kind.FLAG,
        help=N_("It passes the median of like layers by 10% and by five robust deviations."),
    ),
    Column("cause", N_("Cause"), help=N_("The operator type that grew most, or idle.")),
    Column(
        "outlierIn",
        N_("Outlier In"),
        help=N_("The part of its time that stands out. MoE dispatch and combine communicate."),
        is_coded=True,
    ),
    _time("excess", N_("Excess"), N_("By how much that part passes its median."), adds_up=True),
    Column(
        "cut", N_("Cut"), Kind.FLAG, help=N_("The capture begins or ends inside it."), hidden=True
    ),
)
_BLOCKS = (
    PHASE,
    replace(BLOCK, is_name=True),
    Column(
        "count",
        N_("Count"),
        Kind.COUNT,
        help=N_("How often the block ran. Each collective counts once."),
        adds_up=True,
    ),
    _time("totalTime", N_("Total Time"), N_("The sum of its operators' durations."), adds_up=True),
    _time("medianTime", N_("Median Time"), N_("That sum for one run of the block.")),
    Column(
        "share",
        N_("Share"),
        Kind.PERCENT,
        help=N_("Of the computing time, in which work that runs side by side counts once."),
        adds_up=True,
    ),
    Column(
        "kernels",
        N_("Operators"),
        Kind.COUNT,
        help=N_("Its kernels and collectives."),
        adds_up=True,
    ),
    COMPUTING,
)
_TYPICAL = (
    PHASE,
    _KIND,
    Column("position", N_("Position"), Kind.ID, help=N_("Its place in the layer, from 0.")),
    BLOCK,
    Column("opType", N_("Type"), is_name=True),
    Column(
        "inputShape", N_("Input Shapes"), help=N_("The commonest at this place."), is_shape=True
    ),
    Column("count", N_("Count"), Kind.COUNT, help=N_("The layers that have this kernel here.")),
    _time("medianTime", N_("Median Time"), N_("Over those layers."), adds_up=True),
    _time("p10Time", N_("10th Percentile"), N_("A tenth of them take less.")),
    _time("p90Time", N_("90th Percentile"), N_("A tenth of them take more.")),
    _time("gapBefore", N_("Gap Before"), N_("The median idle time before it."), adds_up=True),
    Column(
        "share", N_("Share"), Kind.PERCENT, help=N_("Of the layer's median times."), adds_up=True
    ),
)
_FACTS = (
    Column("fact", N_("Fact")),
    Column("value", N_("Value"), Kind.NUMBER, decimals=None),
    Column("high", N_("At Most"), Kind.NUMBER, decimals=None, help=N_("The upper end of a range.")),
    Column("unit", N_("Unit")),
    _BASIS,
)


def why_no_layers(scope: Scope) -> str:
    if not scope.rank.operators:
        return _("The model's structure is inferred from a list of operators, and there is none.")
    if structure_of(scope.rank).method is None:
        return _(
            "No layers were found: the kernels do not repeat as those of a transformer do. That is "
            "so for a convolutional network, a kernel benchmark, or less than two layers."
        )
    return _("No layer lies in the chosen scope.")


def structure_notices(scope: Scope) -> list[Notice]:
    structure = structure_of(scope.rank)
    codes = {"landmarks": "layers-inferred", "repetition": "repeats-inferred"}
    inferred = [Notice.of(codes[structure.method])] if structure.method else []
    return [*inferred, *structure.notices]


def _table(scope: Scope, columns: tuple[Column, ...], data: Frame) -> Table:
    return Table(columns, data, notices=structure_notices(scope), why_empty=why_no_layers(scope))


def _with_times(scope: Scope, stretches: Frame, ids: np.ndarray) -> Frame:
    """Keeps the stretches with an operator in scope, and adds their times.

    `ids` has each operator's stretch, or -1.
    """
    counts = np.bincount(ids[operators_in(scope)] + 1, minlength=len(stretches) + 1)[1:]
    stretches = stretches.assign(count=counts).take(counts > 0)
    stretches = stretches.take(np.argsort(stretches["first_row"], kind="stable"))
    overlap, spans = overlap_in(scope), (stretches["start_ns"], stretches["end_ns"])
    parts = {
        "duration": overlap.window,
        "computing": overlap.computing,
        "notOverlapped": overlap.not_overlapped,
        "free": overlap.free,
    }
    is_timed = known(spans[0]) & known(spans[1]) & bool(overlap.window)
    times = {key: where_known(part.covered_ns(*spans), is_timed) for key, part in parts.items()}
    return stretches.assign(
        startTime=since_origin_ns(scope.rank, spans[0]),
        duration_ns=where_known(spans[1] - spans[0], is_timed),
        **times,
    )


def phases_table(scope: Scope) -> Table:
    return _table(scope, _PHASES, _with_times(scope, *phase_stretches(scope.rank)))


def layers_table(scope: Scope) -> Table:
    rank, outliers = scope.rank, layer_outliers(scope.rank)
    cause = take_or_unknown(landmarks_of(rank).type, outliers["cause_row"])
    layers = layer_executions(rank).assign(
        outlier=outliers["measure"].known,
        cause=cause.replaced(outliers["measure"].isin("idle"), "idle"),
        outlierIn=outliers["measure"],
        excess=outliers["excess_ns"],
        cause_row=outliers["cause_row"],
        cut=layer_executions(rank)["is_cut"],
    )
    return _table(
        scope, _LAYERS, _with_times(scope, layers, structure_of(rank).operators["layer_row"])
    )


def blocks_table(scope: Scope) -> Table:
    blocks = block_totals(scope)
    if structure_of(scope.rank).method is None:
        blocks = blocks.take(slice(0))
    times = {"totalTime": "total_ns", "medianTime": "median_ns", "computing": "computing_ns"}
    return _table(
        scope, _BLOCKS, blocks.assign(**{key: blocks[name] for key, name in times.items()})
    )


def typical_layer_table(scope: Scope) -> Table:
    typical = typical_layers(scope)
    data = typical.assign(
        opType=typical["type"],
        inputShape=typical["input_shapes"],
        medianTime=typical["median_ns"],
        p10Time=typical["p10_ns"],
        p90Time=typical["p90_ns"],
        gapBefore=typical["gap_ns"],
    )
    return _table(scope, _TYPICAL, data)


def facts_table(scope: Scope) -> Table:
    facts = list(model_facts(scope).values())
    data = Frame(
        fact=Text.of(fact.name for fact in facts),
        value=np.array([fact.value for fact in facts], float).round(3),
        high=np.array([fact.high for fact in facts], float).round(3),
        unit=Text.of(fact.unit for fact in facts),
        basis=Text.of(fact.basis for fact in facts),
    )
    return _table(scope, _FACTS, data)


TABLES = (
    TableSpec("phases", N_("Phases"), phases_table),
    TableSpec("layers", N_("Layers"), layers_table),
    TableSpec("blocks", N_("Blocks"), blocks_table),
    TableSpec("typical-layer", N_("Typical Layer"), typical_layer_table),
    TableSpec("model-facts", N_("Model Facts"), facts_table),
)
