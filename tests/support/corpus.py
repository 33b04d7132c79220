"""Real profiles and the vendor's answers, which are read in place and never shipped."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("ASCEND_VIEWER_CORPUS") or Path(__file__).parents[3] / "shared/corpus")
SAMPLE_S = "exported/llm-train-4rank/rank_0_ascend_pt"


def corpus(name):
    """A path in the corpus; skips the test where the corpus is absent."""
    if not (ROOT / name).exists():
        pytest.skip(f"the corpus of real profiles is absent ({name}); set ASCEND_VIEWER_CORPUS")
    return ROOT / name
