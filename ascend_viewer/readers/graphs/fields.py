"""Typed access to a protobuf message that was read without a schema.

Text, JSON and binary all become dicts. A field holds one value or a list of them, and in a damaged
file anything at all: a value of the wrong type reads as absent.
"""

from typing import Any, TypeAlias

Message: TypeAlias = dict[str, Any]


def every(message: Message, field: str, kind: Any = dict) -> list[Any]:
    if (values := message.get(field)) is None:
        return []
    listed = values if type(values) is list else [values]
    return [value for value in listed if isinstance(value, kind)]


def _last(message: Message, field: str) -> Any:
    value = message.get(field)
    return value[-1] if value and type(value) is list else value


def child(message: Message, field: str) -> Message:
    value = _last(message, field)
    return value if type(value) is dict else {}


def integer(message: Message, field: str) -> int:
    """Returns a field's integer, or 0 if it is absent, since protobuf leaves a zero out."""
    value = _last(message, field)
    return value if type(value) is int and value.bit_length() <= 64 else 0


def integers(message: Message, field: str) -> tuple[int, ...]:
    values = every(message, field, object)
    return tuple([value for value in values if type(value) is int and value.bit_length() <= 64])


def text(message: Message, field: str) -> str:
    value = _last(message, field)
    return value if type(value) is str else as_text(value)


def texts(message: Message, field: str) -> tuple[str, ...]:
    return tuple(map(as_text, every(message, field, (str, bytes))))


def binary(message: Message, field: str) -> bytes:
    value = _last(message, field)
    return value if type(value) is bytes else as_text(value).encode(errors="replace")


def as_text(value: Any) -> str:
    if type(value) is str:
        return value
    return value.decode(errors="replace") if type(value) is bytes else ""
