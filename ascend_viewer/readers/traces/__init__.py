"""Exports that hold a whole timeline, as trace JSON or a database."""

from ascend_viewer.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
