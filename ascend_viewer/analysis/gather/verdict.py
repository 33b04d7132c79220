"""Whether the compiler would fuse a Gather. Only then does the formula describe a real buffer."""

from dataclasses import dataclass

from ascend_viewer.analysis.gather.buffer import Buffer, NoEstimate, buffer_for, formula_for
from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.limits import size_range
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.i18n import N_, _

VERDICTS = {
    True: N_("Would be fused"),
    False: N_("Would not be fused"),
    None: N_("Cannot tell"),
}
_FUSED_TYPES = ("Gather", "GatherV2")
_V1_TABLE_TYPES = ("INT16", "UINT16", "INT32", "UINT32", "FLOAT16", "BF16", "FLOAT")
_TABLE_TYPES = {"V1": _V1_TABLE_TYPES, "V2": (*_V1_TABLE_TYPES, "INT64")}
_INDEX_TYPES = ("INT32", "INT64")
_ENABLING_FLAG = "AUTOFUSE_FLAGS=--autofuse_enable_pass=gather"


@dataclass(frozen=True)
class Estimate:
    """A buffer estimate, with its texts translated."""

    fused: bool | None
    """Whether the compiler would fuse it, or None if that depends on something unknown."""
    reason: str
    buffer: Buffer | None
    why_no_buffer: str = ""
    share: float | None = None
    """The buffer's share of one core's Unified Buffer, in percent."""
    extent: tuple[int, int] | None = None
    """The least and greatest size, whatever the tile length and the open symbols are."""


def estimate(gather: Gather, chip: Chip) -> Estimate:
    formula = formula_for(chip)
    if formula is None:
        reason = _("The compiler fuses no Gather for the {chip}.").format(chip=chip.name)
        return Estimate(False, reason, None, _("No formula applies to this chip."))
    fused, reason = _verdict(gather, formula)
    try:
        buffer = buffer_for(gather, formula)
    except NoEstimate as error:
        return Estimate(fused, reason, None, str(error))
    if buffer is None:
        return Estimate(fused, reason, None, _("With fewer than two inputs there is no buffer."))
    size, whole = buffer.size, chip.ub_bytes
    share = 100 * size / whole if whole and isinstance(size, int) else None
    extent = size_range(gather) if formula == "V1" else (int(size), int(size))
    return Estimate(fused, reason, buffer, share=share, extent=extent)


def _verdict(gather: Gather, formula: str) -> tuple[bool | None, str]:
    if obstacle := _obstacle(gather, formula):
        return False, obstacle
    if not (gather.table_type and gather.index_type):
        return None, _("Its data types are not recorded.")
    if gather.type == "GatherV2" and not gather.axes:
        return None, _(
            "The axis cannot be inferred: the shapes are unknown, or batch_dims is above 0."
        )
    if _needs_last_axis(gather, formula) and gather.is_along_last_axis is None:
        message = _("Its shapes fit the axes {axes}, and only the last axis is fused on this chip.")
        return None, message.format(axes=", ".join(map(str, gather.axes)))
    message = _("It meets every condition, provided that automatic fusion is on with {flag}.")
    return True, message.format(flag=_ENABLING_FLAG)


def _needs_last_axis(gather: Gather, formula: str) -> bool:
    return formula == "V1" and gather.type == "GatherV2"


def _obstacle(gather: Gather, formula: str) -> str | None:
    if gather.type not in _FUSED_TYPES:
        message = _("Only Gather and GatherV2 are fused; {type} does its own tiling.")
        return message.format(type=gather.type)
    if gather.input_count < 2:
        return _("It has fewer than two inputs.")
    if gather.batch_dims:
        return _("Its batch_dims is {count}, and must be 0.").format(count=gather.batch_dims)
    if gather.is_high_performance:
        return _("It is in high-performance mode, which is never fused.")
    if gather.has_variable_axis:
        return _("Its axis is not a constant.")
    if _needs_last_axis(gather, formula) and gather.is_along_last_axis is False:
        return _("It does not gather along the last axis, the only one fused on this chip.")
    if gather.table_type and gather.table_type not in _TABLE_TYPES[formula]:
        return _("A table of {type} is not fused.").format(type=gather.table_type)
    if gather.index_type and gather.index_type not in _INDEX_TYPES:
        message = _("Its indices are {type}, and must be INT32 or INT64.")
        return message.format(type=gather.index_type)
    return None
