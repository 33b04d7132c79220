"""torch_npu's raw FRAMEWORK records."""

from ascend_viewer.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
