"""The work that a user states for a kernel whose capture does not tell it."""

import msgspec


class TypedWork(msgspec.Struct, frozen=True, omit_defaults=True):
    """The work of one execution, as the user typed it. Its fields are in the workspace format."""

    flops: str = ""
    bytes: str = ""
    inputs: str = ""
    outputs: str = ""
    data_type: str = "FLOAT16"
    is_product: bool = False
    """The first two inputs are multiplied as matrices, into the first output."""


TypedWorks = tuple[tuple[str, TypedWork], ...]
"""Each with its `work_key`."""


def work_key(kind: str | None, core: str | None, shapes: str | None, types: str | None) -> str:
    """Returns the key of a kernel's typed work, the same for any block count, rank and round."""
    return "|".join(part or "" for part in (kind, core, shapes, types))
