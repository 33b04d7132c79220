import os
import subprocess
import sys

import pytest

from ascend_viewer.cli.options import progress_line
from tests.support.commands import run, write_kernels


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("redirection", "status"), [(">&-", 1), (">/dev/full", 1), ("2>&-", 0), ("2>/dev/full", 0)]
)
def test_only_a_lost_result_is_a_failure(tmp_path, redirection, status):
    script = f'"$0" -m ascend_viewer table "$1" operators --range 9:10 {redirection}'
    outcome = subprocess.run(
        ["sh", "-c", script, sys.executable, write_kernels(tmp_path)],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
    )
    assert outcome.returncode == status
    assert "Traceback" not in outcome.stderr
    assert outcome.stdout.startswith("name,type,") == (status == 0)


def test_a_filter_that_the_locale_could_not_decode_still_matches(capfd, tmp_path):
    typed = "name=归一".encode().decode("ascii", "surrogateescape")
    outcome = run(
        capfd, "table", write_kernels(tmp_path), "operators", "--filter", typed, "-o", "-"
    )
    assert outcome.column("type") == ["AddNorm"]


def test_progress_is_erased_without_escape_sequences(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress_line("训练") as progress:
        progress(0.05)
        progress(1)
    assert capsys.readouterr().err == "\r训练   5%\r训练 100%\r" + " " * 9 + "\r"
