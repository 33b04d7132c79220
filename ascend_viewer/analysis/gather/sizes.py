"""Sizes that are numbers, symbols or arithmetic on them, and the values that they can take."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

MAX_SIZE = 2**48

SYMBOL = re.compile(r"[^\W\d](?:[\w.:/]{0,400}\.shape\[\d{1,3}\]|[\w.]{0,63}(?:\[\d{1,3}\])?)")
"""A symbol's name that needs no quoting. Any other is written between backticks."""


@dataclass(frozen=True)
class Arithmetic:
    operator: Literal["+", "-", "*", "/"]
    """`/` rounds down, and its right side is a positive number."""
    left: "Size"
    right: "Size"


Size: TypeAlias = int | str | Arithmetic
"""A string is the name of a symbol."""
Sizes: TypeAlias = tuple[Size, ...]


class Span(NamedTuple):
    """A range of whole numbers, with both ends included."""

    least: int
    greatest: int | None
    """None is no limit."""

    @property
    def value(self) -> int | None:
        """The span's only value, or None if it has several."""
        return self.least if self.least == self.greatest else None

    def holds(self, other: "Span") -> bool:
        return self.least <= other.least and _top(other) <= _top(self)

    def text(self, separator: str = "…", grouping: str = ",") -> str:
        ends = [self.least] if self.value is not None else self
        return separator.join("" if end is None else format(end, grouping) for end in ends)


ANY = Span(0, None)

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}


def span_of(size: Size, spans: Mapping[str, Span]) -> Span:
    """Returns the range of a size. It is too wide if a symbol both raises and lowers the size."""
    least, greatest = _ends(size, spans)
    return Span(int(max(least, 0)), None if greatest == math.inf else int(greatest))


def symbols_in(sizes: Iterable[Size]) -> list[str]:
    """Returns the symbols of these sizes, each once, from left to right."""
    names: dict[str, None] = {}
    for size in sizes:
        if isinstance(size, Arithmetic):
            names |= dict.fromkeys(symbols_in((size.left, size.right)))
        elif isinstance(size, str):
            names[size] = None
    return list(names)


def grows_with(size: Size, name: str) -> bool:
    """Whether the size never falls as the symbol grows: False if the symbol is subtracted."""
    if not isinstance(size, Arithmetic):
        return True
    if size.operator == "-" and name in symbols_in([size.right]):
        return False
    return grows_with(size.left, name) and grows_with(size.right, name)


def size_text(size: Size) -> str:
    """Formats a size so that `parse_size` reads it back."""
    if isinstance(size, int):
        return str(size)
    if isinstance(size, str):
        return size if SYMBOL.fullmatch(size) else f"`{size}`"

    def side(part: Size, least: int) -> str:
        binds = not isinstance(part, Arithmetic) or _PRECEDENCE[part.operator] >= least
        return size_text(part) if binds else f"({size_text(part)})"

    level = _PRECEDENCE[size.operator]
    sign = size.operator if level > 1 else f" {size.operator} "
    return side(size.left, level) + sign + side(size.right, level + 1)


def sizes_text(sizes: Sizes | None) -> str:
    return ",".join(map(size_text, sizes or ()))


def expression_of(size: Size, spans: Mapping[str, Span]) -> Any:
    """Returns the size as a sympy expression, with the symbols that have one value filled in."""
    import sympy

    if isinstance(size, int):
        return sympy.Integer(size)
    if isinstance(size, str):
        value = spans.get(size, ANY).value
        symbol = sympy.Symbol(size, integer=True, nonnegative=True)
        return symbol if value is None else sympy.Integer(value)
    left, right = expression_of(size.left, spans), expression_of(size.right, spans)
    if size.operator == "/":
        return sympy.floor(left / right)
    if size.operator == "*":
        return left * right
    return left + right if size.operator == "+" else left - right


def _top(span: Span) -> float:
    return math.inf if span.greatest is None else span.greatest


def _ends(size: Size, spans: Mapping[str, Span]) -> tuple[float, float]:
    if isinstance(size, int):
        return size, size
    if isinstance(size, str):
        span = spans.get(size, ANY)
        return span.least, _top(span)
    left, right = _ends(size.left, spans), _ends(size.right, spans)
    if size.operator == "+":
        ends = [left[0] + right[0], left[1] + right[1]]
    elif size.operator == "-":
        ends = [left[0] - right[1], left[1] - right[0]]
    elif size.operator == "*":
        ends = [one and other and one * other for one in left for other in right]
    else:
        ends = [end if math.isinf(end) else end // right[0] for end in left]
    # Far past any size, an end counts as no limit, which keeps integers within a float's range.
    least, greatest = min(ends), max(ends)
    far = MAX_SIZE**4
    return (
        -math.inf if least < -far else min(least, far),
        math.inf if greatest > far else max(greatest, -far),
    )
