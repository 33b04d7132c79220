"""Shapes, sizes, types and symbols' values as users type them. Nothing here is evaluated."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ascend_viewer.analysis.gather.sizes import (
    MAX_SIZE,
    SYMBOL,
    Arithmetic,
    Size,
    Sizes,
    Span,
    size_text,
)
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.tensors import element_bits, plain_type

MAX_RANK = 32
MAX_TOKENS = 64
"""The most numbers, symbols and signs in one size."""

_NAME = rf"`[^`]+`|{SYMBOL.pattern}"
_TOKEN = re.compile(
    rf"(?P<comma>[,，;×]|(?<=\d)\s*[xX]\s*(?=\d))|(?P<space>\s+)|{_NAME}|\d+|//|.", re.DOTALL
)
_NUMBERS = re.compile(r"[-\d\s*]*")
_ASSIGNMENT = re.compile(rf"\s*({_NAME}|[^=]+?)\s*=\s*(.*?)\s*", re.DOTALL)
_NEXT_ASSIGNMENT = re.compile(rf"[,，;\s]+(?=(?:{_NAME})\s*=)")
_RANGE = re.compile(r"(\d*)\s*(?:\.{2,3}|[…:~–-])\s*(\d*)")
_COMMON_TYPES = "FLOAT, FLOAT16, BF16, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, DOUBLE"
_LONGEST_TEXT = 10_000


def parse_sizes(text: str) -> Sizes:
    """Parses a shape such as `100,100` or `s1,2*s2`. Brackets, spaces and `x` are fine."""
    parts: list[list[str]] = [[]]
    for token in _TOKEN.finditer(_bare(text[:_LONGEST_TEXT])):
        if token["comma"]:
            parts.append([])
        else:
            parts[-1].append(" " if token["space"] else token[0])
    sizes = [] if parts == [[]] else [size for part in parts for size in _sizes_in(part)]
    if len(sizes) > MAX_RANK or len(text) > _LONGEST_TEXT:
        raise UsageError(_("A shape can have at most {count} dimensions.").format(count=MAX_RANK))
    return tuple(sizes)


def parse_size(text: str) -> Size:
    """A number, a symbol, or whole-number arithmetic on them."""
    tokens = [token[0] for token in _TOKEN.finditer(text[:_LONGEST_TEXT]) if not token["space"]]
    return _Parser(tokens, text.strip()).whole()


def parse_values(assignments: Iterable[str], symbols: list[str]) -> dict[str, Span]:
    """Parses assignments such as `s0=4000`, `s1=1..64` and `s2=16..`, several to a string."""
    values = {}
    for written in assignments:
        for one in filter(None, _NEXT_ASSIGNMENT.split(written[:_LONGEST_TEXT].strip(",，; "))):
            parts = _ASSIGNMENT.fullmatch(one)
            if parts is None:
                message = _("Write “{text}” as a value or a range, such as s0=4000 or s0=1..64.")
                raise UsageError(message.format(text=one[:80]))
            values[_known_symbol(parts[1].strip("`"), symbols)] = _span(parts[2])
    return values


def values_text(values: Mapping[str, Span]) -> str:
    """Formats values so that `parse_values` reads them back."""
    return ", ".join(f"{size_text(name)}={span.text('..', '')}" for name, span in values.items())


def parse_type(text: str) -> str:
    name = plain_type(text.strip().removeprefix("torch."))
    if element_bits(name) is None:
        message = _("There is no data type {name}. The usual ones are: {names}")
        raise UsageError(message.format(name=text, names=_COMMON_TYPES))
    return name


def _bare(text: str) -> str:
    """Strips the quotes and brackets around the whole text."""
    bare = text.strip().strip("\"'")
    inner = bare[1:-1]
    if bare[:1] + bare[-1:] == "[]" or (bare[:1] + bare[-1:] == "()" and _is_balanced(inner)):
        bare = inner
    return bare.strip().removesuffix(",")


def _is_balanced(text: str) -> bool:
    depth = 0
    return all((depth := depth + (mark == "(") - (mark == ")")) >= 0 for mark in text)


def _sizes_in(tokens: list[str]) -> list[Size]:
    """Parses what stands between two commas. `8*64` and `8 64` are two sizes; `8*n` is one."""
    text = "".join(tokens).strip()
    if _NUMBERS.fullmatch(text):
        return [_number(word) for word in re.split(r"\s*\*\s*|\s+", text)]
    groups: list[list[str]] = [[]]
    for token, previous in zip(tokens, ["", *tokens], strict=False):
        ends_operand = groups[-1] and groups[-1][-1] not in ("+", "-", "*", "/", "//", "(")
        if previous == " " and ends_operand and token not in ("+", "-", "*", "/", "//", ")"):
            groups.append([])
        if token != " ":
            groups[-1].append(token)
    return [_Parser(group, text).whole() for group in groups]


class _Parser:
    def __init__(self, tokens: list[str], text: str) -> None:
        self._rest, self._text = tokens[::-1], text

    def whole(self) -> Size:
        if re.fullmatch(r"-?\d+", self._text):
            return _number(self._text)
        if len(self._rest) > MAX_TOKENS:
            message = _("A size can have at most {count} numbers, symbols and signs.")
            raise UsageError(message.format(count=MAX_TOKENS))
        size = self._sum()
        if self._rest:
            raise _unreadable(self._text)
        return size

    def _sum(self) -> Size:
        size = self._product()
        while sign := self._take("+", "-"):
            size = Arithmetic(sign, size, self._product())
        return size

    def _product(self) -> Size:
        size = self._operand()
        while sign := self._take("*", "/", "//"):
            right = self._operand()
            if sign != "*" and not (isinstance(right, int) and right > 0):
                raise UsageError(_("A size can only be divided by a whole number above 0."))
            size = Arithmetic("*" if sign == "*" else "/", size, right)
        return size

    def _operand(self) -> Size:
        token = self._rest.pop() if self._rest else ""
        if token == "(":
            size = self._sum()
            if self._take(")"):
                return size
        elif token.isdecimal():
            return _number(token)
        elif re.fullmatch(_NAME, token):
            return token.strip("`")
        raise _unreadable(self._text)

    def _take(self, *tokens: str) -> Any:
        return self._rest.pop() if self._rest and self._rest[-1] in tokens else None


def _number(word: str) -> int:
    if re.fullmatch(r"-\d+", word):
        message = _("A size cannot be negative ({text}); write a dynamic one as a symbol, like n.")
    elif not word.isdecimal():
        raise _unreadable(word)
    elif len(word) > 1 and word.startswith("0"):
        message = _("“{text}” is not a size: commas separate dimensions, not thousands.")
    elif len(word) > len(str(MAX_SIZE)) or int(word) > MAX_SIZE:
        message = _("The size {text} is above the limit of 2^48.")
    else:
        return int(word)
    raise UsageError(message.format(text=word[:80]))


def _unreadable(text: str) -> UsageError:
    message = _("“{text}” is neither a whole number, a symbol such as s0, nor a sum like 2*s0 + 1.")
    return UsageError(message.format(text=text[:80]))


def _known_symbol(name: str, symbols: list[str]) -> str:
    if name in symbols:
        return name
    message = (
        _("The shapes have no symbol {name}. Their symbols are: {names}")
        if symbols
        else _("The shapes have no symbol {name}; all their sizes are numbers.")
    )
    raise UsageError(message.format(name=name[:80], names=", ".join(symbols)))


def _span(text: str) -> Span:
    digits = re.sub(r"(?<=\d)[,_](?=\d{3}(?!\d))", "", text)
    ends = _RANGE.fullmatch(digits)
    if ends is None or digits.startswith("-"):
        if not re.fullmatch(r"-?\d+", digits):
            message = _("Write “{text}” as a value or a range, such as s0=4000 or s0=1..64.")
            raise UsageError(message.format(text=text[:80]))
        return Span(_number(digits), _number(digits))
    span = Span(_number(ends[1] or "0"), _number(ends[2]) if ends[2] else None)
    if span.greatest is not None and span.greatest < span.least:
        raise UsageError(_("The range {text} ends before it starts.").format(text=text[:80]))
    return span
