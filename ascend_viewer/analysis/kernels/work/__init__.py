"""The arithmetic and the memory traffic that a matrix kernel's tensors call for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ascend_viewer.analysis.kernels.work import products
from ascend_viewer.analysis.kernels.work.attention import attention
from ascend_viewer.analysis.kernels.work.convolution import convolution
from ascend_viewer.analysis.kernels.work.estimate import BASIS_NAMES, Basis, Family, Work
from ascend_viewer.model.tensors import Tensor, element_bits, plain_type

__all__ = ["BASIS_NAMES", "Basis", "Family", "Work", "cube_type", "family_of", "matrix_work"]

Tensors = Sequence[Tensor]

TOUCHES_A_PART = r"scatter|indexput|indexadd|indexcopy|viewcopy|^embedding\w*grad|^data$"
"""A pattern for the lower-case types of kernels that have no estimate."""

_FAMILIES = {
    Family.UNKNOWN: TOUCHES_A_PART,
    Family.MATMUL: r"matmul|gemm|^mlaprolog|^ffn$|^dynamicrnn(v\d)?$",
    Family.ATTENTION: r"attention(?!update)",
    Family.CONVOLUTION: r"conv[23]d|^deconvolution",
}
_SOFTMAX_ATTENTION = re.compile("flash|infer|paged")


@lru_cache(maxsize=4096)
def family_of(operator_type: str) -> Family:
    found = (f for f, pattern in _FAMILIES.items() if re.search(pattern, operator_type.lower()))
    return next(found, Family.MEMORY)


def cube_type(operator_type: str, inputs: Tensors) -> str | None:
    """The data type that the cube unit multiplies in, as `plain_type` spells it."""
    matrices = [tensor for tensor in inputs if len(tensor.shape or ()) > 1]
    if not matrices:
        return None
    first = matrices[0]
    if operator_type.lower().startswith("mlaprolog"):  # some of its weights may be quantised
        first = min(matrices[:5], key=lambda tensor: element_bits(tensor.data_type) or 0)
    is_quantised = re.search("quant|grouped", operator_type.lower())
    return (
        "INT4" if is_quantised and products.is_packed(first) else plain_type(first.data_type or "")
    )


def matrix_work(
    operator_type: str, inputs: Tensors, outputs: Tensors, all_bytes: float
) -> Work | Basis:
    """Returns the work of a kernel on the cube unit, or why its shapes do not tell it."""
    inputs, outputs = _present(inputs), _present(outputs)
    kind, family = operator_type.lower(), family_of(operator_type)
    if len(inputs) < 2 or not outputs:
        return Basis.MISFIT
    if family is Family.CONVOLUTION:
        work = convolution(kind, inputs, outputs[0], all_bytes)
    elif family is Family.ATTENTION:
        if not _SOFTMAX_ATTENTION.search(kind):
            return Basis.NO_FORMULA
        work = attention(kind, inputs, outputs, all_bytes)
    elif kind.startswith("mlaprolog"):
        work = products.mla_prolog(inputs, outputs, all_bytes)
    elif kind == "ffn":
        return products.feed_forward(inputs, all_bytes) or Basis.NO_FORMULA
    elif kind.startswith("dynamicrnn"):
        return products.projections(inputs[0], inputs[1:2], all_bytes) or Basis.NO_FORMULA
    elif "grouped" in kind:
        work = products.grouped_matmul(inputs, outputs, all_bytes)
    else:
        work = products.matmul(kind, inputs, outputs, all_bytes)
    return work or Basis.MISFIT


def _present(tensors: Tensors) -> list[Tensor]:
    """Drops scalars and absent optional tensors."""
    return [tensor for tensor in tensors if tensor.shape and all(tensor.shape)]
