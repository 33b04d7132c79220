"""PyPTO's JSON: functions whose operations meet through the ids of their tensors."""

from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.graph import Dump, Graph, Level, Node, Tensor, code_of
from ascend_viewer.readers.graphs.damage import Damage
from ascend_viewer.readers.graphs.dump_names import may_precede_inference
from ascend_viewer.readers.graphs.fields import Message, integer, texts

T = TypeVar("T")

MAX_EDGES = 5_000_000
"""The limit on a function's edges, whose number can be quadratic in the size of the file."""

_DTYPES = dict(
    enumerate(
        (
            *("INT4", "INT8", "INT16", "INT32", "INT64", "FP8", "FLOAT16", "FLOAT", "BF16"),
            *("HF4", "HF8", "UINT8", "UINT16", "UINT32", "UINT64", "BOOL", "DOUBLE"),
            *("FP8E4M3", "FP8E5M2", "FP8E8M0", "FP4_E2M1X2", "FP4_E1M2X2", "FP4_E2M1", "FP4_E1M2"),
        )
    )
)
_FORMATS = dict(enumerate(("ND", "NZ", "NC1HWC0", "NDC1HWC0", "FRACTAL_Z", "FRACTAL_Z_3D")))
_MEMORIES = dict(
    enumerate(
        (
            *("UB", "L1", "L0A", "L0B", "L0C", "FIX", "FIX_QUANT_PRE", "FIX_RELU_PRE"),
            *("FIX_RELU_POST", "FIX_QUANT_POST", "FIX_ELT_ANTIQ", "FIX_MTE2_ANTIQ", "BT", "L2"),
            *("L3", "DDR", "HOST1", "FAR1", "FAR2", "WORKSPACE", "VECTOR_REG", "L0AMX", "L0BMX"),
        )
    )
)
_LEVELS: dict[int | None, Level] = {level.value: level for level in Level}
_PROGRAM_ENTRY = "PROGRAM_ENTRY"

_Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class _RawTensor(msgspec.Struct):
    rawmagic: int
    datatype: int = -1
    format: int = -1
    symbol: str | None = None
    rawshape: tuple[int, ...] | None = None


class _Tensor(msgspec.Struct):
    magic: int
    rawtensor: int | _RawTensor | None = None
    shape: tuple[_Int64, ...] | None = None
    validshape: tuple[_Int64, ...] | None = None
    ori_shape: tuple[_Int64, ...] | None = None
    dynvalidshape: list[Any] | None = None
    offset: tuple[int, ...] | None = None
    dynoffset: list[Any] | None = None
    mem_range: tuple[int, ...] | dict[str, tuple[int, ...]] | None = None
    """Older releases have one for each subgraph."""
    mem_type: dict[str, Any] | None = None
    legacy_mem_type: dict[str, Any] | None = msgspec.field(default=None, name="mem.type")


class _Operation(msgspec.Struct):
    opcode: str
    ioperands: list[int] = []
    ooperands: list[int] = []
    opmagic: _Int64 | None = None
    op_attr: dict[str, Any] | None = None
    attr: list[Any] | None = None
    subgraphid: _Int64 | None = None
    file: str | None = None
    line: int | None = None
    calleehash: int | str | None = None
    semantic_label: Any = None


class _Function(msgspec.Struct):
    func_magicname: str = ""
    hash: int | str = ""
    graphtype: int | None = None
    funcmagic: int = -1
    root_func_magic: int | None = None
    operations: list[Any] | None = None
    tensors: list[Any] | None = None
    rawtensors: list[Any] | None = None


def dump_of(path: Path, document: Message, damage: Damage) -> Dump:
    listed = document["functions"]
    functions = _well_formed(listed if isinstance(listed, list) else [], _Function, damage)
    names = {str(function.hash): function.func_magicname for function in functions}
    # A whole program is written once compilation is over.
    before_inference = may_precede_inference(path) and _PROGRAM_ENTRY not in names.values()
    graphs = [
        Graph(
            name=function.func_magicname or f"{path.stem}_{index}",
            compiler="PyPTO",
            nodes=_nodes(function, names, damage),
            hash=str(function.hash),
            awaits_inference=before_inference and function.graphtype in (None, Level.TILE),
            level=_LEVELS.get(function.graphtype),
            magic=function.funcmagic,
            root_magic=function.root_func_magic,
        )
        for index, function in enumerate(functions)
    ]
    return Dump(path, graphs)


