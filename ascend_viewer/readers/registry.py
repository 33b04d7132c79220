"""Every reader, in the order in which they may claim files."""

from ascend_viewer.readers import exported, framework, raw, traces
from ascend_viewer.readers.reader import Reader

READERS: dict[str, Reader] = {
    reader.kind: reader
    for reader in (*raw.READERS, *framework.READERS, *traces.READERS, *exported.READERS)
}
