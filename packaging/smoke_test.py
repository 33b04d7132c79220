"""Try the bundle in dist/. On Linux: `xvfb-run -a python packaging/smoke_test.py`."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from trial import Trial, check, empty_home

from ascend_viewer.ui.pages import PAGES

if sys.platform == "win32":
    import windows_trial

DIST = Path(__file__).resolve().parents[1] / "dist"
MOST_MEGABYTES = 500
MOST_START_SECONDS = 1.0


def install(home: Path) -> tuple[Path, Path]:
    """Put the bundle in `home` as a user would. Returns its folder, and the program to run."""
    if sys.platform == "darwin":
        app = shutil.copytree(DIST / "Ascend Viewer.app", home / "Ascend Viewer.app", symlinks=True)
        return app, app / "Contents" / "MacOS" / "ascend-viewer"
    folder = home / "ascend-viewer"
    if sys.platform == "win32":
        windows_trial.install(max(DIST.glob("*-setup.exe"), key=os.path.getmtime), folder)
        return folder, folder / "ascend-viewer-cli.exe"
    shutil.unpack_archive(max(DIST.glob("*-linux-*.tar.gz"), key=os.path.getmtime), home)
    run_installer(folder, home)
    check("the menu entry is installed", any(home.glob(".local/share/applications/*.desktop")))
    return folder, home / ".local" / "bin" / "ascend-viewer"


def run_installer(folder: Path, home: Path, *options: str) -> None:
    environment = {"HOME": str(home), "PATH": os.defpath}
    subprocess.run([folder / "install.sh", *options], env=environment, check=True)


def size_mb(folder: Path) -> float:
    return sum(file.lstat().st_size for file in folder.rglob("*")) / 1e6


def seconds_until(what: str, window: psutil.Popen, happened: Callable[[], object]) -> float:
    started = time.perf_counter()
    while not happened():
        if window.poll() is not None:
            check(f"{what}: the program ended first, with status {window.poll()}", False)
        if time.perf_counter() - started > 30:
            check(what, False)
        time.sleep(0.01)
    return time.perf_counter() - started


def has_window(process: psutil.Process) -> bool:
    search = ["xdotool", "search", "--onlyvisible", "--pid", str(process.pid)]
    return subprocess.run(search, capture_output=True).returncode == 0


def has_worker(process: psutil.Process) -> bool:
    for child in process.children():
        with suppress(psutil.Error):
            if "--multiprocessing-fork" in child.cmdline():
                return True
    return False


def open_window(trial: Trial) -> float:
    """Open the demo in the real window with an empty cache. Returns the time to the window."""
    cache = trial.home / "window cache"
    environment = trial.environment | {"ASCEND_VIEWER_CACHE": str(cache)}
    window = psutil.Popen([trial.program, trial.demo], cwd=trial.home, env=environment)
    try:
        start_s = seconds_until("a window opens", window, lambda: has_window(window))
        seconds_until("a worker starts", window, lambda: has_worker(window))
        seconds_until("the worker imports the capture", window, lambda: any(cache.rglob("*.arrow")))
        check("the window imports a raw capture in a worker", window.poll() is None)
    finally:
        family = [window, *window.children(recursive=True)] if window.poll() is None else []
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(family, timeout=5)
        shutil.rmtree(cache, ignore_errors=True)
    return start_s


def median_start_s(trial: Trial) -> float:
    check("there is a display (run this under xvfb-run)", os.environ.get("DISPLAY"))
    # Xvfb resets whenever its last client leaves, and turns new ones away meanwhile.
    with subprocess.Popen(["xdotool", "sleep", "600"]) as keeper:
        try:
            return statistics.median(open_window(trial) for _attempt in range(3))
        finally:
            keeper.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", nargs="*", type=Path, help="further profiles to read")
    parser.add_argument("--untimed", action="store_true", help="on a busy machine, allow any start")
    options = parser.parse_args()
    with empty_home() as home:
        folder, program = install(home)
        check(f"{size_mb(folder):.0f} MB unpacked", size_mb(folder) < MOST_MEGABYTES)
        trial = Trial(program, home)
        trial.check_commands()
        trial.check_exports()
        trial.check_sent_files()
        trial.check_manual(folder)
        for profile in options.profiles:
            trial.check_profile(profile)
        for page in PAGES:
            trial.check_page(page)
        if sys.platform == "linux":
            start_s = median_start_s(trial)
            in_time = options.untimed or start_s <= MOST_START_SECONDS
            check(f"first window after {start_s:.2f} s (median of 3)", in_time)
            run_installer(folder, home, "--uninstall")
            check("uninstalling", not program.is_symlink())
        elif sys.platform == "win32":
            windows_trial.uninstall(folder)


if __name__ == "__main__":
    main()
