"""Extracts: the chosen steps and ranks of a profile, as this program writes them in one file."""

from ascend_viewer.i18n import N_
from ascend_viewer.model.sources import Wanted
from ascend_viewer.readers.extract.files import find_ranks
from ascend_viewer.readers.extract.layout import KIND
from ascend_viewer.readers.reader import Reader, imported_on_use

READERS = (
    Reader(
        KIND,
        N_("Extract"),
        find_ranks,
        imported_on_use(f"{__name__}.reading", "read_rank"),
        lambda _source, wanted: Wanted(wanted.tables),
        claims_first=True,
        is_normalised=True,
    ),
)
