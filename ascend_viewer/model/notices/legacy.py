"""Notices about raw captures in the JOB layout."""

from ascend_viewer.model.notices import Wording

WORDINGS: dict[str, Wording] = {}
