"""Matches the rows of two statistics tables that are the same kernel."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.compare.names import types_in
from ascend_viewer.analysis.operators.columns import lacks_types
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank
from ascend_viewer.tables.definitions.operators import Grouping, Statistics

Pairs = Mapping[str, str]
"""The candidate's name or type for each of the baseline's that is to count as the same kernel."""

_ONE_SIDED_NOTICES = {"inputShape": "compared-without-shapes", "accCore": "compared-without-cores"}


class Matches(NamedTuple):
    keys: Frame
    """A row for each group, with its `colourKey` and `pairedWith`."""
    groups: list[np.ndarray]
    """For each side, the group of each of its rows."""
    notices: list[Notice]


def matches(
    tables: Sequence[Statistics], ranks: Sequence[Rank], grouping: Grouping, pairs: Pairs
) -> Matches:
    keys = [table.data.select(*(key.key for key in grouping.keys)) for table in tables]
    name, notices = grouping.keys[0].key, []
    is_by_type = name == "opType" and not grouping.of_communication
    is_typeless = list(map(lacks_types, ranks))
    if is_by_type and is_typeless[0] != is_typeless[1]:
        poor, rich = is_typeless.index(True), is_typeless.index(False)
        names = keys[poor][name]
        keys[poor] = keys[poor].assign(opType=types_in(ranks[rich], names).fill(names))
        notices.append(Notice.of("compared-through-names"))
    ignored = [
        key
        for key in keys[0]
        if key in _ONE_SIDED_NOTICES
        and all(keys)
        and keys[0][key].known.any() != keys[1][key].known.any()
    ]
    notices += [Notice.of(_ONE_SIDED_NOTICES[key]) for key in ignored]
    if "accCore" in keys[0] and all(rank.provides("kernel_launches") for rank in ranks):
        ignored.append("accCore")  # a kernel stays the same when tuning moves it to other cores
    both = Frame.concat(keys)
    names, former, is_paired = _renamed(both[name], tables, ranks, pairs)
    both = both.assign(**{name: names})
    groups = group_rows(*(_matched_by(both, key, is_paired) for key in both if key not in ignored))
    colours = names if is_by_type else Text.concat([table.data["colourKey"] for table in tables])
    shown = Frame({key: _shown(groups, both[key], is_paired) for key in both})
    shown = shown.assign(colourKey=groups.first(colours), pairedWith=groups.sole(former))
    return Matches(shown, np.split(groups.ids, [len(keys[0])]), notices)


def _renamed(
    names: Text, tables: Sequence[Statistics], ranks: Sequence[Rank], pairs: Pairs
) -> tuple[Text, Text, np.ndarray]:
    """Applies the pairs. Returns the new names, the replaced names, and a mask of paired rows."""
    renamed, is_paired = names, np.zeros(len(names), bool)
    is_old = np.arange(len(names)) < len(tables[0].data)
    for old, new in pairs.items():
        before, after = map(_rows_called, tables, ranks, (old, new))
        if before.any() and after.any():
            rows = np.append(before, after)
            own = names[np.flatnonzero(rows & ~is_old)].compact().labels
            renamed = renamed.replaced(rows, own[0] if len(own) == 1 else new)
            is_paired |= rows
    return renamed, names.only(is_paired & is_old), is_paired


def _rows_called(table: Statistics, rank: Rank, name: str) -> np.ndarray:
    """The rows with operators of this name or type."""
    found = table.data[table.columns[0].key].isin(name)
    if table.members is not None and table.member_groups is not None:
        is_called = rank.operators["name"].isin(name) | rank.operators["type"].isin(name)
        found[table.member_groups[is_called[table.members]]] = True
    return found


def _matched_by(both: Frame, key: str, is_paired: np.ndarray) -> Text:
    """Returns the values of a key to match by, which are looser for paired rows.

    Another implementation may run on other cores, and take further inputs after the first.
    """
    values = both[key]
    if key == "accCore":
        return values.only(~is_paired)
    if key == "inputShape" and is_paired.any():
        return values.without(";.*").only(is_paired).fill(values)
    return values


def _shown(groups: Groups, values: Text, is_paired: np.ndarray) -> Text:
    """A group's one value or, where a pair has several, the candidate's last."""
    last = groups.max(np.arange(len(values)))
    return groups.sole(values).fill(values[last].only(is_paired[last]))
