"""The command line. Each command is a module here with `add_arguments(parser)` and `run(options)`.

`run` returns the exit status, or None for success. Only the module that is asked for is imported.
"""

import argparse
import atexit
import gc
import importlib
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from ascend_viewer import __version__
from ascend_viewer.cli import streams
from ascend_viewer.i18n import N_, _, set_language, system_language
from ascend_viewer.model.errors import ProfileError, UsageError

PROGRAM = "ascend-viewer"
COMMANDS = {
    "info": N_("say what a profile holds and what is missing"),
    "table": N_("print a table"),
    "sql": N_("run a query over a profile's tables"),
    "report": N_("write every table as CSV, and an HTML report"),
    "export": N_("write a raw capture's CSVs as the vendor's exporter does"),
    "extract": N_("write some steps and ranks as one small file that opens like the profile"),
    "compare": N_("compare two profiles"),
    "what-if": N_("predict the step if some operators, or the host, were faster"),
    "graph": N_("print a graph's infer-shape order"),
    "gather": N_("estimate a Gather's buffer"),
    "screenshot": N_("save a picture of the window"),
    "demo": N_("write the synthetic demo capture"),
}
_INTERRUPTED = 130
_ALLOCATIONS_PER_COLLECTION = 20_000


def main(arguments: Sequence[str] | None = None) -> int:
    multiprocessing.freeze_support()
    _tune_the_process()
    set_language(system_language())
    streams.prepare()
    try:
        status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except ProfileError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        return 0 if streams.is_closed_pipe(error) else _fail(str(error))
    except MemoryError:
        return _fail(_("Out of memory."))
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        streams.flush_or_discard(sys.stdout)
        streams.flush_or_discard(sys.stderr)
    return status or 0


def _tune_the_process() -> None:
    """Starting and stopping are most of a small command's time."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and none is used
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)  # the last collection would walk every module for nothing


def _fail(message: str, status: int = 1) -> int:
    with suppress(OSError):
        print(f"{PROGRAM}: {message}", file=sys.stderr)
    return status


def _dispatch(arguments: list[str]) -> int | None:
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        parser = argparse.ArgumentParser(f"{PROGRAM} {name}", description=_(COMMANDS[name]))
    else:
        _refuse_mistyped_command(arguments)
        name, parser = "window", _top_parser()
    command = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    command.add_arguments(parser)
    options = parser.parse_intermixed_args(arguments)
    writes_files = isinstance(getattr(options, "output", None), os.PathLike)
    with _unwinding_when_terminated() if writes_files else nullcontext():
        return command.run(options)


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """So that `kill` or a CI job's timeout removes unfinished files, as Ctrl+C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


def _refuse_mistyped_command(arguments: list[str]) -> None:
    """Raises `UsageError` for a mistyped command, which would open the window as a path."""
    word = arguments[0] if arguments else ""
    if not re.fullmatch(r"[A-Za-z][A-Za-z_-]*", word) or os.path.lexists(word):
        return
    import difflib

    if close := difflib.get_close_matches(word.lower(), COMMANDS, 1, cutoff=0.65):
        message = _("There is no command or file {word}. Did you mean {command}?")
        raise UsageError(message.format(word=word, command=close[0]))
    if len(arguments) > 1:
        message = _("There is no command or file {word}. The commands are: {commands}")
        raise UsageError(message.format(word=word, commands=", ".join(COMMANDS)))


def _top_parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<12}{_(summary)}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        PROGRAM,
        description=_("Open Ascend NPU profiles in a window, or run a command on one."),
        epilog=_("commands (each has its own --help):") + "\n" + commands,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    return parser
