"""The passes of a folder of dumps, and one node's way through them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.passes.diff import CHANGED, Change, Diff
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.graph import NodeAddress
from ascend_viewer.model.notice import Notice

NO_EFFECT, REORDERED, OTHER_FIELDS = N_("none"), N_("reordered"), N_("other fields")


class Snapshot(NamedTuple):
    """One graph of one dump."""

    file: Path
    graph: str
    operations: int

    def address(self, position: int) -> NodeAddress:
        return NodeAddress(self.file, self.graph, position)


@dataclass(frozen=True, eq=False)
class Step:
    """The change from one dump of a function to the next, usually made by one pass.

    A side that was not dumped or cannot be read is None.
    """

    name: str
    number: int
    function: str
    before: Snapshot | None
    after: Snapshot | None
    diff: Diff | None
    is_pass: bool = True
    """False for the gap before a pass, in which other passes may have run without a dump."""
    has_other_changes: bool = False
    """The two files differ, if only in fields that are not compared."""

    @property
    def title(self) -> str:
        return self.name if self.is_pass else _("before {name}").format(name=self.name)

    @property
    def effect(self) -> str | None:
        if self.diff is None:
            return None
        if self.diff.changes:
            return CHANGED
        if self.diff.is_reordered:
            return REORDERED
        return OTHER_FIELDS if self.has_other_changes else NO_EFFECT

    @property
    def summary(self) -> str:
        if self.diff is None:
            if self.before is None:
                return _("There is no readable dump of this function before the pass.")
            return _("There is no readable dump of this function after the pass.")
        if self.before is None:
            return _("The pass cuts this function out of a larger one.")
        if self.effect == OTHER_FIELDS:
            return _("No operation differs, but fields that are not compared do.")
        return self.diff.summary


class Event(NamedTuple):
    """What one step did to a node."""

    step: Step
    change: Change

    @property
    def changes_layout(self) -> bool:
        return any(difference.is_of_layout for difference in self.change.differences)

    @property
    def address(self) -> NodeAddress | None:
        """The node after the step or, if that removed it, before."""
        if self.change.after is not None:
            return self.step.after and self.step.after.address(self.change.after)
        return self.step.before and self.step.before.address(self.change.before or 0)


@dataclass(frozen=True, eq=False)
class History:
    steps: list[Step]
    """The steps in the order of compilation."""
    notices: list[Notice] = field(default_factory=list)
    origins: list[Step] = field(default_factory=list)
    """Steps from a function to each function that a pass cut out of it."""

    @cached_property
    def passes(self) -> list[Step]:
        return [step for step in self.steps if step.is_pass]

    def pass_of(self, file: Path, graph: str) -> Step | None:
        """The pass that made this dump or, failing that, the one that starts from it."""
        made = (step for step in self.passes if step.after and step.after[:2] == (file, graph))
        used = (step for step in self.passes if step.before and step.before[:2] == (file, graph))
        return next(made, None) or next(used, None)

    def follow(self, node: NodeAddress) -> list[Event] | None:
        """All that happens to a node, to those it replaces and to those that replace it.

        None if its dump belongs to no step.
        """
        if node[:2] not in self._incoming and node[:2] not in self._outgoing:
            return None
        return [*reversed(list(self._earlier(node))), *self._later(node)]

    @cached_property
    def _incoming(self) -> dict[tuple[Path, str], Step]:
        steps = (*self.steps, *self.origins)
        return {step.after[:2]: step for step in steps if step.after and step.diff}

    @cached_property
    def _outgoing(self) -> dict[tuple[Path, str], Step]:
        return {step.before[:2]: step for step in self.steps if step.before and step.diff}

    def _earlier(self, node: NodeAddress) -> Iterator[Event]:
        while (step := self._incoming.get(node[:2])) and step.diff:
            change = next((one for one in step.diff.changes if one.after == node.position), None)
            if change:
                yield Event(step, change)
            same = np.flatnonzero(step.diff.forward == node.position).tolist()
            position = same[0] if same else change and change.other
            if step.before is None or not isinstance(position, int):
                return
            node = step.before.address(position)

    def _later(self, node: NodeAddress) -> Iterator[Event]:
        while (step := self._outgoing.get(node[:2])) and step.diff and step.after:
            change = next((one for one in step.diff.changes if one.before == node.position), None)
            if change:
                yield Event(step, change)
            same = int(step.diff.forward[node.position])
            position = same if same >= 0 else change and change.other
            if not isinstance(position, int):
                return
            node = step.after.address(position)
