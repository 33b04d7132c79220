"""Notices about torch_npu's raw records and user ranges."""

from ascend_viewer.model.notices import Wording

WORDINGS: dict[str, Wording] = {}
