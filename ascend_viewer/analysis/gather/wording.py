"""An estimate in words, the same on the command line and in the window."""

from dataclasses import replace

from ascend_viewer.analysis.gather.buffer import (
    CEILING_BYTES,
    FLOOR_BYTES,
    Buffer,
    Bytes,
    buffer_for,
    longest_tile,
)
from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.verdict import Estimate
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.i18n import _


def estimate_lines(gather: Gather, result: Estimate, chip: Chip) -> list[tuple[str, str]]:
    """What follows the verdict: a title and a value for each figure that is known."""
    buffer = result.buffer
    if buffer is None:
        return [(_("Buffer"), result.why_no_buffer)]
    formula = (
        _("{formula}, for an assumed {chip}") if chip.is_assumed else _("{formula}, for {chip}")
    )
    lines = [
        (_("Formula"), formula.format(formula=buffer.formula, chip=chip.name)),
        (_("Table term"), _bytes(buffer.table_term)),
        (_("Index term"), _bytes(buffer.index_term)),
        (_("Needed size"), _bytes(buffer.need) if buffer.formula == "V1" else None),
        (_("Floor or ceiling"), _bound(buffer)),
        (_("Estimated size"), _bytes(buffer.size)),
        (_("Share of UB"), _share(result, chip)),
        (_("Likely path"), buffer.path and _(buffer.path)),
        (_("Tile length"), _tile_range(gather) if buffer.formula == "V1" else None),
        (_("Symbols"), _symbol_ranges(gather)),
        (_("Note"), buffer.remark and _(buffer.remark)),
    ]
    return [(title, value) for title, value in lines if value]


def _bytes(size: Bytes | None) -> str | None:
    if size is None:
        return None
    return _("{size} bytes").format(size=f"{size:,}" if isinstance(size, int) else size)


def _bound(buffer: Buffer) -> str | None:
    if buffer.bound == "floor":
        return _("raised to the floor of {size} KiB").format(size=FLOOR_BYTES // 1024)
    if buffer.bound == "ceiling":
        return _("cut to the ceiling of {size} KiB").format(size=CEILING_BYTES // 1024)
    return _("neither applies") if buffer.formula == "V1" and isinstance(buffer.size, int) else None


def _share(result: Estimate, chip: Chip) -> str | None:
    if result.share is None or not chip.ub_bytes:
        return None
    message = _("{share:.1f} % of a core's {size:,.0f} KiB")
    return message.format(share=result.share, size=chip.ub_bytes / 1024)


def _tile_range(gather: Gather) -> str | None:
    """The compiler's tile length is unknown, so say how much it could matter."""
    longest = longest_tile(gather)
    if longest is None or longest == 1:
        return None
    ends = (buffer_for(replace(gather, tile_length=length), "V1") for length in (1, longest))
    least, greatest = (buffer and buffer.size for buffer in ends)
    if not (isinstance(least, int) and isinstance(greatest, int)):
        return None
    if least == greatest:
        return _("any length from 1 to {longest:,} gives {size:,} bytes").format(
            longest=longest, size=least
        )
    message = _("lengths from 1 to {longest:,} give {least:,} to {greatest:,} bytes")
    return message.format(longest=longest, least=least, greatest=greatest)


def _symbol_ranges(gather: Gather) -> str:
    return ", ".join(
        f"{name} ≥ {least}" if greatest is None else f"{least} ≤ {name} ≤ {greatest}"
        for name, (least, greatest) in gather.ranges.items()
    )
