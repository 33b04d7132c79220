"""An estimate in words, the same on the command line and in the window."""

from dataclasses import replace
from typing import NamedTuple

from ascend_viewer.analysis.gather.buffer import (
    CEILING_BYTES,
    FLOOR_BYTES,
    Buffer,
    Bytes,
    possible_tiles,
    tile_length,
)
from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.limits import Curve, Growth, growths, size_range
from ascend_viewer.analysis.gather.sizes import ANY, Sizes, size_text, span_of
from ascend_viewer.analysis.gather.verdict import Estimate, estimate
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.i18n import _, paragraph


class Explanation(NamedTuple):
    headline: str
    """The size and its share of the Unified Buffer, or why there is none."""
    size: str = ""
    """The exact bytes, and what they depend on."""
    fusion: str = ""
    """Whether this Gather has the buffer at all."""
    warning: str = ""
    lines: tuple[tuple[str, str], ...] = ()
    """How the size comes about: a title and a value for each figure that is known."""
    curve: Curve | None = None
    why_no_curve: str = ""


def explain(gather: Gather, chip: Chip) -> Explanation:
    """Puts an estimate into words.

    It may import sympy, so the window calls it in the background.
    """
    result = estimate(gather, chip)
    buffer, extent = result.buffer, result.extent
    if buffer is None or extent is None:
        headline, why = _("No estimate"), _("There is no size to plot.")
        return Explanation(headline, result.why_no_buffer, result.reason, why_no_curve=why)
    growing = growths(gather) if buffer.formula == "V1" else []
    lines = (
        (_("For the table"), _bytes(buffer.table_term)),
        (_("For the indices"), _bytes(buffer.index_term)),
        (_("Together"), _bytes(buffer.need) if buffer.formula == "V1" else None),
        (_("Size"), _size(buffer)),
        *(
            (_("Tile length") if g.symbol is None else g.symbol, _limits(gather, g))
            for g in growing
        ),
        (_("Likely path"), buffer.path and _(buffer.path)),
        (_("Note"), buffer.remark and _(buffer.remark)),
        (_("If static"), _if_static(gather, chip) if buffer.formula == "V2" else None),
        (_("Chip"), _("{chip}, assumed").format(chip=chip.name) if chip.is_assumed else chip.name),
    )
    return Explanation(
        _headline(result, extent, chip),
        _exact_size(gather, buffer, extent, chip),
        _fusion(result),
        out_of_range(gather),
        tuple((title, value) for title, value in lines if value),
        growing[0].curve if growing else None,
        _("On this chip the size does not depend on the tile length.")
        if buffer.formula == "V2"
        else _("There is no size to plot."),
    )


def out_of_range(gather: Gather) -> str:
    """Warns of symbols whose given values their graph rules out. Empty if there are none."""
    message = _("{name} = {given} is outside the graph's range of {allowed}.")
    return paragraph(
        *(
            message.format(name=name, given=given.text(), allowed=gather.ranges[name].text())
            for name, given in gather.values.items()
            if not gather.ranges.get(name, ANY).holds(given)
        )
    )


def _headline(result: Estimate, extent: tuple[int, int], chip: Chip) -> str:
    if extent[1] < 1024:
        size = _bytes(extent[1]) or ""
    else:
        size = _between(*(f"{end / 1024:,.1f}".removesuffix(".0") for end in extent)) + " KiB"
    if chip.ub_bytes:
        shares = [100 * end / chip.ub_bytes for end in extent]
        share = _between(*(f"{one:.0f}" if one >= 1 else f"{one:.2g}" for one in shares))
        size = _("{size}, {share} % of the Unified Buffer").format(size=size, share=share)
    return size if result.fused else _("If it were fused: {size}").format(size=size)


