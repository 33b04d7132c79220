"""What was skipped, guessed or could not be joined.

A notice holds a code and parameters, never words: those are chosen, and translated, when it is
shown. The package `messages` holds them.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ascend_viewer.i18n import N_, _, ngettext, paragraph
from ascend_viewer.messages import Severity, wordings
from ascend_viewer.model.file_names import readable

_SEVERITY_NAMES = {"info": N_("note"), "warning": N_("warning"), "error": N_("error")}


@dataclass(frozen=True)
class Notice:
    code: str
    file: str | None = None
    count: int | None = None
    details: dict[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, code: str, *, file: object = None, count: Any = None, **details: Any) -> Notice:
        """Makes a notice. `details` fill the wording's other fields, and are strings or numbers.

        A detail may also be a dict from names to explanations that are marked with `N_`.
        """
        name = None if file is None else readable(str(file))
        details = {key: readable(v) if isinstance(v, str) else v for key, v in details.items()}
        return cls(code, name, None if count is None else int(count), details)

    @property
    def severity(self) -> Severity:
        return wordings()[self.code].severity

    @property
    def severity_name(self) -> str:
        return _(_SEVERITY_NAMES[self.severity])

    @property
    def message(self) -> str:
        """What happened, then what to do about it."""
        _severity, message, remedy = wordings()[self.code]
        what = _(message) if isinstance(message, str) else ngettext(*message, self.count or 0)
        template = paragraph(what, _(remedy)) if remedy else what
        details = {key: _worded(detail) for key, detail in self.details.items()}
        return template.format(file=self.file, count=self.count, **details)


def unique(notices: Iterable[Notice]) -> list[Notice]:
    """Returns the notices in order, without repeats."""
    return list(dict.fromkeys(notices))


def _worded(detail: Any) -> Any:
    if isinstance(detail, dict):
        return "; ".join(f"{name} ({_(explanation)})" for name, explanation in detail.items())
    return detail
