"""From the files of a kernel capture to the model's tables, a launch at a time."""

import re
from collections import defaultdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.file_names import readable
from ascend_viewer.model.kernel_schema import KERNEL_SCHEMAS, Activity
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.schema import conform
from ascend_viewer.model.sources import Facts, Reading, Source, Wanted
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.csv.sheets.encoding import text_of
from ascend_viewer.readers.kernel import details, listing, trace
from ascend_viewer.readers.kernel.blocks import BlockFile, Kind
from ascend_viewer.readers.kernel.counters import cores_of_counters
from ascend_viewer.readers.kernel.files import LISTING_TABLES, Content, Launch, core_of, launches_of
from ascend_viewer.readers.kernel.instructions import (
    activities_of,
    cores_of_runs,
    instructions_of_runs,
)
from ascend_viewer.readers.kernel.layouts import rows_of
from ascend_viewer.readers.reader import LARGE_SOURCE_BYTES, everything, head_of, size_bytes

_NOTE = re.compile(r"^([\w ]+)=(\w[^\r\n]*)", re.MULTILINE)
_NOTES = {"Run Soc Version": "chip", "Op Name": "name", "Synthetic": "synthetic"}


def widen(source: Source, wanted: Wanted) -> Wanted:
    """Reads everything at once, except that a large capture's listing is read without its trace."""
    is_early = wanted.tables <= LISTING_TABLES and lists_first(source)
    return Wanted(LISTING_TABLES) if is_early else everything(source)


def lists_first(source: Source) -> bool:
    """Whether it has a large trace, and other files that list its instructions sooner."""
    has_listing = any(file.suffix.lower() != ".json" for file in source.files)
    is_traced = "instruction_runs" in source.provides
    return is_traced and has_listing and size_bytes(source.files) >= LARGE_SOURCE_BYTES


