"""Conditions on one column, as users type them."""

import math
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ascend_viewer.columns.frame import Values, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.cells import BINARY_UNITS, display, shown_text
from ascend_viewer.tables.table import Column, Kind, Table

FLOAT_DECIMALS = 6
"""Floats that agree in this many decimals are one value to `Filter.of_cell`."""

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_AMOUNT = rf"(0[xX][0-9a-fA-F]{{1,16}}|{_NUMBER})(?:\s*([A-Za-zµμ%][A-Za-z/]*))?"
_RANGE = re.compile(rf"{_AMOUNT}\s*(?:\.\.|–|~|-)\s*{_AMOUNT}")
_TERM = re.compile(rf"(>=|<=|>|<|=)?\s*{_AMOUNT}(?:\s+|$)")
_TIME_UNITS = {"ns": 1, "µs": 10**3, "ms": 10**6, "s": 10**9}
_SIZE_UNITS = {"B": 1, **BINARY_UNITS, "kB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}
_PREFIXES = {
    "==": {"is_exact": True},
    "!=": {"is_exact": True, "is_negated": True},
    "!~": {"is_regex": True, "is_negated": True},
    "~": {"is_regex": True},
    "!": {"is_negated": True},
    "=": {},
}
"""What may stand before a filter's text. `=` lets the text itself begin with one of the others."""
_OPTION = re.compile(r"([^=<>!~]+)(==|!=|!~|[=~]|(?=[<>]))(.*)", re.DOTALL)


@dataclass(frozen=True)
class Filter:
    """A condition on one column.

    On text it is a literal part of the cell. On numbers it is like `5`, `>5ms`, `>=5 <9` or `5..9`.

    A number without a unit is in the column's `exact_unit`.
    """

    key: str
    text: str
    is_exact: bool = False
    """Match the whole cell, letter for letter. Without any text, match the unknown cells."""
    is_regex: bool = False
    """Match a regular expression, in any letter case unless it has a capital letter."""
    is_negated: bool = False
    """Keeps the rows that it would otherwise leave out, the unknown ones among them."""

    @classmethod
    def typed(cls, key: str, text: str) -> "Filter":
        """Parses the window's filter box: `mat`, `==MatMul`, `!=Cast`, `!mat`, `~^Mat` or `>5`."""
        prefix = next(filter(text.startswith, _PREFIXES), "")
        return cls(key, text.removeprefix(prefix), **_PREFIXES.get(prefix, {}))

    @classmethod
    def of_option(cls, option: str, table: Table) -> "Filter":
        """Parses a `--filter` option: a column's key, then a sign and the text."""
        if (parts := _OPTION.fullmatch(option)) is None:
            forms = "KEY=TEXT, KEY==TEXT, KEY!=TEXT, KEY~REGEX, KEY!~REGEX, KEY>N, KEY<N"
            message = _("“{text}” is not a filter. A filter has one of these forms: {forms}")
            raise UsageError(message.format(text=option, forms=forms))
        column, sign = table.column(parts[1].strip()), parts[2]
        if not sign and not column.is_numeric:
            numeric = ", ".join(other.key for other in table.columns if other.is_numeric)
            message = _("{key} holds text. < and > work on: {keys}")
            raise UsageError(message.format(key=column.key, keys=numeric))
        return cls.typed(column.key, sign + parts[3])

    @classmethod
    def of_cell(cls, column: Column, value: Any) -> "Filter":
        """Keeps the rows that have this value, which comes from `columns.frame.cell`."""
        if value == "":
            return cls(column.key, "^$", is_regex=True)
        if value is None or isinstance(value, str):
            text = value or ""
        elif column.kind is Kind.FLAG:
            text = "yes" if value else "no"
        elif not math.isfinite(value):
            text = ">1e99" if value > 0 else "<-1e99"
        elif column.time_decimals:
            text = f"{value / 10**column.time_decimals:.{column.time_decimals}f}"
        elif isinstance(value, float):
            text = f"{value:.{FLOAT_DECIMALS}f}"
        else:
            text = display(column, value) if column.is_address and value >= 0 else str(value)
        return cls(column.key, text, is_exact=True)

    @property
    def as_typed(self) -> str:
        """The text for a filter box that gives this filter."""
        forms = (prefix + self.text for prefix in ("", *_PREFIXES))
        return next((form for form in forms if Filter.typed(self.key, form) == self), self.text)

    def matches(self, column: Column, values: Values) -> np.ndarray:
        """Returns a mask of the values that pass, or raises `UsageError` if it cannot apply."""
        return self._found(column, values) != self.is_negated

    def complaint(self, column: Column) -> str:
        """Why it cannot filter this column; empty if it can."""
        try:
            self._found(column, Text.of([""]) if column.kind is Kind.TEXT else np.zeros(1))
        except UsageError as error:
            return str(error)
        return ""

    def _found(self, column: Column, values: Values) -> np.ndarray:
        if self.is_exact and not self.text:
            return ~known(values)
        if isinstance(values, Text):
            return values.spread(self._found_labels(column, values), False)
        if self.is_regex:
            message = _("{key} holds no text, so a regular expression cannot filter it.")
            raise UsageError(message.format(key=self.key))
        if column.kind is Kind.FLAG:
            words = (("true", "yes", "1", _("yes")), ("false", "no", "0", _("no")))
            wants_true, wants_false = (self.text.strip().lower() in side for side in words)
            return np.where(values, wants_true, wants_false)
        passed = known(values)
        for condition in self._conditions(column):
            passed &= _compare(column, values, *condition)
        return passed

    def _found_labels(self, column: Column, values: Text) -> np.ndarray:
        """Matches each distinct value both as files have it and as the screen shows it."""
        labels = Text(np.arange(len(values.values)), values.values)
        found = self._found_in_text(labels)
        if not (column.is_coded or column.is_shape) or (self.is_exact and found.any()):
            return found
        shown = shown_text(column, labels)
        found = found | self._found_in_text(shown)
        return found | self._found_in_text(shown.rewritten("×", "x")) if column.is_shape else found

    def _found_in_text(self, values: Text) -> np.ndarray:
        if self.is_exact:
            return values.isin(self.text)
        if not self.is_regex:
            return values.contains(self.text)
        letters = re.sub(r"\\.", "", self.text)  # the capital in \D is no letter to look for
        try:
            return values.matches(("(?i)" if letters == letters.lower() else "") + self.text)
        except pa.ArrowInvalid as error:
            cause = str(error).partition(": ")[2].partition(":")[0]
            message = _("“{text}” is not a regular expression: {cause}.")
            raise UsageError(message.format(text=self.text, cause=cause)) from error

    def _conditions(self, column: Column) -> list[tuple[str, str, str]]:
        """Parses the text into conditions: a sign, a number and its unit, which may be empty."""
        text = self.text.strip()
        if span := _RANGE.fullmatch(text):
            low, low_unit, high, high_unit = span.groups("")
            conditions = [(">=", low, low_unit or high_unit), ("<=", high, high_unit)]
        elif text and not _TERM.sub("", text):
            conditions = [(sign or "=", n, unit) for sign, n, unit in _TERM.findall(text)]
        else:
            raise UsageError(
                _(
                    "{key} holds numbers, so “{text}” cannot filter it. Use 5, >5, <5 or 5..9."
                ).format(key=self.key, text=self.text)
            )
        units = _units(column)
        for _sign, _number, unit in conditions:
            if unit and _spelling(unit) not in map(_spelling, units):
                message = _("{key} has no unit, so leave out “{unit}”.")
                if units:
                    message = _("“{unit}” is not a unit of {key}. Use one of: {units}")
                raise UsageError(message.format(key=self.key, unit=unit, units=", ".join(units)))
        return conditions


def _units(column: Column) -> Mapping[str, int]:
    """The units that may follow a number, each as a multiple of what the column holds."""
    if column.time_decimals:
        return _TIME_UNITS
    if column.kind is Kind.BYTES:
        return _SIZE_UNITS
    return {column.exact_unit: 1} if column.exact_unit else {}


def _spelling(unit: str) -> str:
    return unit.casefold().replace("μ", "u")  # casefold turns the micro sign into this Greek letter


def _compare(column: Column, values: np.ndarray, sign: str, number: str, unit: str) -> np.ndarray:
    number = str(int(number, 16)) if "x" in number.lower() else number.replace(",", "")
    scales = {_spelling(name): scale for name, scale in _units(column).items()}
    scale = scales[_spelling(unit)] if unit else 10 ** (column.time_decimals or 0)
    if number.lstrip("+-").isdigit() and len(number) < 25:
        limit: float = int(number) * scale
    else:
        limit = round(float(number) * scale, 3) if scale > 1 else float(number)
    if sign == "=" and (values.dtype.kind == "f" or (unit and scale > 1)):
        # Equal to the digits that were typed, since those are all that users see.
        step = scale / 10 ** min(len(number.partition(".")[2]), 30)
        return np.abs(values - float(limit)) <= step / 2
    return _COMPARISONS[sign](values, limit)
