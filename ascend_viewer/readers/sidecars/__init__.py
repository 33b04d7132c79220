"""The JSON files beside an export: its metadata, and the vendor's figures on communication."""

from ascend_viewer.readers.sidecars import communication, metadata

READERS = (metadata.READER, *communication.READERS)
