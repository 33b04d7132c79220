"""The demo that the window opens, kept in the cache."""

import tempfile
from pathlib import Path

from ascend_viewer.demo import write_demo
from ascend_viewer.files import entries
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.store import cache

_NAME = "synthetic-demo"


def cached_demo(progress: Progress = no_progress) -> Path:
    entry = cache.scratch_folder() / f"demo-{cache.key_of([], 'demo')}"
    try:
        if not entries.is_intact(entry):
            with entries.filling(entry) as draft:
                write_demo(draft / _NAME)
    except OSError:  # a cache that cannot be written must not keep the demo from opening
        entry = Path(tempfile.mkdtemp(prefix="ascend-viewer-"))
        write_demo(entry / _NAME)
    entries.mark_used(entry)
    return entry / _NAME
