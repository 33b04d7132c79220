"""torch_npu's raw FRAMEWORK folder: operators, the task queue, Python frames, steps and memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Reading, Source, Wanted
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import Folder, Reader, size_bytes
from ascend_viewer.readers.torch import calls, layouts, memory
from ascend_viewer.readers.torch.folder import Files, Surroundings

_KIND = "framework"
_READING_SHARE = 0.85
_TABLES_OF_FILES = {
    layouts.OPERATOR_FILE: ("framework_calls", "steps"),
    layouts.QUEUE_FILE: ("framework_calls",),
    layouts.PYTHON_FILE: ("framework_calls",),
    layouts.GC_FILE: ("framework_calls",),
    layouts.MEMORY_FILE: ("allocations", "samples"),
}
_UNREAD_FILES = ("torch.python_func_call", "torch.python_module_call")


def _recognise(folder: Folder) -> Iterator[Source]:
    own = [file for file in folder.files if file.name.startswith("torch.")]
    tables = [table for file in own for table in _TABLES_OF_FILES.get(file.name, ())]
    if provides := ranked(_KIND, tables):
        around = Surroundings(folder.path)
        yield Source(_KIND, folder.path, (*own, *around.files), provides, facts=around.facts)


def _read(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    total_bytes, read_bytes = max(size_bytes(source.files), 1), 0

    def on_read(byte_count: int) -> None:
        nonlocal read_bytes
        read_bytes += byte_count
        progress(_READING_SHARE * min(read_bytes / total_bytes, 1))

    files = Files(source.path, Surroundings(source.path).clock(), on_read)
    operators, queue = calls.operators(files), calls.queue_items(files)
    every_call = Frame.concat(
        [operators, queue, calls.python_frames(files), calls.gc_pauses(files)]
    )
    changes = memory.memory_changes(files)
    if not every_call and not changes:
        raise ProfileError(_("It holds no complete torch_npu record."))
    for file in source.files:
        files.note("framework-old-python", file.name, file.name in _UNREAD_FILES)
    shared = {"framework_calls": every_call}

    def reading(device: int | None, own: Frame) -> Reading:
        held = {
            "allocations": memory.allocations(own, operators, queue),
            "samples": memory.samples(own),
        }
        return Reading(shared | held, replace(source.facts, device=device), list(files.notices))

    # PyTorch numbers only the visible devices, so a lone device's number says nothing.
    devices = np.unique(changes["device"]).tolist()
    if not 1 < len(devices) <= layouts.MOST_DEVICES:
        return [reading(None, changes)]
    by_device = [reading(device, changes.take(changes["device"] == device)) for device in devices]
    return [*by_device, reading(None, changes.take(slice(0)))]


READERS = (Reader(_KIND, N_("torch_npu raw records"), _recognise, _read, growth=1.5),)
