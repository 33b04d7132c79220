"""Work across the ranks of a job: `summary` reduces each one, and the rest compare summaries."""

from ascend_viewer.analysis.communication.late import LateRanks, late_ranks
from ascend_viewer.analysis.communication.links import link_totals
from ascend_viewer.analysis.communication.summary import Summary, summary_of

__all__ = ["LateRanks", "Summary", "late_ranks", "link_totals", "summary_of"]
