"""The demo that the window opens, kept in the cache."""

import contextlib
import tempfile
from pathlib import Path

from ascend_viewer.demo import write_demo
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.store import cache


def cached_demo(progress: Progress = no_progress) -> Path:
    folder = cache.scratch_folder() / f"demo-{cache.key_of([], 'demo')}" / "synthetic-demo"
    if not folder.exists():
        try:
            _write_atomically(folder)
        except OSError:  # a cache that cannot be written must not keep the demo from opening
            folder = Path(tempfile.mkdtemp(prefix="ascend-viewer-"), folder.name)
            write_demo(folder)
    return folder


def _write_atomically(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as holder:
        write_demo(Path(holder, folder.name))
        with contextlib.suppress(OSError):  # another window was faster
            Path(holder, folder.name).rename(folder)
