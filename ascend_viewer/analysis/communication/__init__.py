"""Compares the ranks of a job. `summary` reduces each rank, and `job` compares the summaries."""

from ascend_viewer.analysis.communication.job import Job
from ascend_viewer.analysis.communication.late import LateRanks
from ascend_viewer.analysis.communication.links import link_totals
from ascend_viewer.analysis.communication.summary import Summary, summary_of

__all__ = ["Job", "LateRanks", "Summary", "link_totals", "summary_of"]
