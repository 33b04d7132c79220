"""The colour of each kind of slice, packed as 0xRRGGBB so that a frame is one table lookup."""

import numpy as np

from ascend_viewer.analysis.timeline.lanes import Origin, Timeline
from ascend_viewer.model.kernel_schema import Activity
from ascend_viewer.model.schema import POINT_TO_POINT, SIGNAL
from ascend_viewer.ui import theme

_CHANNELS = (16, 8, 0)
_COLLECTIVE_COLOURS = {
    "(?i)all_?gather": "#e6cb4f",
    "(?i)reduce_?scatter": "#e8734a",
    "(?i)all_?to_?all": "#df86ad",
    "(?i)broadcast": "#c2b98b",
    POINT_TO_POINT: "#bf916b",
}
"""Warm, like the theme's colour of communication, which all-reduce and any other kind keep."""
_PIPES = ("VECTOR", "MTE2", "CUBE", "MTE3", "MTE1", "FIXP", "FLOWCTRL", "SCALAR")
_HOST_FADE = 0.3  # host calls are paler, so that the device's work stands out


def packed(colour: str) -> int:
    return int(colour[1:], 16)


def mixed(colours: np.ndarray, other: str, share: float) -> np.ndarray:
    result = np.zeros_like(colours)
    for shift in _CHANNELS:
        channel = (colours >> shift & 255) * (1 - share) + (packed(other) >> shift & 255) * share
        result |= channel.astype(colours.dtype) << shift
    return result


def is_dark(colours: np.ndarray) -> np.ndarray:
    """Where light text reads better than dark."""
    red, green, blue = (colours >> shift & 255 for shift in _CHANNELS)
    return 299 * red + 587 * green + 114 * blue < 125_000


def style_colours(timeline: Timeline) -> np.ndarray:
    """The colour of each row of `timeline.styles`."""
    current, styles = theme.current(), timeline.styles
    origins, keys = styles["origin"], styles["colour_key"]
    by_key = np.array([packed(theme.type_colour(key)) for key in keys.labels], np.uint32)
    colours = keys.spread(by_key, packed(current.idle))
    on_host = np.isin(origins, (Origin.CALL, Origin.FRAMEWORK_CALL, Origin.EVENT))
    fade_to, share = ("#8a93a3", 0.45) if current.is_dark else (current.panel, _HOST_FADE)
    colours[on_host] = mixed(colours[on_host], fade_to, share)
    by_part = np.array([packed(theme.structure_colour(key)) for key in keys.labels], np.uint32)
    colours = np.where(origins == Origin.STRUCTURE, keys.spread(by_part, 0), colours)
    if (is_task := origins == Origin.PYPTO_TASK).any():
        by_leaf = np.array([packed(theme.series_colour(n)) for n in range(len(by_key))], np.uint32)
        colours = np.where(is_task, keys.spread(by_leaf, packed(current.idle)), colours)
    is_overlap, is_transfer = origins == Origin.OVERLAP, origins == Origin.TRANSFER
    is_instruction = origins == Origin.INSTRUCTION
    for chosen, colour in (
        (origins == Origin.TASK, current.faint),
        (origins == Origin.PYPTO_WAIT, current.hover),
        (origins == Origin.UNATTRIBUTED, current.muted),
        *(
            (is_instruction & keys.isin(pipe), theme.series_colour(place))
            for place, pipe in enumerate(_PIPES)
        ),
        (is_instruction & keys.isin(*Activity), current.faint),
        (is_instruction & keys.isin(Activity.SET), current.muted),
        (origins == Origin.STEP, current.selection),
        (is_transfer | styles["is_communication"], current.communication),
        *(
            (styles["is_communication"] & keys.matches(kind), colour)
            for kind, colour in _COLLECTIVE_COLOURS.items()
        ),
        (is_transfer & keys.matches(SIGNAL), current.overlapped),
        (is_overlap & keys.isin("computing"), current.computing),
        (is_overlap & keys.isin("communication"), current.overlapped),
        (is_overlap & keys.isin("not_overlapped"), current.communication),
        (is_overlap & keys.isin("free"), current.idle),
    ):
        colours[chosen] = packed(colour)
    return colours
