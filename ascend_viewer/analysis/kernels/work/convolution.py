"""The work of a convolution and of its gradients."""

import math
from collections.abc import Sequence

from ascend_viewer.analysis.kernels.work.estimate import Work
from ascend_viewer.analysis.kernels.work.tiles import CHANNEL_TILE
from ascend_viewer.model.tensors import Tensor

_CHANNEL_AXES = {
    "NCHW": (1,),
    "NCDHW": (1,),
    "NHWC": (3,),
    "NDHWC": (4,),
    "NC1HWC0": (1, 4),
    "NDC1HWC0": (2, 5),
}


def convolution(
    kind: str, inputs: Sequence[Tensor], result: Tensor, all_bytes: float
) -> Work | None:
    """Returns the work: every weight is multiplied once at each position of the output."""
    maps = [tensor for tensor in inputs if len(tensor.shape or ()) >= 4]
    if len(maps) < 2:
        return None
    if "backpropfilter" in kind:
        weights, image = result, maps[1]
    elif "backpropinput" in kind:
        weights, image = maps[:2]
    else:
        is_transposed = "transpose" in kind or kind.startswith("deconv")
        weights, image = maps[1], maps[0] if is_transposed else result
    channels = _channels(image)
    if not channels:
        return None
    flop = 2 * (image.elements or 0) // channels * (weights.elements or 0)
    is_odd = channels % CHANNEL_TILE and "C0" not in (image.format or "")
    return Work(flop, all_bytes, unaligned=(channels, CHANNEL_TILE) if is_odd else None)


def _channels(image: Tensor) -> int | None:
    shape = image.shape or ()
    axes = _CHANNEL_AXES.get((image.format or "").removeprefix("FORMAT_").partition(":")[0])
    return math.prod(shape[axis] for axis in axes) if axes and axes[-1] < len(shape) else None
