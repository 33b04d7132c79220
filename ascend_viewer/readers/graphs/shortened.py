"""ATC shortens an `.om`'s attribute names and texts to positions in lists that the model holds."""

from collections.abc import Iterator, Sequence

from ascend_viewer.readers.graphs.attributes import attribute_messages
from ascend_viewer.readers.graphs.fields import Message, child, every, integers, text, texts

_MARK = "\0"
_BASE = 127
_MOST_DIGITS = 4


def restore_attributes(model: Message) -> None:
    """Write the names and texts out, in place. A position outside the lists stays as it is."""
    lists = {name: child(value, "list") for name, value in attribute_messages(model).items()}
    if not (names := texts(lists.get("attr_name_enum", {}), "s")):
        return
    words = texts(lists.get("attr_value_enum", {}), "s")
    is_text = every(lists.get("attrs_use_string_value", {}), "b", int)
    for entry in _attribute_entries(model):
        position = _position(text(entry, "key"))
        if position is not None and 0 <= position < min(len(names), len(is_text)):
            entry["key"] = names[position]
            if is_text[position]:
                value = child(entry, "value")
                _restore_texts(child(value, "list") or value, words)


def _attribute_entries(model: Message) -> Iterator[Message]:
    pending = [model]
    while pending:
        message = pending.pop()
        yield from every(message, "attr")
        pending += (inner for field in message for inner in every(message, field))


def _position(key: str) -> int | None:
    """Decodes a shortened name: the mark, then base-127 digits plus one, the lowest first."""
    if not key.startswith(_MARK) or not 0 < len(digits := key[1:]) <= _MOST_DIGITS:
        return None
    return sum((ord(digit) - 1) * _BASE**place for place, digit in enumerate(digits))


def _restore_texts(holder: Message, words: Sequence[str]) -> None:
    positions = integers(holder, "i")
    if positions and all(0 <= position < len(words) for position in positions):
        del holder["i"]
        holder["s"] = [words[position] for position in positions]
