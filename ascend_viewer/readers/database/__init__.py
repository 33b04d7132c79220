"""SQLite exports: msprof's and the frameworks' databases, and `analysis.db`."""

from ascend_viewer.i18n import N_
from ascend_viewer.readers.database.reading import find_databases, read_database, widen
from ascend_viewer.readers.reader import Reader

READERS = (
    Reader(
        "database",
        N_("SQLite export"),
        find_databases,
        read_database,
        widen,
        growth=4,
        reads_in_part=True,
    ),
    # One pass finds both kinds, because each file is given to one reader only.
    Reader("analysis-database", N_("SQLite export"), lambda folder: (), read_database),
)
