"""PyPTO runs: the tasks that `runtime_debug_mode` records, on a chip or in the simulator."""

from ascend_viewer.i18n import N_
from ascend_viewer.readers.pypto.files import KIND, find_runs
from ascend_viewer.readers.reader import Reader, imported_on_use

_read, _widen = (imported_on_use(f"{__name__}.reading", name) for name in ("read_run", "widen"))
READERS = (Reader(KIND, N_("PyPTO run"), find_runs, _read, _widen, claims_first=True),)
