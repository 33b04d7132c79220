"""Captures of single kernels, by `msprof op` on a chip or in the simulator."""

from ascend_viewer.i18n import N_
from ascend_viewer.readers.kernel.files import KIND, find_launches
from ascend_viewer.readers.reader import Reader, imported_on_use

_read, _widen = (imported_on_use(f"{__name__}.reading", name) for name in ("read_capture", "widen"))
READERS = (Reader(KIND, N_("msprof op capture"), find_launches, _read, _widen, claims_first=True),)
