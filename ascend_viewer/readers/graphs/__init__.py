"""Compiler graph dumps."""

from pathlib import Path

from ascend_viewer.readers.reader import Folder


def graph_files_in(folder: Folder) -> list[Path]:
    """The folder's graph dumps, told by their content."""
    return []
