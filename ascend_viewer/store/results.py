"""What was worked out about a large rank, kept in the cache so that it opens again at once."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from ascend_viewer import i18n
from ascend_viewer.analysis.structure.landmarks import ROLES_FILE
from ascend_viewer.files.config import config_folder
from ascend_viewer.files.versions import version_of
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Reading
from ascend_viewer.store import cache
from ascend_viewer.store.packing import packed, unpacked

T = TypeVar("T")

MANY_OPERATORS = 200_000
"""Results are stored for ranks with at least this many. With fewer, they are quick to compute."""

_log = logging.getLogger(__name__)


def stored(
    name: str,
    scope: Scope,
    compute: Callable[[], T],
    ranks: Sequence[Rank] = (),
    constants: Mapping[str, object] | None = None,
) -> T:
    """`compute()`, from the cache if it is there. It may also depend on these other `ranks`.

    Only a whole rank and its steps are kept, since a range is rarely chosen twice.
    """
    rank, constants = scope.rank, constants or {}
    ranks = list(dict.fromkeys([rank, *ranks]))
    sources = [source for one in ranks for source in one.sources]
    is_worth_it = not scope.without("step").filters and len(rank.operators) >= MANY_OPERATORS
    if not is_worth_it or not all(source.files for source in sources):
        return compute()
    key = cache.key_of(sources, f"{name} {_settings(scope, ranks)!a}")
    if readings := cache.recall(key):
        with suppress(ValueError):
            return unpacked(readings[0].tables, constants)
    result = compute()
    # A file that could not be read may be readable next time.
    if not any(notice.severity == "error" for one in ranks for notice in one.notices):
        try:
            cache.remember(key, [Reading(packed(result, constants))])
        except (OSError, TypeError):
            _log.info("%s was not stored", name, exc_info=True)
    return result


def _settings(scope: Scope, ranks: Sequence[Rank]) -> tuple[object, ...]:
    """Everything but the files that a result depends on."""
    roles = None
    with suppress(OSError):
        roles = version_of(config_folder() / ROLES_FILE)
    chip = scope.chip, scope.chip_overrides, scope.typed_work
    devices = [(rank.device, rank.process.facts) for rank in ranks]
    return scope.step, scope.launch, chip, devices, roles, i18n.language()
