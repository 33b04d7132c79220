"""Importing in background threads, one at a time.

Two threads that enter a package by different submodules can each get the other's half-run module.
"""

import importlib
import threading
from functools import cache
from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets

_lock = threading.RLock()


def load(name: str) -> ModuleType:
    """Imports a module of `ascend_viewer.ui`."""
    load_core()
    with _lock:
        return importlib.import_module(f"ascend_viewer.ui.{name}")


@cache
def make_qt_types() -> None:
    """Makes all of Qt's classes. Call it on the UI thread before `load`.

    PySide makes each class on first use, and crashes if two threads ask for one at once.
    """
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)


@cache
def load_core() -> None:
    """Imports what nearly every query needs: the model, the readers and the store."""
    with _lock:
        importlib.import_module("ascend_viewer.store.profiles")
