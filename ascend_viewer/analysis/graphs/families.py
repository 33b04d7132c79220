"""The family of a node: what kind of work its type does. The drawing colours by it."""

import re
from enum import StrEnum
from functools import lru_cache

from ascend_viewer.i18n import N_
from ascend_viewer.model.graph import Node


class Family(StrEnum):
    BOUNDARY = N_("input or output")
    CONSTANT = N_("constant")
    MATRIX = N_("convolution or matmul")
    ACTIVATION = N_("activation")
    ELEMENTWISE = N_("elementwise")
    REDUCTION = N_("pooling, norm or reduction")
    INDEXING = N_("indexing")
    SHAPE = N_("view or reshape")
    CONVERSION = N_("conversion")
    COPY = N_("copy")
    COMMUNICATION = N_("communication")
    CONTROL = N_("call or control")
    OTHER = N_("other")


_CONSTANTS = ("Const", "Constant", "FileConstant", "ConstPlaceHolder", "Variable", "VariableV2")

# Against the type in lower case and without underscores. The first that matches counts.
_PATTERNS = {
    Family.BOUNDARY: r"^(data|refdata|aippdata|placeholder|netoutput|end)$",
    Family.COMMUNICATION: r"^hcom|^shmem|allreduce|allgather|alltoall|reducescatter",
    Family.CONTROL: r"call|^(stateless)?(if|case|while|for)$|switch|merge$|^sync|^bar\.|^phase"
    r"|^(send|recv|noop|enter|exit)$|^label|^stream|alloc$",
    Family.COPY: r"copy|^l[01].?to|memcpy|memset|addrclean|^(identity|assign|tensormove)$",
    Family.CONVERSION: r"^transdata|^cast|^transpose|^permute|^aipp|^(ascend)?(de|anti|re)?quant",
    Family.MATRIX: r"conv\dd|convolution|matmul|gemm|fullyconnection|^at?mul(acc)?bt?$|attention"
    r"|einsum|^ffn",
    Family.ACTIVATION: r"elu|^(sigmoid|tanh|swish|silu|mish|softplus|swiglu)|^hards",
    Family.REDUCTION: r"pool|norm(?!al)|^bn|^lrn|softmax|^reduce|^row(sum|max|min|prod)"
    r"|^arg(max|min)|^cum",
    Family.INDEXING: r"gather|scatter|^index|embedding|onehot|topk|sort|^unique|^extract",
    Family.SHAPE: r"^(view|assemble|reshape|flatten|(un)?squeeze|expand|broadcastto|tile|concat"
    r"|split|(un)?pack|pad|shape|size|rank|fill|vecdup|brcb)|slice",
    Family.ELEMENTWISE: r"^(add|sub|mul|div|realdiv|floor|ceil|round|trunc|mod|rem|pow|exp|log|ln"
    r"|r?sqrt|square|abs|neg|sign|reciprocal|max|min|pair|cmp|where|select|equal|notequal|less"
    r"|greater|bitwise|eltwise|biasadd|scale|clip|erf|sin|cos)",
}


def family_of(node: Node) -> Family:
    """Returns a node's family. A partition's placeholder for a constant counts as a constant."""
    is_constant = node.type in _CONSTANTS or node.attributes.get("parentOpType") in _CONSTANTS
    return Family.CONSTANT if is_constant and not any(node.feeds) else _of_type(node.type)


@lru_cache(4096)
def _of_type(op_type: str) -> Family:
    plain = op_type.lower().replace("_", "")
    matching = (family for family, pattern in _PATTERNS.items() if re.search(pattern, plain))
    return next(matching, Family.OTHER)
