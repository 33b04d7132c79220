"""Ascend Viewer: a profiling analyzer for Huawei Ascend NPUs.

The names in `__all__` are the public API; every submodule is internal.
"""

from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["ProfileError", "compare", "gather", "graph", "open_profile"]

if TYPE_CHECKING:
    from ascend_viewer.api import ProfileError, compare, gather, graph, open_profile


def __getattr__(name: str) -> Any:
    # Imported on use, so that the window appears before NumPy and Arrow have loaded.
    if name in __all__:
        from ascend_viewer import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
