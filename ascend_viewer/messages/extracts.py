"""Notices about extracts."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "extract-of-whole": Wording("info", N_("This is an extract of the whole of {name}.")),
    "extract-of-part": Wording(
        "info", N_("This is an extract of {name}. It holds only this part: {scope}.")
    ),
    "extract-beside": Wording(
        "info",
        N_("{file} is an extract, and was passed over for the profile beside it."),
        N_("Open the file itself to see it."),
    ),
    "extract-without-graphs": Wording(
        "info",
        plural(
            "An extract holds no graph dumps, so {count:,} dump was left out.",
            "An extract holds no graph dumps, so {count:,} dumps were left out.",
        ),
        N_("Open the dumps together with the extract to see both."),
    ),
}
