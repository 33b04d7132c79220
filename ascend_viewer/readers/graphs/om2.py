"""ATC's `.om2` package: a zip that holds each model's graph as GE's "visual" JSON."""

import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.readers.graphs.fields import Message

VISUAL_JSON = re.compile(r'\A\{\s*"format"\s*:\s*"ge_visual_json"')

_FIRST_ENTRY = re.compile(rb"PK\x03\x04.{26}(?:[^/]{1,255}/)?data/model_\d+/runtime/", re.DOTALL)
_GRAPH_ENTRY = re.compile(r"(?:[^/]+/)?data/model_\d+/debug/ge_visual_[^/]*\.json")
_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s"}


def is_package(file: Path, head: bytes) -> bool:
    is_named = file.suffix.lower() == ".om2" and head.startswith(b"PK")
    return is_named or bool(_FIRST_ENTRY.match(head))


def graph_json(file: Path, check_size: Callable[[int], None]) -> bytes:
    """The first model's graph. Weights and kernels are not unpacked."""
    try:
        with zipfile.ZipFile(file) as package:
            name = min(filter(_GRAPH_ENTRY.fullmatch, package.namelist()), default=None)
            if name is None:
                raise ProfileError(
                    _(
                        "it is an ATC .om2 package without its graph (debug/ge_visual_*.json). "
                        "Compile with DUMP_GE_GRAPH=2 and open that dump"
                    )
                )
            check_size(package.getinfo(name).file_size)
            return package.read(name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ProfileError(
            _("the .om2 package is cut or damaged ({cause})").format(cause=error)
        ) from None


def with_plain_attributes(message: Message) -> Message:
    """A JSON object hook. Visual JSON writes `attr` as a map of bare values, not as messages."""
    if type(attributes := message.get("attr")) is dict:
        message["attr"] = [{"key": key, "value": _value(v)} for key, v in attributes.items()]
    return message


def _value(visual: Any) -> Message:
    """Converts a bare value to the attribute message that holds it. Constants have no data."""
    match visual:
        case str():
            return {"s": visual}
        case bool():
            return {"b": visual}
        case float():
            return {"f": visual}
        case int():
            return {"i": visual}
        case list():
            return {"list_list_int": {"list_list_i": [{"list_i": row} for row in visual]}}
        case {"type": str(kind), "value": value} if kind.removeprefix("list_") in _FIELDS:
            plain = {_FIELDS[kind.removeprefix("list_")]: value}
            return {"list": plain} if kind.startswith("list_") else plain
    return {}
