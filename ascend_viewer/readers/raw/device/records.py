"""One device of a capture: its clock, the packing of its ids, and its ts_track records."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.readers.raw.capture import Capture, CaptureFolder
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Tag
from ascend_viewer.readers.raw.format.slices import fields_of, in_use, select

NARROW_STREAM_MASK = 0x7FF
_WIDE_STREAM_MASK = 0x7FFF
_FREQUENCY = 0


class Device:
    def __init__(self, capture: Capture, folder: CaptureFolder) -> None:
        self.capture = capture
        self.chip = capture.chip
        self.folder = folder
        self.number = folder.device
        self.metadata = folder.metadata
        self.slices = folder.slices
        self.clock = folder.metadata.device_clock()
        """None if the start logs or the counter's frequency are missing."""

    @cached_property
    def has_wide_ids(self) -> bool:
        """Whether stream ids have 15 bits instead of 11. Only a host record says so."""
        switches = self.capture.host.slices.columns(
            "expand_stream_spec", layouts.EXPAND_STREAM_SPEC
        )
        return bool((switches["wide"] == 1).any())

    @property
    def stream_mask(self) -> int:
        return _WIDE_STREAM_MASK if self.has_wide_ids else NARROW_STREAM_MASK

    @property
    def step_point_layout(self) -> np.dtype:
        return layouts.STEP_POINT_950 if self.capture.has_long_task_ids else layouts.STEP_POINT

    def ids_in(self, records: np.ndarray | Frame, never_swapped: np.ndarray | None = None) -> Frame:
        """The stream and task ids of STARS records. Flags in `word_s` choose the packing."""
        word_s, word_t = records["word_s"].copy(), records["word_t"].copy()
        if self.has_wide_ids:
            swapped = word_s >= 0x8000
            if never_swapped is not None:
                swapped &= ~never_swapped
            task = np.where(swapped, (word_t & 0x8000) | (word_s & 0x7FFF), word_t)
        else:
            borrows = (word_s & 0x1000) != 0
            swapped = ((word_s & 0x2000) != 0) & ~borrows
            task = np.where(borrows, (word_t & 0x1FFF) | (word_s & 0xE000), word_t)
            task = np.where(swapped, (word_s & 0x0FFF) | (word_t & 0xF000), task)
        return Frame(stream=np.where(swapped, word_t, word_s) & self.stream_mask, task=task)

    def track(self, tag: Tag, layout: np.dtype) -> np.ndarray:
        """The ts_track records with this tag."""
        records = self._track.view(np.uint8).view(layout)
        return select(records, records["tag"] == tag)

    @cached_property
    def flips(self) -> Frame:
        flips = fields_of(self.track(Tag.FLIP, layouts.FLIP), "stream", "task", "flips", "ticks")
        flips = flips.assign(stream=flips["stream"] & self.stream_mask)
        return flips if self.chip.logs_flips else flips.take(slice(0))

    @cached_property
    def block_counts(self) -> np.ndarray:
        """The records of the kernels whose block count was decided on the device."""
        return self.track(Tag.BLOCK_COUNT, layouts.BLOCK_COUNT)

    @cached_property
    def counter_frequencies(self) -> Frame:
        # The vendor's native engine ignores lpmInfoConv, and its numbers are the reference.
        kinds = ("lpmFreqConv",) if self.chip.is_native else ("lpmFreqConv", "lpmInfoConv")
        return self.frequencies(*kinds)

    def frequencies(self, *kinds: str) -> Frame:
        """The core clock's changes as `ticks` and `value` in MHz, in time order."""
        entries = [np.zeros(0, layouts.LPM_ENTRY)]
        for kind in kinds:
            for records in self.slices.blocks(kind, layouts.LPM):
                used = in_use(records["count"], records["entries"].shape[1])
                if kind == "lpmInfoConv":  # this one holds voltages too
                    used &= (records["quantity"] == _FREQUENCY)[:, None]
                entries.append(records["entries"][used])
        changes = Frame.concat([fields_of(block, "ticks", "value") for block in entries])
        is_credible = (changes["value"] > 0).all()
        return changes.take(
            np.argsort(changes["ticks"], kind="stable") if is_credible else slice(0)
        )

    @cached_property
    def _track(self) -> np.ndarray:
        return self.slices.whole("ts_track", layouts.TS_TRACK)
