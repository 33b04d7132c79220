"""What the name of a graph dump says about the moment of compilation that it shows."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

INFERENCE_PASS = "InferDynShape"

_PASS_DUMP = re.compile(r"(Before|After)_(\d{1,9})_([^_]+)_(.+)", re.IGNORECASE)
_STAGE_DUMP = re.compile(r"(Begin|End)_\w+Graph", re.IGNORECASE)


class PassDump(NamedTuple):
    """PyPTO writes each function before and after each pass. Pass numbers move and repeat."""

    number: int
    name: str
    is_after: bool
    function: str

    @property
    def precedes_inference(self) -> bool:
        return self.name.casefold() == INFERENCE_PASS.casefold() and not self.is_after


def pass_dump(file: Path) -> PassDump | None:
    if match := _PASS_DUMP.fullmatch(file.stem):
        side, number, name, function = match.groups()
        return PassDump(int(number), name, side.casefold() == "after", function)
    return None


def may_precede_inference(file: Path) -> bool:
    """False only where the name places the dump at another moment."""
    named = pass_dump(file)
    return named.precedes_inference if named else not _STAGE_DUMP.match(file.stem)


def after_dump_of(file: Path) -> Path | None:
    """Where the compiler puts the result of inference on `file`."""
    named = pass_dump(file)
    if named is None or not named.precedes_inference:
        return None
    return file.with_name("After" + file.name[len("Before") :])


def in_compilation_order(files: Iterable[Path]) -> list[Path]:
    """Pass dumps by pass, Before ahead of After; then the other files, by path."""
    return sorted(files, key=lambda file: (not (named := pass_dump(file)), named or (), file))


def most_useful_first(files: Iterable[Path]) -> list[Path]:
    """The dumps that inference starts from, the other passes, and then the rest, latest first.

    GE numbers its dumps as it goes, and the early ones have no shapes yet.
    """
    passes = {file: pass_dump(file) for file in in_compilation_order(files)}
    leading = [file for file, named in passes.items() if named and named.precedes_inference]
    others = [file for file, named in passes.items() if named and not named.precedes_inference]
    return leading + others + [file for file, named in reversed(passes.items()) if not named]


def without_other_passes(files: Iterable[Path]) -> list[Path]:
    """Of an output folder that has the dumps from before inference, keep only those."""
    ordered = most_useful_first(files)
    folders = {file.parent.parent for file in ordered if after_dump_of(file)}
    return [
        file
        for file in ordered
        if after_dump_of(file) or not (file.suffix == ".json" and folders & {*file.parents[:2]})
    ]