def _exact_size(gather: Gather, buffer: Buffer, extent: tuple[int, int], chip: Chip) -> str:
    size = _between(*(f"{end:,}" for end in extent))
    sentences = [
        _("That is an estimated {size} bytes of scratch space on each core.").format(size=size)
    ]
    if chip.ub_bytes:
        sentences.append(_("A core has {size:,.0f} KiB.").format(size=chip.ub_bytes / 1024))
    if extent[0] == extent[1]:
        return paragraph(*sentences)
    if not isinstance(buffer.size, int):
        names = (g.symbol for g in growths(gather) if g.symbol and g.chosen is None)
        message = _("It depends on {names}.")
        sentences.append(message.format(names=", ".join(names) or _("the symbols")))
    length = tile_length(gather)
    if size_range(replace(gather, tile_length=length)) != extent:
        longest = possible_tiles(gather).greatest
        message = (
            _("It grows with the tile length, which the compiler picks.")
            if longest is None
            else _("It grows with the tile length, which the compiler picks from 1 to {longest:,}.")
        )
        sentences.append(message.format(longest=longest))
    return paragraph(*sentences)


def _fusion(result: Estimate) -> str:
    if result.fused:
        return paragraph(_("The compiler would fuse this Gather."), result.reason)
    opening = (
        _("Only a fused Gather has this buffer, and this one may not be fused.")
        if result.fused is None
        else _("This Gather has no such buffer, because the compiler would not fuse it.")
    )
    return paragraph(opening, result.reason)


def _between(least: str, greatest: str) -> str:
    if least == greatest:
        return least
    return _("{least} to {greatest}").format(least=least, greatest=greatest)


def _bytes(size: Bytes | None) -> str | None:
    if size is None:
        return None
    return _("{size} bytes").format(size=f"{size:,}" if isinstance(size, int) else size)


def _size(buffer: Buffer) -> str | None:
    size = _bytes(buffer.size)
    if buffer.bound == "floor":
        message = _("{size}, raised to the floor of {limit} KiB")
        return message.format(size=size, limit=FLOOR_BYTES // 1024)
    if buffer.bound == "ceiling":
        message = _("{size}, cut to the ceiling of {limit} KiB")
        return message.format(size=size, limit=CEILING_BYTES // 1024)
    return size


def _limits(gather: Gather, growth: Growth) -> str:
    """Says what the symbol is here, and where the size leaves the floor and reaches the ceiling."""
    last, first, least = growth.last_at_floor, growth.first_at_ceiling, int(growth.symbol is None)
    assumed = growth.assumed
    if growth.symbol is None and len({*size_range(replace(gather, tile_length=None))}) == 1:
        limits, assumed = _("Every possible length gives the same size."), {}
    elif last is None:
        limits = _("The size stays at the floor whatever it is.")
    elif first is None or first <= least:
        limits = _("The size is at the ceiling whatever it is.")
    elif last < least:
        limits = _("The size is always above the floor, and at the ceiling from {first:,}.")
    else:
        limits = _("The size is at the floor up to {last:,}, and at the ceiling from {first:,}.")
    sentences = [limits.format(last=last, first=first)]
    if growth.chosen is not None:
        sentences.insert(0, _("Taken as {value:,}.").format(value=growth.chosen))
    elif growth.symbol and growth.possible != ANY:
        sentences.insert(0, _("It lies in {span}.").format(span=growth.possible.text()))
    if assumed:
        values = ", ".join(f"{size_text(name)} = {n:,}" for name, n in assumed.items())
        sentences.append(_("That is with {values}.").format(values=values))
    return paragraph(*sentences)


def _if_static(gather: Gather, chip: Chip) -> str | None:
    """Says what V2's size would be if the graph were compiled for the given values.

    V2 goes by the shapes at compile time, so the values of symbols do not change its own size.
    """

    def filled(sizes: Sizes | None) -> Sizes | None:
        values = [span_of(size, gather.spans).value for size in sizes or ()]
        return None if None in values else tuple(value or 0 for value in values)

    table, indices = filled(gather.table), filled(gather.indices)
    if table is None or indices is None or (table, indices) == (gather.table, gather.indices):
        return None
    buffer = estimate(replace(gather, table=table, indices=indices), chip).buffer
    message = _("{size}, if the graph is compiled for these sizes alone")
    return message.format(size=_bytes(buffer.size)) if buffer else None
