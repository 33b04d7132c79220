"""Choosing among the sources of one capture that hold the same table."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.discovery.bundles import Bundle
from ascend_viewer.readers.discovery.contents import record_count, rows_in_database
from ascend_viewer.readers.discovery.originals import (
    ends_of,
    is_named_after,
    name_order,
    table_named,
)
from ascend_viewer.readers.discovery.places import Found, is_inner_folder
from ascend_viewer.readers.reader import HEAD_BYTES, size_bytes

_LISTS = ("kernel_details", "op_summary")
_MAX_RIVALS = 20
_MAX_FILES_NAMED = 3
_SPARE_RECORDS = 2
"""How many more rows a copy may have: a spreadsheet may add a title and a total."""
_EXCERPT_SHARE = 0.75
"""A list with less than this share of another's rows is an excerpt. Formats differ a little."""


def choose_sources(bundle: Bundle) -> None:
    """Drop copies and put excerpts last, with a notice for each."""
    if len(bundle.data) > 1:
        _drop_copies(bundle)
        _demote_renamed(bundle)
        _demote_short_lists(bundle)


def _drop_copies(bundle: Bundle) -> None:
    by_kind: dict[str, list[list[Found]]] = defaultdict(list)
    for found in sorted(bundle.data, key=_best_first):
        groups = by_kind[found.source.kind]
        if group := next((group for group in groups if _are_rivals(group[0], found)), None):
            group.append(found)
        else:
            groups.append([found])
    winners: dict[Found, Found] = {}
    for rivals in (group for groups in by_kind.values() for group in groups if len(group) > 1):
        best = rivals[0]
        for other in rivals[1:_MAX_RIVALS]:
            best = other if _is_excerpt_of(best, other) else best
        winners |= {found: best for found in rivals if found is not best}
    bundle.members = [found for found in bundle.members if found not in winners]
    named_by_folder: set[Found] = set()
    for folder in bundle.copy_folders:  # one notice for a whole folder, not one for each file
        losers = [found for found in winners if found.folder.is_relative_to(folder)]
        is_used = any(found.folder.is_relative_to(folder) for found in bundle.data)
        if len(losers) > 1 and not is_used and not named_by_folder.issuperset(losers):
            bundle.notices.append(
                Notice.of("copy-passed-over", file=folder, original=bundle.home.name)
            )
            named_by_folder.update(losers)
    for loser, best in winners.items():
        if loser not in named_by_folder:
            bundle.notices += _notices_for(loser, best)


def _best_first(found: Found) -> tuple[object, ...]:
    return -found.source.provides.get("operators", 0), name_order(found.place)


def _are_rivals(first: Found, other: Found) -> bool:
    """Whether only one of them may be used. Those of two devices or two exporters are not."""
    mine, theirs = first.identity, other.identity
    if mine.has_other_devices(theirs) or mine.has_other_ids(theirs):
        return False
    tables = [{table_named(file) for file in found.source.files} for found in (first, other)]
    if first.is_folder or not all(table_named(found.place) for found in (first, other)):
        return True
    folders = first.folder, other.folder
    are_of_two_tools = folders[0].name != folders[1].name and all(map(is_inner_folder, folders))
    return bool((tables[0] & tables[1]) - {None}) and not are_of_two_tools


def _is_excerpt_of(first: Found, other: Found) -> bool:
    """Whether `first` was filtered or cut although its name is the better, and `other` is whole."""
    is_related = first.is_folder or not table_named(first.place) or table_named(other.place)
    if not (is_related or is_named_after(other.place.name, first.place.name)):
        return False
    if other.identity.devices != first.identity.devices and first.identity.devices:
        return False
    if not other.source.provides.keys() >= first.source.provides.keys():
        return False
    is_larger = size_bytes(other.source.files) > size_bytes(first.source.files)
    is_size_misleading = other.source.kind == "database" or other.place.suffix.lower() == ".xlsx"
    if not (is_larger or is_size_misleading):
        return False
    return record_count(first.source) + _SPARE_RECORDS < record_count(other.source)


def _notices_for(loser: Found, best: Found) -> Iterator[Notice]:
    is_excerpt = _best_first(loser) < _best_first(best)
    code = "extract-passed-over" if is_excerpt else "copy-passed-over"
    files = [file for file in loser.source.files if file not in best.source.files]
    for place in (
        [loser.place] if loser.is_folder else map(loser.place_of, files[:_MAX_FILES_NAMED])
    ):
        yield Notice.of(code, file=place, original=best.place.name)


def _demote_renamed(bundle: Bundle) -> None:
    """Puts a renamed file after an original with the same tables, since it may be filtered."""
    originals = [f for f in bundle.data if f.is_folder or table_named(f.place)]
    for found in bundle.data:
        if found in originals:
            continue
        kinds = (*_LISTS, "database") if found.source.kind in _LISTS else ("database",)
        for original in sorted(originals, key=_best_first):
            if (original.is_folder or original.source.kind in kinds) and _outranks(found, original):
                _demote(bundle, found, Notice.of("renamed-passed-over", **_names(found, original)))
                break


def _outranks(found: Found, other: Found) -> bool:
    theirs = other.source.provides
    if found.identity.has_other_devices(other.identity):
        return False
    return any(0 < theirs.get(table, 0) < mine for table, mine in found.source.provides.items())


def _demote_short_lists(bundle: Bundle) -> None:
    """Put an operator list last if the other list or the database has far more operators."""
    forms = [f for f in bundle.data if f.source.kind in (*_LISTS, "database")]
    forms = sorted((f for f in forms if f.source.provides.get("operators")), key=_best_first)
    for index, found in enumerate(forms):
        for whole in forms[index + 1 :] if found.source.kind in _LISTS else ():
            if _is_far_shorter(found, whole):
                _demote(bundle, found, Notice.of("extract-passed-over", **_names(found, whole)))
                break


def _is_far_shorter(found: Found, whole: Found) -> bool:
    if whole.identity.devices - found.identity.devices and found.identity.devices:
        return False
    if whole.source.kind == "database":
        expected = rows_in_database(whole.source.path, "COMPUTE_TASK_INFO") * _EXCERPT_SHARE
    else:
        expected = _estimated_rows(whole) * _EXCERPT_SHARE
    if _estimated_rows(found) + _SPARE_RECORDS >= expected:
        return False
    if whole.source.kind in _LISTS:
        expected = record_count(whole.source) * _EXCERPT_SHARE
    return record_count(found.source) + _SPARE_RECORDS < expected


def _estimated_rows(found: Found) -> float:
    """Estimates a list's rows from the lines at both ends of its files."""
    rows = 0.0
    with contextlib.suppress(OSError):
        for file in found.source.files:
            sample = ends_of(file, HEAD_BYTES // 4)
            rows += sample.count(b"\n") * file.stat().st_size / max(len(sample), 1) - 1
    return rows


def _names(found: Found, whole: Found) -> dict[str, str]:
    return {"file": str(found.place), "original": whole.place.name}


def _demote(bundle: Bundle, found: Found, notice: Notice) -> None:
    """Give it the lowest priority, so that it serves only tables that no other source has."""
    source = replace(found.source, provides=dict.fromkeys(found.source.provides, 0))
    bundle.members[bundle.members.index(found)] = replace(found, source=source)
    bundle.notices.append(notice)
