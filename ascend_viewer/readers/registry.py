"""Every reader, in the order in which they may claim files."""

from ascend_viewer.readers import exported, framework, legacy, raw, traces
from ascend_viewer.readers.reader import Reader

READERS: dict[str, Reader] = {
    reader.kind: reader
    for family in (legacy, raw, framework, traces, exported)
    for reader in family.READERS
}
