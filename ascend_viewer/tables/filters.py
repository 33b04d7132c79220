"""Conditions on one column, as users type them."""

import operator
import re
from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Values, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.table import Column, Kind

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


@dataclass(frozen=True)
class Filter:
    """On text, a literal part of the cell. On numbers, `5`, `>5`, `>=5 <9` or `5..9`."""

    key: str
    text: str
    is_exact: bool = False
    """The whole cell, as when a bar of a chart was clicked."""

    def matches(self, column: Column, values: Values) -> np.ndarray:
        if isinstance(values, Text):
            if self.is_exact:
                return values.isin(self.text)
            return containing(column, values, self.text)
        if column.kind is Kind.FLAG:
            words = (("true", "yes", "1", _("yes")), ("false", "no", "0", _("no")))
            wants_true, wants_false = (self.text.strip().lower() in side for side in words)
            return np.where(values, wants_true, wants_false)
        passed = known(values)
        for sign, number in self._conditions():
            passed &= _compare(column, values, sign, number)
        return passed

    def complaint(self, column: Column) -> str:
        """Why it cannot filter this column; empty if it can."""
        try:
            if column.is_numeric:
                self._conditions()
        except UsageError as error:
            return str(error)
        return ""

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


def containing(column: Column, values: Text, part: str) -> np.ndarray:
    """A coded cell is found by its English, and by the translation that the window shows."""
    found = values.contains(part)
    return found | values.map(_).contains(part) if column.is_coded else found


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
