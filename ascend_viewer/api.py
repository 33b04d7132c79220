"""The public Python API."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from ascend_viewer.columns.frame import known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.choosing import choose_profile, choose_scope
from ascend_viewer.store.profiles import ensure_readable, open_profiles
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.cells import in_shown_unit
from ascend_viewer.tables.definitions.summary import (
    RankSummary,
    in_order_of_severity,
    rank_notices,
    summarise,
)
from ascend_viewer.tables.query import View, view_of
from ascend_viewer.tables.table import Column

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ProfileError", "open_profile"]


def open_profile(path: str | PathLike[str], run: int | None = None) -> OpenProfile:
    """Open a folder, file or archive; `run` picks among unrelated runs in it, from 0.

    Raises `ProfileError` if nothing in it can be read.
    """
    profile = choose_profile(open_profiles([path]), run)
    ensure_readable(profile)
    return OpenProfile(profile)


class OpenProfile:
    """One run. Data is imported, in this process, when it is first asked for."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def __repr__(self) -> str:
        return f"<profile {self._profile.name!r} of {len(self._profile.ranks)} ranks>"

    @property
    def ranks(self) -> list[RankSummary]:
        """Each has `rank`, `device`, `chip`, `level`, `operators` and `steps`; None is unknown."""
        return [summarise(Scope(self._profile, rank)) for rank in self._profile.ranks]

    @property
    def notices(self) -> list[Notice]:
        """Each has `code`, `severity`, `file`, `count` and `message`."""
        notices = list(self._profile.notices)
        for rank in self._profile.ranks:
            rank.read_everything()
            notices += rank_notices(rank)
        return in_order_of_severity(notices)

    def table(
        self,
        name: str,
        *,
        rank: int | None = None,
        device: int | None = None,
        step: int | None = None,
        model: int | str | None = None,
        range: tuple[float, float] | None = None,
        chip: str | None = None,
    ) -> pd.DataFrame:
        """The columns, units and order of the `table` command. `range` is in ms."""
        import pandas as pd

        scope = choose_scope(
            self._profile,
            rank=rank,
            device=device,
            step=step,
            model=model,
            range_ms=range,
            chip=chip,
        )
        view = view_of(find_table(name, scope).build(scope))
        return pd.DataFrame({column.key: _series(view, column) for column in view.columns})


def _series(view: View, column: Column) -> Any:
    import pandas as pd

    values = view.values(column.key)
    if isinstance(values, Text):
        return values.to_arrow().dictionary_decode().to_pandas()
    if column.time_decimals:
        return in_shown_unit(column, values)
    if values.dtype.kind == "i" and not (has_value := known(values)).all():
        return pd.arrays.IntegerArray(values.astype(np.int64), ~has_value)
    return values
