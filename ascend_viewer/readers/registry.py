"""Every reader, in the order in which they may claim files."""

from ascend_viewer.readers import csv, database, extract, kernel, pypto, raw, sidecars, torch, trace
from ascend_viewer.readers.raw import job2021
from ascend_viewer.readers.reader import Reader

READERS: dict[str, Reader] = {
    reader.kind: reader
    for family in (extract, job2021, raw, torch, kernel, pypto, trace, database, csv, sidecars)
    for reader in family.READERS
}
