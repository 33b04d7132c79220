"""Paging the columns inside a result: those in its frames, tuples and dataclasses."""

from dataclasses import is_dataclass
from typing import Any, TypeVar

import numpy as np

from ascend_viewer.columns import paging
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text

T = TypeVar("T")

_MOST_ITEMS = 100
_DEEPEST = 7


def put_away(result: T) -> T:
    """Returns the result with its long columns moved to mapped files, if paging is in use."""
    return _put_away(result, _DEEPEST) if paging.is_in_use() else result


def _put_away(value: Any, depth: int) -> Any:
    if isinstance(value, np.ndarray):
        return paging.paged(value, budget_bytes=0)
    if not depth or (isinstance(value, tuple | list | dict) and len(value) > _MOST_ITEMS):
        return value
    if isinstance(value, tuple | list):
        items = [_put_away(item, depth - 1) for item in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    is_plain = isinstance(value, Frame | Text) or is_dataclass(value)
    held = getattr(value, "__dict__", None) if is_plain else value
    for key, item in list(held.items()) if isinstance(held, dict) else ():
        if (moved := _put_away(item, depth - 1)) is not item:
            held[key] = moved  # type: ignore[index]
    return value
