"""The columns that follow a group's key in a comparison."""

from ascend_viewer.i18n import N_
from ascend_viewer.tables.table import Column, Kind

_OUTSIDE = N_("The total time of the executions that lie in no step, such as a set-up.")
_PER_STEP = N_("The group's total time, divided by the number of steps.")
FIGURES = (
    Column("baselineTime", N_("Baseline"), Kind.MICROSECONDS, help=_PER_STEP, adds_up=True),
    Column("candidateTime", N_("Candidate"), Kind.MICROSECONDS, help=_PER_STEP, adds_up=True),
    Column(
        "difference",
        N_("Difference"),
        Kind.MICROSECONDS,
        help=N_("The candidate's time minus the baseline's, per step."),
        lower_is_better=True,
        adds_up=True,
    ),
    Column(
        "percent",
        N_("Relative Difference"),
        Kind.NUMBER,
        unit="%",
        help=N_("The difference divided by the baseline's time."),
        lower_is_better=True,
    ),
    Column(
        "change",
        N_("Change"),
        help=N_("A row counts as slower or faster only if its difference exceeds the noise."),
        is_coded=True,
    ),
    Column(
        "noise",
        N_("Noise"),
        Kind.MICROSECONDS,
        help=N_(
            "The largest difference that the spread between steps or executions would explain."
        ),
    ),
    Column(
        "perCallDifference",
        N_("Difference per Execution"),
        Kind.MICROSECONDS,
        help=N_("The change in the mean duration of one execution."),
        lower_is_better=True,
    ),
    Column(
        "perCallPercent",
        N_("Relative per Execution"),
        Kind.NUMBER,
        unit="%",
        help=N_("The difference per execution, divided by the baseline's time per execution."),
        hidden=True,
        lower_is_better=True,
    ),
    Column(
        "baselinePerCall",
        N_("Baseline per Execution"),
        Kind.MICROSECONDS,
        help=N_("The mean duration of one execution."),
        hidden=True,
    ),
    Column(
        "candidatePerCall",
        N_("Candidate per Execution"),
        Kind.MICROSECONDS,
        help=N_("The mean duration of one execution."),
        hidden=True,
    ),
    Column(
        "baselineCalls",
        N_("Baseline Count"),
        Kind.NUMBER,
        decimals=None,
        help=N_("Executions per step in the baseline."),
        adds_up=True,
    ),
    Column(
        "candidateCalls",
        N_("Candidate Count"),
        Kind.NUMBER,
        decimals=None,
        help=N_("Executions per step in the candidate."),
        adds_up=True,
    ),
    Column(
        "speedup",
        N_("Speed-up"),
        Kind.NUMBER,
        unit="×",
        help=N_("The baseline's time divided by the candidate's."),
        hidden=True,
    ),
    Column(
        "pairedWith",
        N_("Paired With"),
        help=N_("What the baseline calls this kernel, if it has another name there."),
    ),
    Column("baselineOutside", N_("Baseline Outside Steps"), Kind.MICROSECONDS, help=_OUTSIDE),
    Column("candidateOutside", N_("Candidate Outside Steps"), Kind.MICROSECONDS, help=_OUTSIDE),
)
