"""Exported tables and metadata."""

from ascend_viewer.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
