"""From a bundle of sources to the process that left them: its facts and its devices."""

from collections import Counter
from dataclasses import replace
from functools import reduce
from operator import attrgetter

from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Facts, Process, Source
from ascend_viewer.readers.discovery.bundles import Bundle
from ascend_viewer.readers.discovery.identity import Identity

_NO_FACTS = Facts()
_SAMPLED_KINDS = ("op_summary", "kernel_details", "trace")
"""The kinds of source of which discovery sees only a few rows."""


def processes_of(bundle: Bundle, is_alone: bool) -> tuple[list[Process], list[Notice]]:
    """One process, or one per device where each device has files of its own."""
    sources = sorted(
        (found.source for found in bundle.members),
        key=attrgetter("operator_priority"),
        reverse=True,
    )
    path = bundle.home if is_alone else bundle.members[0].place
    facts = _facts_of(sources)
    devices = _devices_of(sources, facts)
    notices = list(bundle.notices)
    for index, source in enumerate(sources):
        named = Identity.of(source).devices
        if devices and named and named.isdisjoint(devices):
            details = {"named": min(named), "device": min(devices)}
            notices.append(Notice.of("device-conflict", file=source.path, **details))
            sources[index] = replace(source, devices=(None,))
        elif source.devices is None and sources[0].devices == (None,) and len(devices) == 1:
            sources[index] = replace(source, devices=(None,))  # no need to import it to know
    if len(devices) < 2 or sources[0].devices is None or devices == {*sources[0].devices}:
        facts = replace(facts, device=min(devices) if len(devices) == 1 else None)
        return [Process(path, tuple(sources), facts)], notices
    return [
        Process(path, tuple(_of_device(sources, device)), replace(facts, device=device))
        for device in sorted(devices)
    ], notices


def with_devices_left_open(process: Process) -> Process:
    """Makes a lone process take its devices from the full import, since sniffing can miss one."""
    best, *others = process.sources
    if best.kind not in _SAMPLED_KINDS or len(best.devices or ()) != 1:
        return process
    return replace(process, sources=(replace(best, devices=None), *others))


def _facts_of(sources: list[Source]) -> Facts:
    """Merges the sources' facts. Descriptions and raw captures win, as a table's are sampled."""
    ordered = sorted(sources, key=lambda s: (bool(s.provides), s.path in s.files))
    facts = reduce(Facts.filled_from, (s.facts for s in ordered if s.facts != _NO_FACTS), _NO_FACTS)
    # The capture's own clock readings bound its operators; the framework's are only near them.
    for source in sources:
        if source.kind == "raw" and source.facts.capture_start_ns is not None:
            start_ns, end_ns = source.facts.capture_start_ns, source.facts.capture_end_ns
            return replace(facts, capture_start_ns=start_ns, capture_end_ns=end_ns)
    return facts


def _devices_of(sources: list[Source], facts: Facts) -> frozenset[int]:
    """Returns the devices that the operators name, or else most sources. Empty if unknown."""
    if sources[0].devices is None and "operators" in sources[0].provides:
        return frozenset()
    named = [(source, devices) for source in sources if (devices := Identity.of(source).devices)]
    if kinds := [source.kind for source, _devices in named if "operators" in source.provides]:
        trusted = (kinds[0], "raw")
        return frozenset().union(*(devices for source, devices in named if source.kind in trusted))
    votes = Counter(devices for _source, devices in named)
    return max(votes, key=lambda d: (votes[d], facts.rank in d), default=frozenset())


def _of_device(sources: list[Source], device: int) -> list[Source]:
    return [
        source if source.devices == (None,) else replace(source, devices=(device,))
        for source in sources
        if source.devices in (None, (None,)) or device in (source.devices or ())
    ]
