"""What a profiled process is known by, so that its run and rank can be found again."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProcessId:
    """Saved in workspaces, so a field may be added with a default, but never changed."""

    content: str
    """From its times and its main file. Moving or renaming leaves it as it is."""
    file: str
    """Its raw capture or best table, relative to what was opened."""
    folder: str
    """The process's own folder, likewise."""


RunId = tuple[ProcessId, ...]
"""One for each process, in the run's order."""
