"""The commands `compare`, `graph` and `gather` as functions. Each imports what it alone needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from ascend_viewer.api.frames import data_frame
from ascend_viewer.api.profile import OpenProfile, ScopeOptions, open_profile, scope_of
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.store.importing import run_here

if TYPE_CHECKING:
    import pandas as pd

    from ascend_viewer.tables.definitions.graphs.diff import GraphDiff

Sizes = str | int | Iterable[int | str]


def compare(
    baseline: OpenProfile | str | PathLike[str],
    candidate: OpenProfile | str | PathLike[str],
    by: str = "operator-types",
    *,
    baseline_scope: ScopeOptions | None = None,
    pair: Mapping[str, str] | Literal["auto"] | None = None,
    iterations: int | tuple[int, int] | None = None,
    **scope: Unpack[ScopeOptions],
) -> pd.DataFrame:
    """The `compare` command's table. Its `attrs` hold the verdict and the gated figures.

    The scope holds for both sides, unless the baseline has one of its own.
    """
    from ascend_viewer.tables.definitions.compare import Comparison
    from ascend_viewer.tables.definitions.compare.catalog import checked_name, table_by
    from ascend_viewer.tables.definitions.compare.change import Change
    from ascend_viewer.tables.definitions.compare.wording import statement
    from ascend_viewer.tables.definitions.graphs.diff import diff_of_scopes

    by = checked_name(by)
    counts = iterations if isinstance(iterations, tuple) else (iterations, iterations)
    if any(count is not None and count < 1 for count in counts):
        raise UsageError(_("give a number of iterations, such as 100"))
    before, after = (
        scope_of(side if isinstance(side, OpenProfile) else open_profile(side), options)
        for side, options in (
            (baseline, scope if baseline_scope is None else baseline_scope),
            (candidate, scope),
        )
    )
    if before.has_only_graphs and after.has_only_graphs:
        return _diff_frame(diff_of_scopes(before, after))
    change = Change(
        before, after, pair if isinstance(pair, Mapping) else {}, pair == "auto", counts
    )
    change.check()
    table, said = table_by(change, by), statement(change)
    summed = table if isinstance(table, Comparison) else change.types
    is_timed = not (summed.baseline.lacks_durations or summed.candidate.lacks_durations)
    frame = data_frame(table)
    frame.attrs["percent"] = float(summed.percent) if is_timed else None
    frame.attrs["step_percent"] = change.step and float(change.step.percent)
    frame.attrs["verdict"] = said.outcome and said.outcome.value
    frame.attrs["notices"] = [*said.caveats, *(notice.message for notice in summed.notices)]
    return frame


def graph(
    path: str | PathLike[str],
    *,
    function: str | None = None,
    targets: Iterable[int | str] | None = None,
    symbols: Mapping[str, int] | None = None,
    file_order: bool = False,
    ignore_self_edges: bool = False,
    diff: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """The `graph` command's table: a dump's operations in infer-shape order.

    With `diff`, a later dump, it lists the nodes that were added, removed and changed instead.
    """
    from ascend_viewer.analysis.graphs.order import OrderOptions, parse_targets
    from ascend_viewer.tables.definitions.graphs.diff import diff_of_paths
    from ascend_viewer.tables.definitions.graphs.files import order_in

    if diff is not None:
        if targets or symbols or file_order or ignore_self_edges:
            raise UsageError(_("--diff compares whole graphs, so it takes no option of the order."))
        return _diff_frame(diff_of_paths(Path(path), Path(diff), function, run_here))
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
    symbols: Mapping[str, int | tuple[int, int | None]] | None = None,
) -> dict[str, Any]:
    """An estimate of a Gather's buffer, under the keys of `gather --json`.

    `symbols` gives each a value, or its least and greatest.
    """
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
        [f"{name}={_as_range(value)}" for name, value in (symbols or {}).items()],
    ).document


def _as_range(value: int | tuple[int, int | None]) -> str:
    ends = value if isinstance(value, tuple | list) else [value]
    return "..".join("" if end is None else str(end) for end in ends)


def _diff_frame(found: GraphDiff) -> pd.DataFrame:
    frame = data_frame(found.table)
    frame.attrs["notices"] = [*found.remarks, *(notice.message for notice in found.notices)]
    return frame


def _as_typed(items: Sizes) -> str:
    is_list = isinstance(items, Iterable) and not isinstance(items, str)
    return ",".join(map(str, items)) if is_list else str(items)  # type: ignore[arg-type]
