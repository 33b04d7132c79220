"""Exported tables and metadata."""

from ascend_viewer.readers.exported import communication, csv_readers, metadata, mindspore
from ascend_viewer.readers.reader import Reader

READERS: tuple[Reader, ...] = (
    mindspore.READER,
    *csv_readers.READERS,
    metadata.READER,
    *communication.READERS,
)
