"""Protobuf's text format, read without a schema.

The protobuf package reads text in pure Python, token by token, which takes minutes on a large dump.
Here one regular expression cuts whole statements, and each distinct statement is interpreted once:
a dump repeats a few thousand of them.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.progress import Progress
from ascend_viewer.readers.graphs.damage import Damage
from ascend_viewer.readers.graphs.fields import Message

MAX_DEPTH = 200
CHUNK_CHARACTERS = 1 << 20
_MAX_STRING_CHARACTERS = 1 << 16
"""Longer strings are weights and kernels, which nothing here reads."""

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_SCALAR = rf"{_STRING}|[-+.\w]++"
_LIST = rf"\[(?:[\s,]++|{_SCALAR})*+\]"
_GAP = r"[\s,;]*+(?:#.*+[\s,;]*+)*+"
# Whatever is no statement is taken to the end of the chunk, so that nothing is scanned twice.
_STATEMENT = re.compile(
    rf"{_GAP}(\}}|\w++\s*+(?:\{{|:\s*+(?:{_SCALAR}|\{{|{_LIST}))|(?s:.++)|\Z)", re.ASCII
)
_PARTS = re.compile(rf"(\w++)\s*+(?::?\s*+\{{|:\s*+({_SCALAR}|{_LIST}))", re.ASCII)
_SCALARS = re.compile(_SCALAR, re.ASCII)
_INTEGER = re.compile(r"-?\d{1,20}", re.ASCII)
_WORDS = {"true": True, "false": False}

_OPEN, _SET, _CLOSE, _END, _INVALID = range(5)


def parse(
    text: str, item: str, convert: Callable[[Message], Any], damage: Damage, progress: Progress
) -> Message:
    """Parses the text, and converts each message named `item` as soon as it closes.

    Every field becomes a list. Reading stops at the first damage, and drops the item that was open
    there.
    """
    tree = _Tree(item, convert)
    for start, chunk in _chunks(text):
        progress(start / len(text))
        invalid = tree.read(_STATEMENT.findall(chunk))
        if invalid is not None:
            statement = next(islice(_STATEMENT.finditer(chunk), invalid, None))
            return _salvage(tree, text.count("\n", 0, start + statement.start(1)) + 1, damage)
    return _salvage(tree, text.count("\n") + 1, damage) if tree.parents else tree.message


def _salvage(tree: "_Tree", line: int, damage: Damage) -> Message:
    if not tree.item_count:
        raise ProfileError(
            _("it is cut or malformed at line {line:,}, before any operation").format(line=line)
        )
    damage.cut_at_line = line
    return tree.close_early()


def _chunks(text: str) -> Iterator[tuple[int, str]]:
    """Cuts the text after lines that end in a brace. No string spans lines, so that is safe."""
    boundary = re.compile(r"\}\r?\n")
    start = 0
    while start < len(text):
        match = boundary.search(text, start + CHUNK_CHARACTERS)
        end = match.end() if match else len(text)
        yield start, text[start:end]
        start = end


class _Tree:
    """The state of the parser: the message being read, and its open parents."""

    def __init__(self, item: str, convert: Callable[[Message], Any]) -> None:
        self.message: Message = {}
        self.parents: list[tuple[Message, str]] = []
        self.item_count = 0
        self._item = item
        self._convert = convert

    def read(self, statements: list[str]) -> int | None:
        """Returns the index of the first statement that makes no sense."""
        meanings = {statement: _meaning(statement) for statement in set(statements)}
        message, parents, item = self.message, self.parents, self._item
        invalid = None
        for index, (action, field, values) in enumerate(map(meanings.__getitem__, statements)):
            if action == _SET:
                message.setdefault(field, []).extend(values)
            elif action == _OPEN:
                parents.append((message, field))
                message = {}
                if len(parents) > MAX_DEPTH:
                    raise ProfileError(
                        _("it nests deeper than the limit of {depth}").format(depth=MAX_DEPTH)
                    )
            elif action == _CLOSE and parents:
                closed = message
                message, field = parents.pop()
                if field == item:
                    closed = self._convert(closed)
                    self.item_count += 1
                message.setdefault(field, []).append(closed)
            elif action != _END:
                invalid = index
                break
        self.message = message
        return invalid

    def close_early(self) -> Message:
        """After a cut: drop the innermost open item unless it holds whole ones; close the rest."""
        fields = [field for _parent, field in self.parents]
        if self._item in fields:
            depth = len(fields) - 1 - fields[::-1].index(self._item)
            inside = [parent for parent, _field in self.parents[depth + 1 :]] + [self.message]
            if not any(self._item in message for message in inside):
                self.message = self.parents[depth][0]
                del self.parents[depth:]
        self.read(["}"] * len(self.parents))
        return self.message


def _meaning(statement: str) -> tuple[int, str, list[Any]]:
    if statement in ("}", ""):
        return _CLOSE if statement else _END, "", []
    parts = _PARTS.fullmatch(statement)
    if parts is None:
        return _INVALID, "", []
    field, value = parts.groups()
    if value is None:
        return _OPEN, field, []
    scalars = _SCALARS.findall(value) if value.startswith("[") else [value]
    try:
        return _SET, field, list(map(_scalar, scalars))
    except ValueError:
        return _INVALID, "", []


def _scalar(written: str) -> Any:
    """Floats and the names of enum values stay as they are written."""
    if written[0] not in "\"'":
        return int(written) if _INTEGER.fullmatch(written) else _WORDS.get(written, written)
    if len(written) > _MAX_STRING_CHARACTERS:
        return b""
    if "\\" not in written:
        return written[1:-1]
    from google.protobuf.text_encoding import CUnescape

    return CUnescape(written[1:-1])
