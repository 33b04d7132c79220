"""Raw msprof captures."""

from ascend_viewer.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
