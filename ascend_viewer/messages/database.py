"""Notices about databases."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "database-counters-dropped": Wording(
        "warning", N_("{file} has more than 256 counters; only the first 256 are shown.")
    ),
    "database-unread": Wording(
        "info",
        plural(
            "{file} also has the profiler's table {tables}, which is not read.",
            "{file} also has the profiler's tables {tables}, which are not read.",
        ),
    ),
    "database-qos-wraps": Wording(
        "info",
        N_(
            "The QoS curves of {file} may be too low: the exporter computes them in 32 bits, so a "
            "rate above 4.29 GB/s wraps around to 0."
        ),
        N_("The trace of a text export has the full values."),
    ),
    "database-damaged": Wording(
        "warning",
        N_("Part of {file} could not be read ({cause}), so its {table} table is missing."),
        N_("Copy or export it again."),
    ),
}
