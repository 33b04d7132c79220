"""`dyn_topo.txt`: each task's functions, followed by its successors."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.pypto.keys import task_keys
from ascend_viewer.readers.reader import json_text

_COLUMNS = ("seqno", "taskid", "roothash", "opmagic", "leafhash", "successors")
_SEPARATOR = re.compile(r"[,;\t]")
_NUMBER = re.compile(r"-?[0-9]{1,20}")


class Topology(NamedTuple):
    tasks: Frame
    """key, root, call, leaf."""
    edges: Frame
    notices: list[Notice]


def read_topology(file: Path) -> Topology:
    """Reads the file by its header. `successors` takes all the remaining cells of a row."""
    rows = [
        cells for line in json_text(file.read_bytes()).splitlines() if any(cells := _cells(line))
    ]
    header = [name.lower() for name in rows[0]] if rows else []
    body = [row for row in rows[1:] if row != rows[0]]
    places = [header.index(name) for name in _COLUMNS] if {*_COLUMNS} <= {*header} else [0] * 6
    *fixed, rest = places
    sound = [
        row
        for row in body
        if len(row) >= rest > max(fixed)
        and all(map(_NUMBER.fullmatch, (*row[:rest], *filter(None, row[rest:]))))
    ]
    sequences, ids, roots, calls, leaves = ([row[place] for row in sound] for place in fixed)
    sequence_numbers = list(map(int, sequences))
    keys = task_keys(sequence_numbers, list(map(int, ids)))
    successors = [[int(cell) for cell in row[rest:] if cell] for row in sound]
    owners = np.repeat(np.arange(len(sound)), np.array(list(map(len, successors)), np.int64))
    targets = task_keys(
        [sequence_numbers[owner] for owner in owners.tolist()],
        [task for tasks in successors for task in tasks],
    )
    tasks = Frame(
        key=keys,
        root=Text.of(roots),
        call=np.array([int(call[:18]) for call in calls], np.int64),
        leaf=Text.of(None if leaf == "0" else leaf for leaf in leaves),
    ).take(known(keys))
    edges = Frame(source=keys[owners], target=targets).take(known(keys[owners]) & known(targets))
    skipped = len(body) - len(tasks)
    notices = [Notice.of("pypto-rows-skipped", file=file, count=skipped)] if skipped else []
    return Topology(tasks, edges, notices)


def _cells(line: str) -> list[str]:
    return [cell.strip(' "\ufeff') for cell in _SEPARATOR.split(line)]
