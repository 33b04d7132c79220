"""The Host page."""

GAPS = "gaps"
"""The table of idle gaps. As the subject of a selection, it opens that tab."""
