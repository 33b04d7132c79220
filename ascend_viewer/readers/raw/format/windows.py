"""Reading only the blocks of a kind that hold the records of some spans of time.

A survey reads the kind once and notes each block's first and last time. It assumes no order, so a
window gets every record of its time, even from a damaged file.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.zones import ZoneMap
from ascend_viewer.readers.raw.format.series import FileSeries
from ascend_viewer.readers.raw.format.slices import Block, Slices


@dataclass(frozen=True)
class Survey:
    blocks: list[Block]
    zones: ZoneMap

    @classmethod
    def of(cls, slices: Slices, series: FileSeries, layout: np.dtype, time_field: str) -> "Survey":
        blocks, firsts, lasts = [], [], []
        for block, records in slices.placed_blocks_of(series, layout):
            if len(records):
                ticks = records[time_field].astype(np.int64)
                blocks.append(block)
                firsts.append(ticks.min())
                lasts.append(ticks.max())
        return cls(blocks, ZoneMap(np.array(firsts, np.int64), np.array(lasts, np.int64)))


Surveys = Mapping[str, Survey]
"""The survey of each series, by its prefix."""


class SliceWindow(Slices):
    """Reads only the blocks that overlap `spans`. A series without a survey is read whole."""

    def __init__(self, whole: Slices, surveys: Surveys, spans: Intervals) -> None:
        super().__init__(())
        self.series, self._whole = whole.series, whole
        self._blocks = {
            prefix: [survey.blocks[place] for place in survey.zones.blocks_in(spans)]
            for prefix, survey in surveys.items()
        }

    def size_of(self, series: FileSeries) -> int:
        blocks = self._blocks.get(series.prefix)
        return series.size if blocks is None else sum(block.size for block in blocks)

    def blocks_of(self, series: FileSeries, layout: np.dtype) -> Iterator[np.ndarray]:
        if (blocks := self._blocks.get(series.prefix)) is None:
            return self._whole.blocks_of(series, layout)
        return (self._whole.records_in(block, layout) for block in blocks)