def read_capture(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    launches, is_whole = launches_of(source.files), wanted.tables != LISTING_TABLES
    parts, facts = defaultdict(list), []
    notices: list[Notice] = []
    for number, launch in enumerate(launches):
        files = _LaunchFiles(launch, notices, partial(_report, progress, number, len(launches)))
        tables = files.listing(is_whole)
        if is_whole:
            facts.append(files.facts())
            tables |= files.measurements()
        for name, rows in tables.items():
            if rows:
                parts[name].append(conform(name, rows.assign(launch=np.full(len(rows), number))))
        progress((number + 1) / len(launches))
    tables = {name: Frame.concat(frames) for name, frames in parts.items()}
    if facts:
        tables["kernel_launches"] = _launch_rows(facts)
    is_synthetic = any("synthetic" in launch for launch in facts)
    notices += [Notice.of("synthetic")] * is_synthetic
    return [Reading(tables, Facts(synthetic=is_synthetic or None), notices)]


class _LaunchFiles:
    """Reads one launch. The CSVs are the most exact; the `.bin` and the trace fill their gaps."""

    def __init__(self, launch: Launch, notices: list[Notice], progress: Progress) -> None:
        self._launch, self._notices, self._progress = launch, notices, progress
        self._bin = next((BlockFile(path, notices) for path in launch.paths(Content.BLOCKS)), None)

    def facts(self) -> dict[str, Any]:
        """Its row of `kernel_launches`."""
        facts = self._board_facts.copy()
        for path in self._launch.paths(Content.NOTES):
            notes = dict(_NOTE.findall(text_of(head_of(path))))
            facts = {key: notes[title] for title, key in _NOTES.items() if title in notes} | facts
        if self._is_simulated:
            facts |= self._simulated_facts()
        has_rows = self._cores or self._runs or self._listed
        if not (has_rows or facts.get("duration_ns") or facts.get("name")):
            self._notices.append(Notice.of("kernel-capture-failed", file=self._launch.folder))
            return facts | {"has_failed": True}
        if not self._cores and not self._is_simulated:
            self._notices.append(Notice.of("kernel-counters-missing", file=self._launch.folder))
        elif not self._is_simulated and "duration_ns" not in facts:
            self._notices.append(Notice.of("kernel-basics-missing", file=self._launch.folder))
        return facts

    def measurements(self) -> dict[str, Frame]:
        return {
            "kernel_cores": self._cores,
            "kernel_rooflines": details.rooflines_of(self._bin) if self._bin else Frame(),
            "instruction_runs": self._runs,
        }

    def listing(self, is_whole: bool) -> dict[str, Frame]:
        """Returns the tables of code. Unless `is_whole`, it avoids the trace if it can."""
        instructions, stacks = self._listed, self._block_instructions[1]
        lines = listing.listed_lines(self._launch.paths(Content.LINES), self._notices)
        addresses = sources = Frame()
        if self._bin:
            block_lines, addresses = listing.block_lines(self._bin)
            lines = listing.completed(lines, block_lines, "core", "file", "line")
            sources = listing.block_sources(self._bin)
        if (is_whole or not instructions) and self._runs:
            traced = instructions_of_runs(self._runs)
            instructions = listing.completed(instructions, traced, "core", "address")
            stacks = stacks if addresses else trace.stacks_of(self._runs) or stacks
        addresses = addresses or listing.addresses_of_stacks(stacks)
        if instructions:
            instructions = conform("instructions", instructions)
            activities = activities_of(instructions["name"], instructions["pipe"])
            instructions = instructions.assign(activity=activities)
            if addresses and not lines:
                lines = listing.lines_of_instructions(instructions, addresses)
        tables = {"instructions": instructions, "source_lines": lines, "source_files": sources}
        return tables | ({"line_addresses": addresses} if is_whole else {})

    @cached_property
    def _details(self) -> tuple[dict[str, Any], Frame]:
        return details.details_of(self._bin) if self._bin else ({}, Frame())

    @cached_property
    def _board_facts(self) -> dict[str, Any]:
        facts = self._details[0].copy()
        for path in self._launch.paths(Content.BASICS):
            rows = rows_of(path, self._notices)
            rows = rows and rows.take(rows["name"].known | rows["type"].known)
            if len(rows) > 1:
                self._notices.append(
                    Notice.of("kernel-rows-skipped", file=path, count=len(rows) - 1)
                )
            if rows:
                facts |= {key: value for key, value in rows.row(0).items() if value is not None}
        if 0 < facts.get("exact_us", 0) < np.inf:
            facts["duration_ns"] = round(facts["exact_us"] * 1000)
        return facts

    @cached_property
    def _board_cores(self) -> Frame:
        facts = self._board_facts
        duration_us, is_mix = facts.get("exact_us", np.nan), facts.get("type") == "mix"
        paths = self._launch.paths(Content.COUNTERS)
        cores, others = (
            cores_of_counters(paths, duration_us, is_mix, self._notices),
            self._details[1],
        )
        stated = (key for key in cores if key in ("block", "core") or known(cores[key]).any())
        return listing.completed(cores.select(*stated), others, "block", "core")

    @property
    def _is_simulated(self) -> bool:
        return not (self._board_facts or self._board_cores) and bool(self._runs or self._listed)

    @cached_property
    def _cores(self) -> Frame:
        return cores_of_runs(self._runs) if self._is_simulated and self._runs else self._board_cores

    def _simulated_facts(self) -> dict[str, Any]:
        """Returns a simulated launch's facts. Only the folder's name can tell the kernel's."""
        folder = self._launch.folder
        facts: dict[str, Any] = {"is_simulated": True}
        if folder.name == "simulator" and folder.parent.name.isdecimal():
            facts["name"] = readable(folder.parent.parent.name)
        cores = (self._runs or self._listed)["core"].compact()
        if cores.contains("cube").any() and cores.contains("vec").any():
            facts["type"] = "mix"  # with one kind alone, the others may just not have been kept
        if runs := self._runs and self._runs.take(
            ~self._runs["activity"].isin(Activity.CACHE_MISS)
        ):
            end_ns = runs["start_ns"] + runs["duration_ns"]
            facts["duration_ns"] = int(end_ns.max() - runs["start_ns"].min())
        return facts

    @cached_property
    def _block_instructions(self) -> tuple[Frame, dict[int, list[str]]]:
        return listing.block_instructions(self._bin) if self._bin else (Frame(), {})

    @cached_property
    def _listed(self) -> Frame:
        rows = listing.listed_instructions(self._launch.paths(Content.INSTRUCTIONS), self._notices)
        return listing.completed(rows, self._block_instructions[0], "core", "address")

    @cached_property
    def _runs(self) -> Frame:
        """The instructions' executions, from the first trace that is undamaged.

        It tries the top trace, then its copy in the `.bin`, and then the cores' own traces.
        """
        blocks = self._bin.of_kind(Kind.TRACE)[:1] if self._bin else []
        choices: list[list[tuple[Path, Any, str | None]]] = [
            [(path, None, None) for path in self._launch.paths(Content.TRACE)],
            [
                (path, block, None)
                for path in self._launch.paths(Content.BLOCKS)
                for block in blocks
            ],
            [(path, None, core_of(path)) for path in self._launch.paths(Content.CORE_TRACE)],
        ]
        best = Frame()
        for files in filter(None, choices):
            faults: list[Notice] = []
            runs = Frame.concat([trace.runs_in(*file, faults, self._progress) for file in files])
            self._notices += faults
            best = max(best, runs, key=len)
            if runs and not any(fault.code.startswith("trace-") for fault in faults):
                break
        return best


def _launch_rows(facts: list[dict[str, Any]]) -> Frame:
    columns: dict[str, Any] = {"launch": np.arange(len(facts))}
    for key, kind in KERNEL_SCHEMAS["kernel_launches"].items():
        values = [launch.get(key) for launch in facts]
        if kind is Text:
            columns[key] = Text.of(values)
        elif kind in (bool, np.float64):
            columns[key] = np.array(values, kind)
        elif key != "launch":
            numbers = np.array(values, float)
            columns[key] = whole_numbers(np.where(numbers < np.iinfo(kind).max, numbers, np.nan), 1)
    return conform("kernel_launches", Frame(columns))


def _report(progress: Progress, number: int, count: int, share: float) -> None:
    progress((number + share) / count)
