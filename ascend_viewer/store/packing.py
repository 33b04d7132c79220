"""A result as frames and JSON, so that the cache can hold it.

Unpacking calls none of the result's code, and makes objects of this package's classes only.
"""

import importlib
from collections.abc import Mapping
from enum import Enum
from typing import Any

import msgspec
import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text

_OWN_PACKAGES = ("ascend_viewer.analysis.", "ascend_viewer.model.", "ascend_viewer.tables.")
_TREE, _ONLY_COLUMN = "tree", "values"
_CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


def packed(result: Any, constants: Mapping[str, object]) -> dict[str, Frame]:
    """Turns a result into frames, storing `constants` by name. Raises `TypeError` if it cannot."""
    frames: dict[str, Frame] = {}
    names = {id(constant): name for name, constant in constants.items()}

    def pack(value: Any) -> list[Any]:
        kind = type(value)
        if id(value) in names:
            return ["constant", names[id(value)]]
        if value is None or kind in (bool, int, str):
            return ["plain", value]
        if isinstance(value, float):  # JSON has no NaN
            return ["float", value.hex()]
        if isinstance(value, np.generic):
            return pack(value.item())
        if kind is Frame and not value.columns:
            return ["no columns"]
        if kind is Frame or kind is Text or (kind is np.ndarray and value.ndim == 1):
            frames[name := str(len(frames))] = value if kind is Frame else Frame(values=value)
            return ["frame" if kind is Frame else "column", name]
        if kind is dict:
            return ["dict", [[pack(key), pack(item)] for key, item in value.items()]]
        if kind in _CONTAINERS.values():
            return [kind.__name__, list(map(pack, value))]
        if not kind.__module__.startswith(_OWN_PACKAGES):
            raise TypeError(f"cannot store {kind}")
        place = [kind.__module__, kind.__name__]
        if isinstance(value, Enum):
            return ["member", *place, value.name]
        return ["object", *place, pack(tuple(value) if isinstance(value, tuple) else vars(value))]

    tree = msgspec.json.encode(pack(result)).decode()
    return frames | {_TREE: Frame(values=Text.of([tree]))}


def unpacked(frames: Mapping[str, Frame], constants: Mapping[str, object]) -> Any:
    """The reverse of `packed`. Raises `ValueError` if the frames are not what that gave."""

    def unpack(node: Any) -> Any:
        match node:
            case ["plain", value]:
                return value
            case ["float", text]:
                return float.fromhex(text)
            case ["constant", name]:
                return constants[name]
            case ["no columns"]:
                return Frame()
            case ["frame", name]:
                return frames[name]
            case ["column", name]:
                return frames[name][_ONLY_COLUMN]
            case ["dict", items]:
                return {unpack(key): unpack(item) for key, item in items}
            case ["member", module, name, member]:
                return _own_class(module, name)[member]
            case ["object", module, name, content]:
                return _object_of(_own_class(module, name), unpack(content))
        return _CONTAINERS[node[0]](map(unpack, node[1]))

    try:
        return unpack(msgspec.json.decode(frames[_TREE][_ONLY_COLUMN][0]))
    except (LookupError, TypeError, AttributeError, ImportError, msgspec.DecodeError) as error:
        raise ValueError(error) from error


def _own_class(module: str, name: str) -> Any:
    kind = module.startswith(_OWN_PACKAGES) and getattr(importlib.import_module(module), name)
    if not isinstance(kind, type) or kind.__module__ != module:
        raise ValueError(name)
    return kind


def _object_of(kind: Any, content: Any) -> Any:
    if issubclass(kind, tuple):
        return tuple.__new__(kind, content)
    made = object.__new__(kind)
    vars(made).update(content)
    return made
