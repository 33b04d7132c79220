"""What the name of a graph dump says about the moment of compilation that it shows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

INFERENCE_PASS = "InferDynShape"

_PASS_DUMP = re.compile(r"(Before|After)_(\d{1,9})_([^_]+)_(.+)", re.IGNORECASE)
_STAGE_DUMP = re.compile(r"(Begin|End)_\w+Graph", re.IGNORECASE)
_PART = re.compile(r"_(ROOT$|LEAF_.*)")
"""Ends the names of the functions that SubgraphToFunction cuts out of one."""
_GE_DUMP = re.compile(r"ge_(proto|onnx)_(\d{1,12})_(?:graph_\d+_)?(.+)", re.IGNORECASE)


class PassDump(NamedTuple):
    """What the name of one of PyPTO's dumps says. Pass numbers repeat, and vary by release."""

    number: int
    name: str
    is_after: bool
    function: str

    @property
    def precedes_inference(self) -> bool:
        return self.name.casefold() == INFERENCE_PASS.casefold() and not self.is_after


class Pass(NamedTuple):
    """The dumps of one function around one of PyPTO's passes."""

    folder: Path
    number: int
    name: str
    function: str
    before: Path | None
    after: Path | None
    cut_from: Path | None
    """For a function that the pass made, the dump of the one that it was a part of."""


def pass_dump(file: Path) -> PassDump | None:
    if match := _PASS_DUMP.fullmatch(file.stem):
        side, number, name, function = match.groups()
        return PassDump(int(number), name, side.casefold() == "after", function)
    return None


def may_precede_inference(file: Path) -> bool:
    """Whether the dump may be from just before shape inference, as far as its name tells."""
    named = pass_dump(file)
    return named.precedes_inference if named else not _STAGE_DUMP.match(file.stem)


def after_dump_of(file: Path) -> Path | None:
    """Where the compiler puts the result of inference on `file`."""
    named = pass_dump(file)
    if named is None or not named.precedes_inference:
        return None
    return file.with_name("After" + file.name[len("Before") :])


def in_compilation_order(files: Iterable[Path]) -> list[Path]:
    """Pass dumps by pass, Before ahead of After; then the other files, by path.

    The numbers start again for the passes that run last. Those have a low number, and yet
    receive functions that are already cut into parts.
    """
    dumps = {file: pass_dump(file) for file in files}
    inputs = [named for named in dumps.values() if named and not named.is_after]
    on_parts = {named[:2] for named in inputs if _PART.search(named.function)}
    cutting = max((named.number for named in inputs if named[:2] not in on_parts), default=0)

    def place(file: Path) -> tuple:
        if named := dumps[file]:
            return False, named[:2] in on_parts and named.number < cutting, named, file
        return True, False, (), file

    return sorted(dumps, key=place)


def pypto_passes(files: Iterable[Path]) -> list[Pass]:
    """Returns the passes in order. A missing dump is taken from the adjoining pass."""
    folders: dict[Path, list[Path]] = defaultdict(list)
    for file in filter(pass_dump, files):
        is_in_own_folder = file.parent.name.casefold().startswith("pass_")
        folders[file.parent.parent if is_in_own_folder else file.parent].append(file)
    return [one for folder in sorted(folders) for one in _passes_in(folder, folders[folder])]


def _passes_in(folder: Path, files: list[Path]) -> Iterator[Pass]:
    sides: dict[tuple[int, str, str], dict[bool, Path]] = defaultdict(dict)
    adjoining: dict[tuple[int, str, bool], Path] = {}
    for file in in_compilation_order(files):
        if named := pass_dump(file):
            sides[named.number, named.name, named.function][named.is_after] = file
            adjoining.setdefault((named.number, named.function, named.is_after), file)
    seen = set()
    for (number, name, function), found in sides.items():
        whole = sides.get((number, name, _PART.sub("", function)), {})
        is_new = function not in seen and False not in found
        seen.add(function)
        before = found.get(False) or adjoining.get((number - 1, function, True))
        after = found.get(True) or adjoining.get((number + 1, function, False))
        yield Pass(
            folder, number, name, function, before, after, whole.get(False) if is_new else None
        )


def ge_series(files: Iterable[Path]) -> list[list[tuple[int, str, Path]]]:
    """For each folder with several of GE's dumps, their numbers, stages and files, in order.

    GE writes each stage in two formats. The one with more files is taken, or else `ge_proto`.
    """
    folders: dict[Path, dict[str, list]] = defaultdict(lambda: {"proto": [], "onnx": []})
    for file in files:
        if match := _GE_DUMP.fullmatch(file.stem):
            flavour, number, stage = match.groups()
            folders[file.parent][flavour.lower()].append((int(number), stage, file))
    longest = (max(folders[folder].values(), key=len) for folder in sorted(folders))
    return [sorted(series) for series in longest if len(series) > 1]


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
