"""How a node differs from its earlier self. The result holds no language until it is worded."""

import json
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from ascend_viewer.analysis.graphs.dims import shape_text
from ascend_viewer.analysis.graphs.expressions import Decoder
from ascend_viewer.analysis.graphs.operands import copy_of, window_of
from ascend_viewer.analysis.passes.outline import value_hash
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.graph import Code, Node, Tensor

SOURCE = N_("source")
CONTROL_INPUTS = N_("control inputs")
_LAYOUT_FIELDS = {
    "origin_shape": N_("origin shape"),
    "storage_shape": N_("storage shape"),
    "valid_shape": N_("valid shape"),
    "origin_format": N_("origin format"),
    "storage_format": N_("storage format"),
}
_TENSOR_FIELDS = _LAYOUT_FIELDS | {
    "dtype": N_("data type"),
    "memory": N_("memory"),
    "ranges": N_("shape range"),
    "symbols": N_("symbols"),
    "packed_format": N_("format number"),
    "short_axes": N_("named axes"),
    "name": N_("name"),
    "offset": N_("offset"),
    "dynamic_offset": N_("dynamic offset"),
    "raw_shape": N_("raw shape"),
    "memory_range": N_("address range"),
}
_TENSOR = N_("tensor")
_EXPRESSIONS = ("valid_shape", "dynamic_offset")
_OPERAND_FIELDS = {
    "offsets": N_("offset"),
    "dynamic_offsets": N_("dynamic offset"),
    "tile_shape": N_("tile shape"),
    "raw_shape": N_("raw shape"),
    "valid_shape": N_("valid shape"),
    "memory": N_("memory code"),
}
_WINDOWS = ("VIEW", "ASSEMBLE")
_COPIES = ("COPY_IN", "COPY_OUT", "TRANSPOSE_MOVEIN", "TRANSPOSE_MOVEOUT")
_INPUT, _OUTPUT = N_("input {index} {field}"), N_("output {index} {field}")
_LONGEST_VALUE = 100
_NOTHING = "–"


class Difference(NamedTuple):
    field: str
    """Marked with `N_`, unless it is an attribute's name."""
    old: str
    new: str
    port: str = ""
    """Marked with `N_`: the wording for a field of an input or an output."""
    number: int = 0
    is_attribute: bool = False

    @property
    def is_of_layout(self) -> bool:
        """Whether a tensor's shape or format differs."""
        return bool(self.port) and self.field in _LAYOUT_FIELDS.values()

    @property
    def text(self) -> str:
        subject = self.field if self.is_attribute else _(self.field)
        if self.port:
            subject = _(self.port).format(index=self.number, field=subject)
        if self.old == self.new:
            return _("{subject} rewritten").format(subject=subject)
        return f"{subject}: {self.old or _NOTHING} → {self.new or _NOTHING}"


def source_difference(index: int, old: str, new: str) -> Difference:
    return Difference(SOURCE, old, new, _INPUT, index)


def differences_text(differences: Iterable[Difference]) -> str:
    return "; ".join(difference.text for difference in differences)


def own_differences(old: Node, new: Node, decoder: Decoder) -> Iterator[Difference]:
    """Yields the differences in all but the name and the edges, the most telling first."""
    if old.type != new.type:
        yield Difference(N_("type"), old.type, new.type)
    for port, olds, news in ((_OUTPUT, old.outputs, new.outputs), (_INPUT, old.inputs, new.inputs)):
        for index, pair in enumerate(zip_longest(olds, news)):
            for field, *values in _tensor_differences(*pair, decoder):
                yield Difference(field, *_shortened(*values), port, index)
    for name in old.attributes | new.attributes:
        pair = old.attributes.get(name), new.attributes.get(name)
        is_in_both = name in old.attributes and name in new.attributes
        if not is_in_both or value_hash(pair[0]) != value_hash(pair[1]):
            yield Difference(name, *_shortened(*map(_value_text, pair)), is_attribute=True)
    if value_hash(old.operands) != value_hash(new.operands):
        yield from _operand_differences(old, new, decoder)
    if old.calls != new.calls:
        yield Difference(N_("calls"), *_shortened(", ".join(old.calls), ", ".join(new.calls)))
    if old.scope != new.scope and not (old.name and new.name):
        yield Difference(N_("scope"), old.scope, new.scope)


def _tensor_differences(
    old: Tensor | None, new: Tensor | None, decoder: Decoder
) -> Iterator[tuple[str, str, str]]:
    if old is None or new is None:
        yield _TENSOR, _tensor_text(old), _tensor_text(new)
        return
    for name, title in _TENSOR_FIELDS.items():
        values = getattr(old, name), getattr(new, name)
        if values[0] != values[1]:
            first, second = (
                _expressions_text(value, decoder) if name in _EXPRESSIONS else _value_text(value)
                for value in values
            )
            yield title, first.strip('"'), second.strip('"')


def _operand_differences(old: Node, new: Node, decoder: Decoder) -> list[Difference]:
    olds, news = _operands(old, decoder), _operands(new, decoder)
    found = [
        Difference(title, *_shortened(olds.get(name, ""), news.get(name, "")))
        for name, title in _OPERAND_FIELDS.items()
        if olds.get(name) != news.get(name)
    ]
    plain = _shortened(_value_text(old.operands), _value_text(new.operands))
    return found or [Difference(N_("operands"), *plain)]


def _operands(node: Node, decoder: Decoder) -> dict[str, str]:
    """The offsets and shapes of a view or a copy; nothing for what has no known layout."""
    if node.type not in _WINDOWS + _COPIES:
        return {}
    try:
        groups = (window_of if node.type in _WINDOWS else copy_of)(node.operands, decoder)
    except ValueError:
        return {}
    shapes = {name: f"[{shape_text(shape)}]" for name, shape in groups._asdict().items() if shape}
    memory = node.operands[node.type in _COPIES :][:1]
    return shapes | {"memory": _value_text(next(iter(memory), None))}


def _tensor_text(tensor: Tensor | None) -> str:
    if tensor is None:
        return ""
    return f"{tensor.dtype or ''} {_value_text(tensor.model_shape) or '?'}".strip()


def _expressions_text(codes: tuple[Code, ...] | None, decoder: Decoder) -> str:
    return f"[{shape_text(decoder.shape(codes))}]" if codes else ""


def _value_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return "" if value is None else value or '""'
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _shortened(old: str, new: str) -> tuple[str, str]:
    """Long values are cut to the stretch where they start to differ."""
    if max(len(old), len(new)) <= _LONGEST_VALUE:
        return old, new
    pairs = enumerate(zip(old, new, strict=False))
    shared = next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))
    start = shared - _LONGEST_VALUE // 4 if shared > _LONGEST_VALUE // 2 else 0
    end = start + _LONGEST_VALUE

    def cut(text: str) -> str:
        return "…" * (start > 0) + text[start:end] + "…" * (len(text) > end)

    return cut(old), cut(new)
