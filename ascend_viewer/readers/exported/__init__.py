"""Exported tables and metadata."""

from ascend_viewer.readers.exported import csv_readers
from ascend_viewer.readers.reader import Reader

READERS: tuple[Reader, ...] = csv_readers.READERS
