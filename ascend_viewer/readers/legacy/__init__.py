"""Raw captures in the JOB layout of 2021."""

from ascend_viewer.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
