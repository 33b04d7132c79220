"""The log file, for errors that nobody foresaw."""

import contextlib
import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from ascend_viewer.files.config import config_folder


def log_file() -> Path:
    return config_folder() / "ascend-viewer.log"


def start_logging() -> None:
    with contextlib.suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), maxBytes=2**20, backupCount=1, encoding="utf-8")
        logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s %(message)s")
