"""The public Python API. The package `ascend_viewer` exports these names."""

from ascend_viewer.api.functions import compare, gather, graph
from ascend_viewer.api.profile import open_profile
from ascend_viewer.model.errors import ProfileError

__all__ = ["ProfileError", "compare", "gather", "graph", "open_profile"]
