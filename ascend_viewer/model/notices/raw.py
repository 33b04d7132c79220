"""Notices about raw slices."""

from ascend_viewer.model.notices import Wording

WORDINGS: dict[str, Wording] = {}
