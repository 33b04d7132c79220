"""The commands `compare`, `graph` and `gather` as functions. Each imports what it alone needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ascend_viewer.api.frames import data_frame
from ascend_viewer.api.profile import OpenProfile, ScopeOptions, open_profile, scope_of
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.store.importing import run_here

if TYPE_CHECKING:
    import pandas as pd

Sizes = str | int | Iterable[int | str]


def compare(
    baseline: OpenProfile | str | PathLike[str],
    candidate: OpenProfile | str | PathLike[str],
    by: str = "operator-types",
    *,
    baseline_scope: ScopeOptions | None = None,
    **scope: Unpack[ScopeOptions],
) -> pd.DataFrame:
    """The `compare` command's table. `attrs["percent"]` is the change in total time per step.

    The scope holds for both sides, unless the baseline has one of its own.
    """
    from ascend_viewer.tables.definitions.compare import comparison, grouping_named
    from ascend_viewer.tables.definitions.kernel_launches import BY_COUNTER, counter_comparison

    by = by if by == BY_COUNTER else grouping_named(by)
    before, after = (
        scope_of(side if isinstance(side, OpenProfile) else open_profile(side), options)
        for side, options in (
            (baseline, scope if baseline_scope is None else baseline_scope),
            (candidate, scope),
        )
    )
    if by == BY_COUNTER:
        return data_frame(counter_comparison(before, after))
    table = comparison(before, after, by)
    for side in (table.baseline, table.candidate):
        if not side.statistics and not side.scope.rank.operators:
            raise ProfileError(f"{side.scope.profile.path}: {side.statistics.why_empty}")
    frame = data_frame(table)
    is_timed = not (table.baseline.lacks_durations or table.candidate.lacks_durations)
    frame.attrs["percent"] = float(table.percent) if is_timed else None
    frame.attrs["notices"] = [notice.message for notice in table.notices]
    return frame


def graph(
    path: str | PathLike[str],
    *,
    function: str | None = None,
    targets: Iterable[int | str] | None = None,
    symbols: Mapping[str, int] | None = None,
    file_order: bool = False,
    ignore_self_edges: bool = False,
) -> pd.DataFrame:
    """The `graph` command's table: a dump's operations in infer-shape order."""
    from ascend_viewer.analysis.graphs.order import OrderOptions, parse_targets
    from ascend_viewer.tables.definitions.graph_files import order_in

    options = OrderOptions(
        targets=None if targets is None else parse_targets(_as_typed(targets)),
        file_order=file_order,
        ignore_self_edges=ignore_self_edges,
    )
    order = order_in(Path(path), function, options, symbols or {}, run_here)
    frame = data_frame(order.table)
    frame.attrs["notices"] = [*order.choices, *(notice.message for notice in order.notices)]
    return frame


def gather(
    table: Sizes,
    table_type: str,
    indices: Sizes,
    index_type: str,
    *,
    axis: int = -1,
    output: Sizes | None = None,
    tile_length: int | str | None = None,
    chip: str | None = None,
) -> dict[str, Any]:
    """An estimate of a Gather's buffer, under the keys of `gather --json`."""
    from ascend_viewer.analysis.gather.calculator import calculate
    from ascend_viewer.analysis.kernels.chips import DEFAULT_FAMILY

    return calculate(
        _as_typed(table),
        table_type,
        _as_typed(indices),
        index_type,
        axis,
        None if output is None else _as_typed(output),
        None if tile_length is None else str(tile_length),
        chip or DEFAULT_FAMILY,
    ).document


def _as_typed(items: Sizes) -> str:
    is_list = isinstance(items, Iterable) and not isinstance(items, str)
    return ",".join(map(str, items)) if is_list else str(items)  # type: ignore[arg-type]
