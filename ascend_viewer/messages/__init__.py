"""The wordings of the notices. Each module words the codes of one area."""

import importlib
import pkgutil
from functools import cache
from typing import Literal, NamedTuple

Severity = Literal["info", "warning", "error"]


class Wording(NamedTuple):
    """Templates for `str.format`, marked with `N_`; a pair from `plural` follows `count`."""

    severity: Severity
    message: str | tuple[str, str]
    remedy: str = ""


def plural(one: str, many: str) -> tuple[str, str]:
    """Mark both forms of a message for extraction."""
    return one, many


@cache
def wordings() -> dict[str, Wording]:
    areas = (
        importlib.import_module(f"{__name__}.{area.name}")
        for area in pkgutil.iter_modules(__path__)
    )
    return {code: wording for area in areas for code, wording in area.WORDINGS.items()}
