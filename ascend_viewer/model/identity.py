"""What a profiled process is known by, so that its run and rank can be found again."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProcessId:
    """Identifies a process. Workspaces save it, so a field may be added but never changed."""

    content: str
    """Made from its start time and its main file's bytes, so moving or renaming keeps it."""
    file: str
    """Its raw capture or best table, relative to what was opened."""
    folder: str
    """The process's own folder, likewise."""


RunId = tuple[ProcessId, ...]
"""One for each process, in the run's order."""
