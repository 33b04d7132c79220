"""One Gather: its operands, and whatever else decides the size of its buffer."""

from dataclasses import dataclass, field

from ascend_viewer.analysis.gather.sizes import Size, Sizes, Span, symbols_in
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError


@dataclass(frozen=True)
class Gather:
    """The operands and attributes of one Gather. A field is None if it is unknown."""

    table: Sizes | None
    table_type: str | None
    indices: Sizes | None
    index_type: str | None
    output: Sizes | None
    axes: tuple[int, ...]
    """The axes that it may gather along, from 0: one where the axis is known."""
    tile_length: Size | None = None
    """The formula's L, if it is not the output's last dimension."""
    type: str = "GatherV2"
    input_count: int = 2
    batch_dims: int = 0
    is_high_performance: bool = False
    has_variable_axis: bool = False
    ranges: dict[str, Span] = field(default_factory=dict, hash=False)
    """The ranges that a graph allows its symbols."""
    values: dict[str, Span] = field(default_factory=dict, hash=False)
    """The values that the user gave its symbols."""

    @property
    def spans(self) -> dict[str, Span]:
        return self.ranges | self.values

    @property
    def symbols(self) -> list[str]:
        shapes = self.table, self.indices, self.output, (self.tile_length or 0,)
        return symbols_in(size for shape in shapes for size in shape or ())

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
    """Returns the axis counted from 0, or raises `UsageError`. A negative one counts back."""
    if not table:
        raise UsageError(_("The table is a scalar; give it at least one dimension."))
    if not -len(table) <= axis < len(table):
        message = _("The table has no axis {axis}. Its axes are {first} to {last}.")
        raise UsageError(message.format(axis=axis, first=-len(table), last=len(table) - 1))
    return axis % len(table)
