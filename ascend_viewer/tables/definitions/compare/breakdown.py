"""The waterfall and the aligned layers as tables."""

import numpy as np

from ascend_viewer.analysis.compare.layers import AlignedLayer, TypicalSequence
from ascend_viewer.analysis.compare.noise import stands_out
from ascend_viewer.analysis.compare.waterfall import Bar
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.tables.colour_keys import IS_NOISE
from ascend_viewer.tables.definitions import operator_columns
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.table import Column, Kind, Table, no_rows

NO_STEP_TIME = N_(
    "A side does not say when its operators ran, so there is no step time to compare."
)

_TIMES = (
    Column("baselineTime", N_("Baseline"), Kind.MICROSECONDS, adds_up=True),
    Column("candidateTime", N_("Candidate"), Kind.MICROSECONDS, adds_up=True),
    Column("difference", N_("Difference"), Kind.MICROSECONDS, lower_is_better=True, adds_up=True),
)
_NOISE = Column("noise", N_("Noise"), Kind.MICROSECONDS)
_WATERFALL = (
    Column("part", N_("Part"), is_coded=True),
    Column("name", N_("Name")),
    *_TIMES,
    _NOISE,
)
_LAYER = (
    operator_columns.PHASE,
    Column("kind", N_("Kind")),
    operator_columns.BLOCK,
    Column("change", N_("Change"), is_coded=True),
    Column("baselineOps", N_("Baseline Kernels")),
    Column("candidateOps", N_("Candidate Kernels")),
    *_TIMES,
    Column(
        "perStep",
        N_("Per Step"),
        Kind.MICROSECONDS,
        help=N_("The difference that all layers of this kind make to a step."),
        lower_is_better=True,
        adds_up=True,
    ),
    _NOISE,
)


def waterfall_table(bars: list[Bar]) -> Table:
    data = Frame(
        part=Text.of(bar.part.value for bar in bars),
        name=Text.of(bar.name for bar in bars),
        baselineTime=np.array([bar.before_ns for bar in bars], float),
        candidateTime=np.array([bar.after_ns for bar in bars], float),
        difference=np.array([bar.difference_ns for bar in bars], float),
        noise=np.array([bar.noise_ns for bar in bars], float),
    )
    return Table(_WATERFALL, data, why_empty=_(NO_STEP_TIME))


def layer_table(change: Change) -> Table:
    """A row for each band. Its data also holds the place of its `layer` and its `band`."""
    parts = [_bands(layer, place) for place, layer in enumerate(change.layers)]
    data = Frame.concat(parts) if parts else no_rows(_LAYER)
    why = _("The two sides have no layers in common, and no step that is short enough to align.")
    return Table(hiding_unknown(_LAYER, data), data, why_empty=why)


def layer_title(layer: AlignedLayer) -> str:
    phase, kind = layer.before.phase, " + ".join(map(_, layer.before.kind.split("+")))
    return f"{_(phase)} · {kind}" if phase else kind


def _bands(layer: AlignedLayer, place: int) -> Frame:
    figures, bands = layer.figures(), layer.bands
    before_ns, after_ns = figures["before_ns"], figures["after_ns"]
    is_one_sided = np.array([not (band.before and band.after) for band in bands])
    noise_ns = np.where(is_one_sided, np.nan, figures["noise_ns"])
    blocks = (
        layer.before.kernels["block"][band.before[0]]
        if band.before
        else layer.after.kernels["block"][band.after[0]]
        for band in bands
    )
    return Frame(
        {IS_NOISE: ~stands_out(before_ns, after_ns, noise_ns)},
        phase=Text.repeat(layer.before.phase, len(bands)),
        kind=Text.repeat(layer.before.kind, len(bands)),
        block=Text.of(blocks),
        change=Text.of(band.change for band in bands),
        baselineOps=Text.of(_types(layer.before, band.before) for band in bands),
        candidateOps=Text.of(_types(layer.after, band.after) for band in bands),
        baselineTime=before_ns,
        candidateTime=after_ns,
        difference=after_ns - before_ns,
        perStep=figures["effect_ns"],
        noise=noise_ns,
        layer=np.full(len(bands), place),
        band=np.arange(len(bands)),
    )


def _types(pattern: TypicalSequence, places: list[int]) -> str | None:
    return " + ".join(pattern.kernels["type"][place] or "" for place in places) or None
