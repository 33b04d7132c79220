"""One Gather: its operands, and whatever else decides the size of its buffer."""

import re
from dataclasses import dataclass, field
from typing import TypeAlias

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.tensors import element_bits, plain_type

Size: TypeAlias = int | str
"""A number, or the name of a symbol."""
Sizes: TypeAlias = tuple[Size, ...]

MAX_SIZE = 2**48
MAX_RANK = 32

_SYMBOL = re.compile(r"[^\W\d][\w.]{0,63}(\[\d{1,3}\])?")
_SEPARATOR = re.compile(r"\s*[,，;×]\s*|(?<=\d)\s*[xX*]\s*(?=\d)|\s+")
_COMMON_TYPES = "FLOAT, FLOAT16, BF16, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, DOUBLE"


@dataclass(frozen=True)
class Gather:
    """None is unknown."""

    table: Sizes | None
    table_type: str | None
    indices: Sizes | None
    index_type: str | None
    output: Sizes | None
    axes: tuple[int, ...]
    """The axes that it may gather along, from 0: one where the axis is known."""
    tile_length: Size | None = None
    """L, if not the output's last dimension."""
    type: str = "GatherV2"
    input_count: int = 2
    batch_dims: int = 0
    is_high_performance: bool = False
    has_variable_axis: bool = False
    ranges: dict[str, tuple[int, int | None]] = field(default_factory=dict, hash=False)
    """The least and greatest value of symbols."""

    @property
    def axis(self) -> int | None:
        return self.axes[0] if len(self.axes) == 1 else None

    @property
    def is_along_last_axis(self) -> bool | None:
        answers = {axis == len(self.table or ()) - 1 for axis in self.axes}
        return answers.pop() if len(answers) == 1 else None


def gathered(table: Sizes, indices: Sizes, axis: int) -> Sizes:
    return table[:axis] + indices + table[axis + 1 :]


def fitting_axes(table: Sizes, indices: Sizes, output: Sizes) -> tuple[int, ...]:
    """The axes that would give this output. A scalar index may have been written as `1`."""
    readings = (indices, ()) if indices == (1,) else (indices,)
    # So may a scalar output.
    outputs = (output, ()) if output == (1,) else (output,)
    return tuple(
        axis
        for axis in range(len(table))
        if any(gathered(table, reading, axis) in outputs for reading in readings)
    )


def checked_axis(axis: int, table: Sizes) -> int:
    """Counted from 0; a negative one counts from the end."""
    if not table:
        raise UsageError(_("The table is a scalar; give it at least one dimension."))
    if not -len(table) <= axis < len(table):
        message = _("The table has no axis {axis}. Its axes are {first} to {last}.")
        raise UsageError(message.format(axis=axis, first=-len(table), last=len(table) - 1))
    return axis % len(table)


def parse_sizes(text: str) -> Sizes:
    """`100,100` or `s1,s2`, as users type or paste them: brackets, spaces and `x` are fine."""
    bare = text.strip().strip("\"'")
    if bare[:1] + bare[-1:] in ("[]", "()"):
        bare = bare[1:-1]
    bare = bare.strip().removesuffix(",")
    words = _SEPARATOR.split(bare) if bare else []
    if len(words) > MAX_RANK:
        raise UsageError(_("A shape can have at most {count} dimensions.").format(count=MAX_RANK))
    return tuple(map(parse_size, words))


def parse_size(word: str) -> Size:
    word = word.strip()
    if _SYMBOL.fullmatch(word):
        return word
    if re.fullmatch(r"-\d+", word):
        message = _("A size cannot be negative ({text}); write a dynamic one as a symbol, like n.")
    elif not word.isdecimal():
        message = _("“{text}” is neither a whole number nor a symbol such as s0.")
    elif len(word) > 1 and word.startswith("0"):
        message = _("“{text}” is not a size: commas separate dimensions, not thousands.")
    elif len(word) > len(str(MAX_SIZE)) or int(word) > MAX_SIZE:
        message = _("The size {text} is above the limit of 2^48.")
    else:
        return int(word)
    raise UsageError(message.format(text=word[:80]))


def parse_type(text: str) -> str:
    name = plain_type(text.strip().removeprefix("torch."))
    if element_bits(name) is None:
        message = _("There is no data type {name}. The usual ones are: {names}")
        raise UsageError(message.format(name=text, names=_COMMON_TYPES))
    return name


def sizes_text(sizes: Sizes | None) -> str:
    return ",".join(map(str, sizes or ()))
