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


def paged_out(result: T) -> T:
    """Returns the result with its long columns moved to mapped files, if paging is in use."""
    return _paged_out(result, _DEEPEST) if paging.is_in_use() else result


def _paged_out(value: Any, depth: int) -> Any:
    if isinstance(value, np.ndarray):
        return paging.paged(value, budget_bytes=0)
    if not depth or (isinstance(value, tuple | list | dict) and len(value) > _MOST_ITEMS):
        return value
    if isinstance(value, tuple | list):
        items = [_paged_out(item, depth - 1) for item in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    is_plain = isinstance(value, Frame | Text) or is_dataclass(value)
    held = getattr(value, "__dict__", None) if is_plain else value
    for key, item in list(held.items()) if isinstance(held, dict) else ():
        if (moved := _paged_out(item, depth - 1)) is not item:
            held[key] = moved  # type: ignore[index]
    return value
