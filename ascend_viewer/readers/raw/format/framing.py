"""Finding the records in a stream of bytes that may be cut, have holes or hold garbage."""

import numpy as np


class Framer:
    """Turns consecutive blocks of one stream into records, and counts the bytes that are none."""

    def __init__(self, layout: np.dtype, magic: int | None) -> None:
        self._layout = layout
        self._magic = magic
        self.unfinished = np.zeros(0, np.uint8)
        """The start of a record that the last block ended in. It must lead the next block."""
        self.skipped_bytes = 0

    def records_in(self, block: np.ndarray) -> np.ndarray:
        records = self._view(block, 0)
        if self._magic is None or (records["magic"] == self._magic).all():
            self.unfinished = block[records.nbytes :]
            return records
        phase = self._phase_of(block)
        records = self._view(block, phase)
        self.unfinished = block[phase + records.nbytes :]
        intact = select(records, records["magic"] == self._magic)
        self.skipped_bytes += phase + records.nbytes - intact.nbytes
        return intact

    def interrupt(self) -> None:
        """What follows does not continue the last block."""
        self.skipped_bytes += len(self.unfinished)
        self.unfinished = self.unfinished[:0]

    def _view(self, block: np.ndarray, offset: int) -> np.ndarray:
        size = self._layout.itemsize
        return block[offset : offset + (len(block) - offset) // size * size].view(self._layout)

    def _phase_of(self, block: np.ndarray) -> int:
        """The offset, below one record's size, at which the magic number repeats most often."""
        assert self._magic is not None
        assert self._layout.fields is not None
        size, magic_offset = self._layout.itemsize, self._layout.fields["magic"][1]
        high, low = divmod(self._magic, 256)
        found = np.flatnonzero((block[:-1] == low) & (block[1:] == high))
        votes = np.bincount((found - magic_offset) % size, minlength=size)
        # A field that happens to equal the magic number must not pull the stream out of step.
        return 0 if 2 * votes[0] > votes.max() else int(votes.argmax())


def select(records: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """`records[chosen]` for a mask. Copying whole records is faster than field by field."""
    if chosen.all():
        return records
    return records.view(f"V{records.itemsize}").compress(chosen).view(records.dtype)
