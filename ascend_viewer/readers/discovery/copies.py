"""Copied folders and files: a bundle that only repeats another is merged into it.

It takes two signs to call a bundle a copy: its name or place, and then its content.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ascend_viewer.readers.conventions import SECOND_NS
from ascend_viewer.readers.discovery.bundles import Bundle
from ascend_viewer.readers.discovery.contents import one_holds_the_other
from ascend_viewer.readers.discovery.identity import differ
from ascend_viewer.readers.discovery.originals import is_named_after, name_order, table_named
from ascend_viewer.readers.discovery.places import (
    Found,
    is_profiler_folder,
    nearest_on_disk,
    rank_in_name,
)
from ascend_viewer.readers.reader import size_bytes

_MAX_CANDIDATES = 16
"""How many bundles are kept under one key, so that the time stays linear."""
_SAMPLING_SLACK_NS = 60 * SECOND_NS
"""How far off a copy's span may be. It comes from the first and last rows, which sorting moves."""
_QUICKLY_READ_BYTES = 2 * 2**20
_NAME_BREAK = re.compile(r"[^a-zA-Z0-9]")


def with_copies_merged(bundles: list[Bundle], opened: list[Path]) -> list[Bundle]:
    """Merges each copy into its original. Two paths that were opened side by side stay two."""
    if len(bundles) < 2 or (len(opened) == 2 and {*map(_path_of, bundles)} == {*opened}):
        return bundles
    originals: dict[object, list[Bundle]] = defaultdict(list)
    copies = set()
    for bundle in sorted(bundles, key=_originals_first):
        keys = _content_keys(bundle)
        wanted = chain(keys, _keys_of_possible_originals(bundle))
        candidates = dict.fromkeys(other for key in wanted for other in originals.get(key, ()))
        if original := next((other for other in candidates if _is_copy(bundle, other)), None):
            original.absorb(bundle)
            copies.add(bundle)
            continue
        keys += [bundle.home, *(("below", folder) for folder in bundle.home.parents)]
        for key in keys:
            if len(originals[key]) < _MAX_CANDIDATES:
                originals[key].append(bundle)
    return [bundle for bundle in bundles if bundle not in copies]


def _path_of(bundle: Bundle) -> Path:
    return bundle.home if bundle.is_process_folder else bundle.members[0].place


def _originals_first(bundle: Bundle) -> tuple[object, ...]:
    home = bundle.home
    return (
        not bundle.is_process_folder,
        not is_profiler_folder(home.name),
        not bundle.is_process_folder and not table_named(bundle.members[0].place),
        len(home.parts),
        len(str(home)),
        not bundle.provides("operators"),
        name_order(bundle.members[0].place),
    )


def _content_keys(bundle: Bundle) -> list[object]:
    """Each source's kind, start or size, and devices, which a whole copy has too."""
    return [
        (f.source.kind, f.identity.start_ns or size_bytes(f.source.files), f.identity.devices)
        for f in bundle.data
    ]


def _keys_of_possible_originals(bundle: Bundle) -> Iterator[object]:
    """The folders around it, those that it is named after and, for loose files, those nearby."""
    home = bundle.home
    yield from (home, *home.parents)
    for folder, below in ((home, ""), (home.parent, home.name)):
        for end in _NAME_BREAK.finditer(folder.name):
            yield folder.parent.joinpath(folder.name[: end.start()], below)
    if not is_profiler_folder(home.name):
        yield from (("below", home), ("below", home.parent))


def _is_copy(copy: Bundle, original: Bundle) -> bool:
    mine, theirs = copy.identity, original.identity
    if mine.has_other_ids(theirs) or mine.has_other_devices(theirs):
        return False
    leaders = {found.source.kind: found for found in reversed(original.data)}
    pairs = [(f, leaders[f.source.kind]) for f in copy.data if f.source.kind in leaders]
    if not pairs or not mine.is_within(_SAMPLING_SLACK_NS, theirs):
        return False
    is_inside = original.is_process_folder and copy.home.is_relative_to(original.home)
    if is_inside and not mine.gap_ns(theirs):
        return all(one_holds_the_other(a.source, b.source) for a, b in pairs if a.source.is_raw)
    # Tables without operators often have no times either, so the operators decide.
    deciding = [(a, b) for a, b in pairs if a.is_folder or "operators" in a.source.provides]
    first, second = (deciding or pairs)[0]
    return _looks_copied(first, second) and one_holds_the_other(first.source, second.source)


def _looks_copied(copy: Found, original: Found) -> bool:
    """Whether names and places suggest a copy. Those of `before/w0` and `after/w0` do not."""
    mine, its = copy.place.parts, original.place.parts
    while len(mine) > 1 and len(its) > 1 and mine[0] == its[0]:
        mine, its = mine[1:], its[1:]
    if differ(rank_in_name(Path(mine[0])), rank_in_name(Path(its[0]))):
        return False
    if is_named_after(mine[0], its[0]) or is_named_after(its[0], mine[0]):
        return True
    if _is_profilers(its[0]) and not _is_profilers(mine[0]):
        return True
    is_taken_out = any(
        any(map(is_named, its)) and not any(map(is_named, mine))
        for is_named in (_is_profilers, is_profiler_folder)
    )
    is_backup = mine[-len(its) :] == its
    is_packed = nearest_on_disk(copy.folder).is_file() != nearest_on_disk(original.folder).is_file()
    if is_taken_out or is_backup or is_packed:
        return True
    return len(mine) == len(its) == 1 and _may_be_excerpt(copy, original)


def _may_be_excerpt(first: Found, second: Found) -> bool:
    """Whether one is much the smaller. Files of similar size are likely ranks, so are not read."""
    small, large = sorted(size_bytes(found.source.files) for found in (first, second))
    share = 0.8 if large < _QUICKLY_READ_BYTES else 0.25
    return small < share * large and not first.identity.gap_ns(second.identity)


def _is_profilers(name: str) -> bool:
    return is_profiler_folder(name) or bool(table_named(Path(name)))