def _well_formed(entries: list[Any] | None, kind: type[T], damage: Damage) -> list[T]:
    converted = []
    for entry in entries or ():
        try:
            converted.append(msgspec.convert(entry, kind, strict=False))
        except (msgspec.ValidationError, UnicodeError):
            damage.skipped += 1
    return converted


def _nodes(function: _Function, names: dict[str, str], damage: Damage) -> list[Node]:
    raws = {raw.rawmagic: raw for raw in _well_formed(function.rawtensors, _RawTensor, damage)}
    tensors = {
        tensor.magic: _tensor(tensor, raws)
        for tensor in _well_formed(function.tensors, _Tensor, damage)
    }
    operations = _well_formed(function.operations, _Operation, damage)
    for operation in operations:
        for magic in operation.ioperands + operation.ooperands:
            if magic not in tensors:
                damage.dangling.append(str(magic))
                tensors[magic] = Tensor(magic=magic)
    nodes = [
        Node(
            id=position if operation.opmagic is None else operation.opmagic,
            type=operation.opcode,
            scope=_scope(operation),
            inputs=tuple(map(tensors.__getitem__, operation.ioperands)),
            outputs=tuple(map(tensors.__getitem__, operation.ooperands)),
            producers=producers,
            attributes={
                name.removeprefix("op_attr_"): value
                for name, value in (operation.op_attr or {}).items()
            },
            operands=operation.attr or [],
            calls=(names[callee],) if (callee := str(operation.calleehash)) in names else (),
            location=f"{operation.file}:{operation.line}"
            if operation.file and operation.line
            else "",
            subgraph=None if (operation.subgraphid or 0) < 0 else operation.subgraphid,
            callee=str(operation.calleehash or ""),
        )
        for position, (operation, producers) in enumerate(
            zip(operations, _producers(operations), strict=True)
        )
    ]
    damage.note_repeats(node.id for node in nodes)
    return nodes


def _producers(operations: list[_Operation]) -> list[tuple[int, ...]]:
    writers = defaultdict(list)
    for position, operation in enumerate(operations):
        for magic in operation.ooperands:
            writers[magic].append(position)
    reads = [dict.fromkeys(operation.ioperands) for operation in operations]
    if sum(len(writers[magic]) for magics in reads for magic in magics) > MAX_EDGES:
        raise ProfileError(
            _("a function has more than the limit of {count:,} edges").format(count=MAX_EDGES)
        )
    return [
        tuple(dict.fromkeys(writer for magic in magics for writer in writers[magic]))
        for magics in reads
    ]


def _scope(operation: _Operation) -> str:
    """The user's label, or else the part of the function that the partitioner put it in."""
    written = operation.semantic_label
    labelled = written if isinstance(written, dict) else {"label": written}
    if label := "/".join(filter(None, texts(labelled, "label"))):
        return label
    partition = operation.subgraphid
    return "" if partition is None or partition < 0 else f"subgraph {partition}"


def _tensor(tensor: _Tensor, raws: dict[int, _RawTensor]) -> Tensor:
    raw = raws.get(tensor.rawtensor) if isinstance(tensor.rawtensor, int) else tensor.rawtensor
    raw = raw or _RawTensor(-1)
    written = tensor.mem_range or ()
    addresses = tuple(chain(*written.values())) if isinstance(written, dict) else written
    memory = tensor.mem_type or tensor.legacy_mem_type or {}
    return Tensor(
        dtype=_DTYPES.get(raw.datatype),
        origin_shape=tensor.validshape or tensor.ori_shape or None,
        storage_shape=tensor.shape,
        storage_format=_FORMATS.get(raw.format),
        magic=tensor.magic,
        name=raw.symbol or "",
        valid_shape=tuple(map(code_of, tensor.dynvalidshape)) if tensor.dynvalidshape else None,
        memory=_MEMORIES.get(integer(memory, "asis")) if "asis" in memory else None,
        raw_shape=raw.rawshape,
        offset=tensor.offset,
        dynamic_offset=tuple(map(code_of, tensor.dynoffset)) if tensor.dynoffset else None,
        memory_range=addresses if any(addresses) else None,
    )
