"""Sizes that may be symbolic: building, evaluating and writing them.

A size is a plain `int` wherever it can be, so a static graph never imports sympy. Operations other
than sums and products are kept as named sympy functions and folded here, with C's meaning: sympy's
own `Min` and `Max` try to order their arguments, which costs milliseconds each.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

Dim: TypeAlias = Any
"""An `int` or a sympy expression."""
Shape: TypeAlias = tuple[Dim, ...]

MAX_TERMS = 100_000
MAX_DEPTH = 64
UNREADABLE = "?"
"""The name of the symbol that stands for a size which cannot be told."""

_LARGEST = 2**64
_CACHED = 1 << 16
_GROUP_SIZE = 32


def _view(size: int, offset: int, length: int) -> int:
    """How much of a window of `length` at `offset` lies inside `size`."""
    return max(0, min(size - offset, length))


def _clamp(size: int, least: int, greatest: int) -> int:
    return max(least, min(size, greatest))


def _quotient(dividend: int, divisor: int) -> int:
    magnitude = abs(dividend) // abs(divisor)
    return magnitude if (dividend < 0) == (divisor < 0) else -magnitude


_ARITHMETIC: dict[str, Callable[..., int]] = {
    "+": lambda *terms: sum(terms),
    "*": lambda *factors: math.prod(factors),
    "-": operator.sub,
    "^": operator.pow,
}
_INFIX: dict[str, Callable[..., int]] = {
    "/": _quotient,
    "%": lambda dividend, divisor: dividend - divisor * _quotient(dividend, divisor),
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}
_FUNCTIONS: dict[str, Callable[..., int]] = {
    "min": lambda *sizes: min(sizes),
    "max": lambda *sizes: max(sizes),
    "view": _view,
    "clamp": _clamp,
}
_OPERATIONS = _ARITHMETIC | _INFIX | _FUNCTIONS


class UnreadableSize(ValueError):
    """The expression is malformed, has no value, or is past the limits."""


def symbol(name: str) -> Dim:
    import sympy

    return sympy.Symbol(name)


def apply(operation: str, *operands: Dim) -> Dim:
    """Applies one of `_OPERATIONS`, and works it out as far as the operands allow."""
    if all(type(operand) is int for operand in operands):
        try:
            return _in_range(int(_OPERATIONS[operation](*operands)))
        except ZeroDivisionError:
            raise UnreadableSize from None
    result = _symbolic(operation, operands)
    if result.is_Integer:
        return _in_range(int(result))
    terms, depth = _extent(result)
    if terms > MAX_TERMS or depth > MAX_DEPTH:
        raise UnreadableSize
    return result


class Substitution:
    """Values for some symbols. Shared parts of expressions are evaluated once."""

    def __init__(self, values: Mapping[str, int]) -> None:
        self._values = values
        self._results: dict[Dim, Dim] = {}

    def shape(self, shape: Shape) -> Shape:
        return tuple(map(self.dim, shape)) if self._values else shape

    def dim(self, dim: Dim) -> Dim:
        try:
            return self._evaluate(dim)
        except UnreadableSize:
            return symbol(UNREADABLE)

    def _evaluate(self, dim: Dim) -> Dim:
        if type(dim) is int or dim.is_Integer:
            return int(dim)
        if dim.is_Symbol:
            return self._values.get(dim.name, dim)
        if dim not in self._results:
            self._results[dim] = apply(operation_of(dim), *map(self._evaluate, dim.args))
        return self._results[dim]


def symbol_names(dims: Iterable[Dim]) -> set[str]:
    return {name for dim in dims if type(dim) is not int for name in _symbol_names(dim)}


def shape_text(shape: Shape) -> str:
    return ",".join(map(dim_text, shape))


def dim_text(dim: Dim) -> str:
    return str(dim) if type(dim) is int else _text(dim)


def _in_range(value: int) -> int:
    if abs(value) > _LARGEST:
        raise UnreadableSize
    return value


@lru_cache(_CACHED)
def _symbolic(operation: str, operands: tuple[Dim, ...]) -> Dim:
    import sympy

    if operation in ("+", "*"):
        return (sympy.Add if operation == "+" else sympy.Mul)(*operands)
    if operation in _ARITHMETIC:
        return _ARITHMETIC[operation](*operands)
    if operation in ("min", "max"):
        operands = _grouped(operation, _flattened(operation, operands))
        if len(operands) == 1:
            return operands[0]
    return sympy.Function(operation)(*operands)


def _flattened(operation: str, operands: Iterable[Dim]) -> tuple[Dim, ...]:
    """Flattens nested calls, so that `max(max(a, 1), a, 2)` becomes `max(a, 2)`."""
    symbolic: dict[Dim, None] = {}
    numbers = []
    for operand in operands:
        is_nested = operation_of(operand) == operation
        for part in operand.args if is_nested else (operand,):
            if type(part) is int or part.is_Integer:
                numbers.append(int(part))
            else:
                symbolic[part] = None
    return (*symbolic, _FUNCTIONS[operation](*numbers)) if numbers else tuple(symbolic)


def _grouped(operation: str, operands: tuple[Dim, ...]) -> tuple[Dim, ...]:
    """Nest the start of a long operand list, so that assembling n tiles is not quadratic."""
    import sympy

    loose = [part for part in operands if operation_of(part) != operation]
    if len(loose) <= _GROUP_SIZE:
        return operands
    groups = [part for part in operands if operation_of(part) == operation]
    return (*groups, sympy.Function(operation)(*loose[:_GROUP_SIZE]), *loose[_GROUP_SIZE:])


def operation_of(expression: Dim) -> str:
    name = type(expression).__name__
    return {"Add": "+", "Mul": "*", "Pow": "^"}.get(name, name)


@lru_cache(_CACHED)
def _extent(expression: Dim) -> tuple[int, int]:
    """How many terms it has when written out, and how deeply they nest."""
    if expression.is_Integer:
        _in_range(int(expression))
    if expression.is_Pow and expression.exp > MAX_DEPTH:
        raise UnreadableSize
    extents = [_extent(part) for part in expression.args]
    terms = sum(terms for terms, _depth in extents)
    return 1 + terms, 1 + max((depth for _terms, depth in extents), default=0)


@lru_cache(_CACHED)
def _symbol_names(expression: Dim) -> frozenset[str]:
    if expression.is_Symbol:
        return frozenset({expression.name} - {UNREADABLE})
    return frozenset().union(*map(_symbol_names, expression.args))


@lru_cache(_CACHED)
def _text(expression: Dim) -> str:
    if expression.is_Atom:
        return expression.name if expression.is_Symbol else str(int(expression))
    operation = operation_of(expression)
    if operation == "+":
        # Symbols first, and what is subtracted last: `n - 32*i`.
        terms = sorted(expression.args, key=lambda term: (_text(term)[:1] == "-", term.is_Integer))
        return " + ".join(map(_text, terms)).replace(" + -", " - ")
    if operation in _FUNCTIONS:
        return f"{operation}({', '.join(map(_text, expression.args))})"
    operands = [f"({_text(part)})" if part.is_Add else _text(part) for part in expression.args]
    if operation in _INFIX:
        left, right = operands
        return f"({left} {operation} {f'({right})' if expression.args[1].is_Mul else right})"
    if operands[0] == "-1":
        return "-" + "*".join(operands[1:])
    return operation.join(operands)
