"""A speed-up from the names and factors that a user gives."""

import difflib
import fnmatch
import math
from collections.abc import Mapping

import numpy as np

from ascend_viewer.analysis.critical.what_if import Speedup
from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import ROW_FILTERS, Scope

Factors = Mapping[str, float | str]

_LISTED = 12


def factor_of(given: float | str) -> float:
    """Parses a factor, such as `2`, `1.5x` or `inf`. Raises `UsageError` if it is below 1."""
    text = str(given).strip().replace("∞", "inf").rstrip("xX×")
    try:
        factor = float(text)
    except ValueError:
        factor = math.nan
    if not factor >= 1:
        message = _(
            "{text} is not a factor of 1 or more. Give 2 for twice as fast, or inf for no time at "
            "all. A slowdown cannot be predicted."
        )
        raise UsageError(message.format(text=repr(str(given))))
    return factor


def speedup_of(
    scope: Scope, types: Factors, host: float | str = 1, blocks: Factors | None = None
) -> Speedup:
    """Gives each operator the factor of the last type that matches it, or else of its block.

    A type may hold `*` and `?`. A scope that picks operators, by phase for example, speeds up only
    those.
    """
    factors = np.ones(len(scope.rank.operators))
    for name, factor in (blocks or {}).items():
        factors[_of_block(scope.rank, name)] = factor_of(factor)
    for name, factor in types.items():
        factors[_of_type(types_or_names(scope.rank), name)] = factor_of(factor)
    if scope.picks_rows:
        factors[~operators_in(scope.keeping(*ROW_FILTERS))] = 1
    return Speedup(factors, factor_of(host))


def _of_block(rank: Rank, wanted: str) -> np.ndarray:
    blocks = structure_of(rank).operators["block"].compact()
    if wanted.lower() in blocks.labels:
        return blocks.isin(wanted.lower())
    message = _("There is no block {name}. The blocks of this rank are: {names}")
    if not blocks.labels:
        message = _("There is no block {name}, because no layers were found on this rank.")
    raise UsageError(message.format(name=wanted, names=", ".join(blocks.labels)))


def _of_type(types: Text, wanted: str) -> np.ndarray:
    for matches in (
        lambda name: name == wanted,
        lambda name: fnmatch.fnmatchcase(name.lower(), wanted.lower().replace("[", "[[]")),
    ):
        if (found := types.where(matches)).any():
            return found
    names = sorted(types.compact().labels)
    close = [name for name in names if wanted.lower().strip("*") in name.lower()]
    if close := close[:_LISTED] or difflib.get_close_matches(wanted, names):
        message = _("There is no operator type {name}. Did you mean {names}?")
    else:
        message = _("There is no operator type {name}. The table operator-types lists them.")
    raise UsageError(message.format(name=wanted, names=", ".join(close)))
