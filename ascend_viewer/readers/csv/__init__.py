"""Exported tables: CSV files and workbooks."""

from ascend_viewer.readers.csv import cluster, mindspore, reading

READERS = (mindspore.READER, *reading.READERS, cluster.READER)
