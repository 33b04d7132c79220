"""Notices about databases."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording

WORDINGS = {
    "database-counters-dropped": Wording(
        "warning", N_("{file} has more than 256 counters; only the first 256 are shown.")
    ),
    "database-damaged": Wording(
        "warning",
        N_("Part of {file} could not be read ({cause}), so its {table} table is missing."),
        N_("Copy or export it again."),
    ),
}
