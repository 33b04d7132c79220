"""Notices of the critical path and of predictions."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording

WORDINGS = {
    "path-in-part": Wording(
        "info",
        N_("The scope is long, so this covers only its part from {start:,.3f} to {end:,.3f} ms."),
        N_("Choose steps or a time range to see another part."),
    ),
    "path-without-launches": Wording(
        "info",
        N_(
            "This capture does not say when the operators were launched, so the device's gaps "
            "have no known cause and a prediction is only a wide range."
        ),
        N_("Open a trace, a database or a raw capture to follow the path through the host."),
    ),
    "path-without-synchronization": Wording(
        "info",
        N_(
            "This capture lacks the calls in which the host waits for the device, so some of the "
            "host's time may be waiting."
        ),
        N_("Capture at level 1, or open the database."),
    ),
    "prediction-assumes": Wording(
        "info",
        N_(
            "This is an estimate. It assumes that other ranks keep pace, that kernels do not slow "
            "each other, and that the profiler's own cost stays."
        ),
    ),
    "prediction-of-collectives": Wording(
        "info",
        N_(
            "A collective's time includes waiting for other ranks, so the estimate is best on the "
            "rank that the others wait for."
        ),
    ),
}
