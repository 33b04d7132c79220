"""The demos that the window opens, kept in the cache."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from ascend_viewer.demo import write_demo
from ascend_viewer.demo.kernel import write_kernel
from ascend_viewer.demo.serving_export import write_serving_demo
from ascend_viewer.files import entries
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.store import cache


def cached_demo(progress: Progress = no_progress) -> Path:
    return _cached("synthetic-demo", write_demo)


def cached_serving_demo(progress: Progress = no_progress) -> Path:
    return _cached("synthetic-serving-demo", write_serving_demo)


def cached_kernel_demo(progress: Progress = no_progress) -> Path:
    return _cached("synthetic-kernel-demo", write_kernel)


def _cached(name: str, write: Callable[[Path], None]) -> Path:
    entry = cache.scratch_folder() / f"demo-{cache.key_of([], name)}"
    try:
        if not entries.is_intact(entry):
            with entries.filling(entry) as draft:
                write(draft / name)
    except OSError:  # a cache that cannot be written must not keep the demo from opening
        entry = Path(tempfile.mkdtemp(prefix="ascend-viewer-"))
        write(entry / name)
    entries.mark_used(entry)
    return entry / name
