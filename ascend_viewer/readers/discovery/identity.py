"""What tells one capture from another: its time, rank, process and devices."""

from __future__ import annotations

from dataclasses import dataclass

from ascend_viewer.model.sources import Source
from ascend_viewer.readers.conventions import EPOCH_TIMES_FROM_NS


@dataclass(frozen=True)
class Identity:
    start_ns: int | None = None
    end_ns: int | None = None
    rank: int | None = None
    process: int | None = None
    devices: frozenset[int] = frozenset()

    @classmethod
    def of(cls, source: Source) -> Identity:
        facts = source.facts
        times_ns = [t for t in (facts.capture_start_ns, facts.capture_end_ns) if t]
        devices = {*(source.devices or ()), facts.device}
        return cls(
            min(times_ns, default=None),
            max(times_ns, default=None),
            facts.rank,
            facts.process,
            frozenset(device for device in devices if device is not None),
        )

    @property
    def is_span(self) -> bool:
        return self.start_ns != self.end_ns

    def joined(self, other: Identity) -> Identity:
        """Merges two identities. Where they disagree, this one wins."""
        start_ns, end_ns = self.start_ns, self.end_ns
        if start_ns is None or end_ns is None:
            start_ns, end_ns = other.start_ns, other.end_ns
        elif other.start_ns is not None and other.end_ns is not None and self.gap_ns(other) == 0:
            start_ns, end_ns = min(start_ns, other.start_ns), max(end_ns, other.end_ns)
        return Identity(
            start_ns,
            end_ns,
            other.rank if self.rank is None else self.rank,
            other.process if self.process is None else self.process,
            self.devices or other.devices,
        )

    def gap_ns(self, other: Identity) -> int | None:
        """Returns the time between two captures, or 0 if they overlap.

        It is None if a time is unknown, or only one is on the wall clock.
        """
        if None in (self.start_ns, other.start_ns):
            return None
        assert self.start_ns and self.end_ns and other.start_ns and other.end_ns
        if (self.start_ns > EPOCH_TIMES_FROM_NS) != (other.start_ns > EPOCH_TIMES_FROM_NS):
            return None
        return max(0, self.start_ns - other.end_ns, other.start_ns - self.end_ns)

    def is_within(self, limit_ns: int, other: Identity) -> bool:
        """Whether the gap between them is at most this long, or unknown."""
        return (self.gap_ns(other) or 0) <= limit_ns

    def has_other_ids(self, other: Identity) -> bool:
        return differ(self.rank, other.rank) or differ(self.process, other.process)

    def has_other_devices(self, other: Identity) -> bool:
        return bool(self.devices and other.devices) and self.devices.isdisjoint(other.devices)


def differ(first: object, second: object) -> bool:
    """Whether both are known, and not the same."""
    return first is not None and second is not None and first != second
