"""Where each step's time went."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.operators.columns import since_origin_ns
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.analysis.steps.overlap import step_times
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.joins import find
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import STEP_PARTS
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operator_columns import START, STEP
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

COMPUTING = Column(
    "computing",
    N_("Computing"),
    Kind.MICROSECONDS,
    help=N_("Time in which a compute kernel ran on any stream."),
    adds_up=True,
)
NOT_OVERLAPPED = Column(
    "notOverlapped",
    N_("Exposed Communication"),
    Kind.MICROSECONDS,
    help=N_("Time in which communication, including its waiting, ran and no compute kernel did."),
    adds_up=True,
)
FREE = Column(
    "free",
    N_("Idle"),
    Kind.MICROSECONDS,
    help=N_("Time in which the device neither computed nor communicated."),
    adds_up=True,
)
TOTAL = Column(
    "total",
    N_("Total"),
    Kind.MICROSECONDS,
    help=N_("Computing, exposed communication and idle time together."),
    adds_up=True,
)
COMMUNICATION = Column(
    "communication",
    N_("Communication"),
    Kind.MICROSECONDS,
    help=N_("Time in which a collective ran, whether or not computing overlapped it."),
    adds_up=True,
)

_COLUMNS = (
    replace(STEP, is_name=True),
    COMPUTING,
    COMMUNICATION,
    NOT_OVERLAPPED,
    Column(
        "overlapped",
        N_("Overlapped Communication"),
        Kind.MICROSECONDS,
        help=N_("Time in which communication and computing overlapped."),
        adds_up=True,
    ),
    FREE,
    TOTAL,
    START,
    Column(
        "inferred",
        N_("Inferred"),
        Kind.FLAG,
        help=N_(
            "The step was inferred from repeating operators, because the profile marks no steps."
        ),
    ),
    Column(
        "kind",
        N_("Kind"),
        is_coded=True,
        help=N_("As the serving engine states it, or inferred from the step's kernels."),
    ),
    Column(
        "tokens",
        N_("Tokens"),
        Kind.COUNT,
        help=N_("As the serving engine states them, or from the shapes, padding included."),
        adds_up=True,
    ),
    Column(
        "preparing",
        N_("Preparing"),
        Kind.MICROSECONDS,
        help=N_("Time from the framework's step mark to the step's first operator."),
        adds_up=True,
    ),
)


def steps_table(scope: Scope) -> Table:
    steps = steps_of(scope.rank)
    times, is_reported = step_times(scope)
    notices = [Notice.of("steps-inferred", count=len(steps))] if steps.is_inferred else []
    notices += [Notice.of("reported-figures", table=_("Steps"))] if is_reported else []
    computing, communication, exposed, free = (times[name] for name in STEP_PARTS)
    data = Frame(
        step=times["step"],
        computing=computing,
        communication=communication,
        notOverlapped=exposed,
        overlapped=np.where(
            known(communication) & known(exposed), communication - exposed, UNKNOWN
        ),
        free=free,
        total=np.where(
            known(computing) & known(exposed) & known(free), computing + exposed + free, UNKNOWN
        ),
        startTime=since_origin_ns(scope.rank, times["start_ns"]),
        inferred=np.full(len(times), steps.is_inferred),
    )
    kinds = kinds_of(scope.rank)
    rows = find(kinds["step"], times["step"])
    data = data.assign(
        kind=take_or_unknown(kinds["kind"], rows),
        tokens=take_or_unknown(kinds["tokens"], rows),
        preparing=take_or_unknown(durations_of(scope.rank)["preparing_ns"], rows),
        start_ns=times["start_ns"],
        duration_ns=data["total"],
    )
    why_empty = _("Step times need operators with start times, or step_trace_time.csv.")
    if known(steps.start_ns).any():
        why_empty = _("No step lies in the chosen model or time range.")
    return Table(hiding_unknown(_COLUMNS, data), data, notices=notices, why_empty=why_empty)


TABLES = (TableSpec("steps", N_("Steps"), steps_table),)
