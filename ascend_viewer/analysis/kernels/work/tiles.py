"""The sizes that suit the cube unit."""

TILE_ROWS = 16
"""The cube unit multiplies at least this many rows with whatever it loads."""
LINE_BYTES = 512
ATTENTION_TILE = 128
CHANNEL_TILE = 16
_MOST_GROWTH = 1.125


def padded(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def is_worth_padding(size: int, multiple: int) -> bool:
    """Whether it is unaligned, and aligning it adds less work than it is likely to save."""
    return size < padded(size, multiple) <= _MOST_GROWTH * size
