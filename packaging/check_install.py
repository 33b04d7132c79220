"""Install the committed source three ways, and try each: `python packaging/check_install.py`.

It downloads the dependencies, and needs git and uv.
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from trial import Trial, check, empty_home

ROOT = Path(__file__).resolve().parents[1]
GIT_URL = f"git+{ROOT.as_uri()}"


def pip_install(home: Path, requirement: object) -> Path:
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(home / "venv")
    python = Path(builder.ensure_directories(home / "venv").env_exe)
    subprocess.run([python, "-m", "pip", "install", "--quiet", str(requirement)], check=True)
    return python.parent


def from_wheel(home: Path) -> Path:
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", home]
    subprocess.run([*build, GIT_URL], check=True)
    return pip_install(home, next(home.glob("ascend_viewer-*.whl")))


def with_pip(home: Path) -> Path:
    return pip_install(home, GIT_URL)


def with_uv(home: Path) -> Path:
    places = {"UV_TOOL_DIR": str(home / "tools"), "UV_TOOL_BIN_DIR": str(home / "bin")}
    command = ["uv", "tool", "install", "--quiet", "--python", sys.executable, GIT_URL]
    subprocess.run(command, env=os.environ | places, check=True)
    return home / "bin"


WAYS = {"wheel": from_wheel, "pip": with_pip, "uv": with_uv}


def check_without_qt(trial: Trial) -> None:
    """As on a server where Qt's libraries cannot load."""
    for folder in list(trial.home.glob("**/site-packages/PySide6")):
        shutil.rmtree(folder)
    check("commands work without Qt", "MatMulV3" in trial.run("table", trial.demo, "operators"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WAYS, help="try just this way")
    only = parser.parse_args().only
    for name in [only] if only else WAYS:
        with empty_home() as home:
            program = shutil.which("ascend-viewer", path=WAYS[name](home))
            check(f"{name}: the command is installed", program)
            trial = Trial(Path(str(program)), home)
            trial.check_commands()
            trial.check_manual(home)
            trial.check_page("overview")
            check_without_qt(trial)


if __name__ == "__main__":
    main()
