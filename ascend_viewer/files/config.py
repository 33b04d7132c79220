"""Where the user's own settings are kept."""

import os
from pathlib import Path

import platformdirs


def config_folder() -> Path:
    override = os.environ.get("ASCEND_VIEWER_CONFIG")
    return Path(override or platformdirs.user_config_dir("ascend-viewer"))
