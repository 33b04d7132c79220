"""A comparison as one HTML page, and as Markdown for a pull request."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ascend_viewer import __version__
from ascend_viewer.analysis.compare.alignment import SAME
from ascend_viewer.analysis.compare.layers import WHOLE_STEP
from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.i18n import _, language, paragraph
from ascend_viewer.reports.formats import as_plain_text
from ascend_viewer.reports.templates import Excerpt, templates
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.definitions.compare.breakdown import layer_table, layer_title
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.figures import also_compared
from ascend_viewer.tables.definitions.compare.pictures import layer_picture, waterfall_entries
from ascend_viewer.tables.definitions.compare.runs import runs_table
from ascend_viewer.tables.definitions.compare.wording import statement, sum_sentence
from ascend_viewer.tables.query import Query, view_of

FILE_NAMES = {"html": "report.html", "markdown": "report.md"}

_ROWS = {"html": 25, "markdown": 10}
_TYPE_COLOURS = 10
_LEFT_OUT = ("accCore", "perCallDifference")


def write_comparison(
    changes: Sequence[Change], file: Path, file_format: str = "html", notes: Sequence[str] = ()
) -> None:
    """Writes changes that share their baseline. `file_format` is a key of `FILE_NAMES`."""
    Inputs(scope.profile for change in changes for scope in change.scopes).protect(file)
    runs = Excerpt.of(view_of(runs_table(changes)), len(changes) + 1) if changes[1:] else None
    sections = [comparison_section(change, _ROWS[file_format]) for change in changes]
    if file_format == "markdown":
        text = "".join(f"{as_plain_text(note)}\n\n" for note in notes)
        text += (_markdown_of(runs) if runs else "") + "".join(map(_markdown, changes, sections))
    else:
        text = (
            templates()
            .get_template("compare.html")
            .render(
                language=language().replace("_", "-"),
                title=_("Compare"),
                notes=notes,
                runs=runs,
                sections=sections,
                footer=_("Written by Ascend Viewer {version}.").format(version=__version__),
            )
        )
    with atomic_file(file) as stream:
        stream.write(text.encode("utf-8", "replace"))


def comparison_section(change: Change, rows: int = _ROWS["html"]) -> dict[str, Any]:
    """What the macro `section` of `comparison.html` shows."""
    operators, bands = change.shown_operators(), layer_table(change)
    keys = [column.key for column in operators.columns if column.key not in _LEFT_OUT]
    if bands:
        bands = replace(bands, rows=(~bands.data["change"].isin(SAME)).nonzero()[0])
    layers = [
        {"title": layer_title(layer), "picture": layer_picture(layer)}
        for layer in change.layers
        if layer.before.kind != WHOLE_STEP or change.is_benchmark or bands
    ]
    return {
        "names": change.names,
        "said": statement(change),
        "entries": waterfall_entries(change, by_block=bool(change.by_block)),
        "lines": also_compared(change),
        "layers": layers,
        "bands": Excerpt.of(view_of(bands), rows) if bands else None,
        "operators": Excerpt.of(view_of(operators, Query(columns=keys)), rows),
        "sum": sum_sentence(change.types),
        "notices": [notice.message for notice in change.types.notices],
        "colour_of": lambda name: f"type-{zlib.crc32(name.encode()) % _TYPE_COLOURS}",
        "words": {
            "waterfall": _("What made the difference"),
            "also": _("Also compared"),
            "operators": _("Operators"),
        },
    }


def verdict_markdown(change: Change) -> str:
    said = statement(change)
    paragraphs = [
        f"**{said.title}** ({' → '.join(map(as_plain_text, change.names))})",
        as_plain_text(paragraph(*said.sentences)),
        *(f"> {as_plain_text(caveat)}" for caveat in said.caveats),
    ]
    return "".join(f"{paragraph}\n\n" for paragraph in paragraphs)


def _markdown(change: Change, section: dict[str, Any]) -> str:
    words, parts = section["words"], [verdict_markdown(change)]
    if entries := section["entries"][1:-1]:
        rows = [
            (entry.title, entry.detail, f"{entry.text}{' ≈' * (entry.tone == 'noise')}")
            for entry in entries
        ]
        parts.append(_grid([words["waterfall"], _("Time"), _("Difference")], rows, {1, 2}))
        if any(entry.tone == "noise" for entry in entries):
            parts.append(_("≈ marks a difference that does not stand out from the noise.") + "\n\n")
    rows = [(line.title, line.before, line.after, line.change) for line in section["lines"]]
    parts.append(_grid([words["also"], _("Baseline"), _("Candidate"), ""], rows, {1, 2, 3}))
    if section["bands"]:
        parts.append(_markdown_of(section["bands"]))
    summary = f"{words['operators']} ({section['operators'].extent})"
    parts += [f"<details><summary>{summary}</summary>\n\n", _markdown_of(section["operators"])]
    parts += [f"{as_plain_text(text)}\n\n" for text in (section["sum"], *section["notices"])]
    return "".join([*parts, "</details>\n\n"])


def _markdown_of(excerpt: Excerpt) -> str:
    numeric = {place for place, column in enumerate(excerpt.columns) if column.is_numeric}
    return _grid([column.heading for column in excerpt.columns], excerpt.rows, numeric)


def _grid(headings: Sequence[str], rows: Iterable[Sequence[str]], numeric: set[int]) -> str:
    lines = [" | ".join(map(as_plain_text, cells)) for cells in (headings, *rows)]
    lines.insert(1, " | ".join("--:" if at in numeric else "---" for at in range(len(headings))))
    return "".join(f"| {line} |\n" for line in lines) + "\n"
