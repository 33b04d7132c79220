"""Conditions on one column, as users type them."""

import operator
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ascend_viewer.columns.frame import Values, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.table import Column, Kind, Table

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_RANGE = re.compile(rf"({_NUMBER})\s*(?:\.\.|–|~|-)\s*({_NUMBER})")
_TERM = re.compile(rf"(>=|<=|>|<|=)?\s*({_NUMBER})(?:\s+|$)")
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
    """On text, a literal part of the cell. On numbers, `5`, `>5`, `>=5 <9` or `5..9`."""

    key: str
    text: str
    is_exact: bool = False
    """The whole cell, letter for letter. Without any text, the cells that are unknown."""
    is_regex: bool = False
    """In any letter case, unless the expression has a capital letter."""
    is_negated: bool = False
    """Keeps the rows that it would otherwise leave out, the unknown ones among them."""

    @classmethod
    def typed(cls, key: str, text: str) -> "Filter":
        """From the window's filter box: `mat`, `==MatMul`, `!=Cast`, `!mat`, `~^Mat` or `>5`."""
        prefix = next(filter(text.startswith, _PREFIXES), "")
        return cls(key, text.removeprefix(prefix), **_PREFIXES.get(prefix, {}))

    @classmethod
    def of_option(cls, option: str, table: Table) -> "Filter":
        """From the command line: a column's key, then a sign and the text."""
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

    @property
    def as_typed(self) -> str:
        """The text for a filter box that gives this filter."""
        forms = (prefix + self.text for prefix in ("", *_PREFIXES))
        return next((form for form in forms if Filter.typed(self.key, form) == self), self.text)

    def matches(self, column: Column, values: Values) -> np.ndarray:
        """Raises `UsageError` if the text cannot filter this column."""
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
            found = self._found_in_text(values)
            # A coded cell is found by its English, and by the translation that the window shows.
            return found | self._found_in_text(values.map(_)) if column.is_coded else found
        if self.is_regex:
            message = _("{key} holds no text, so a regular expression cannot filter it.")
            raise UsageError(message.format(key=self.key))
        if column.kind is Kind.FLAG:
            words = (("true", "yes", "1", _("yes")), ("false", "no", "0", _("no")))
            wants_true, wants_false = (self.text.strip().lower() in side for side in words)
            return np.where(values, wants_true, wants_false)
        passed = known(values)
        for sign, number in self._conditions():
            passed &= _compare(column, values, sign, number)
        return passed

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

    def _conditions(self) -> list[tuple[str, str]]:
        text = self.text.strip()
        if span := _RANGE.fullmatch(text):
            return [(">=", span[1]), ("<=", span[2])]
        if not text or _TERM.sub("", text):
            raise UsageError(
                _(
                    "{key} holds numbers, so “{text}” cannot filter it. Use 5, >5, <5 or 5..9."
                ).format(key=self.key, text=self.text)
            )
        return [(sign or "=", number) for sign, number in _TERM.findall(text)]


def _compare(column: Column, values: np.ndarray, sign: str, number: str) -> np.ndarray:
    number = number.replace(",", "")
    if column.time_decimals:
        limit: float = round(float(number) * 10**column.time_decimals, 3)
    else:
        limit = int(number) if number.lstrip("+-").isdigit() and len(number) < 25 else float(number)
    if sign == "=" and values.dtype.kind == "f":
        # Equal to the digits that were typed, since those are all that users see.
        step = 10.0 ** ((column.time_decimals or 0) - len(number.partition(".")[2]))
        return np.abs(values - limit) <= step / 2
    return _COMPARISONS[sign](values, limit)
