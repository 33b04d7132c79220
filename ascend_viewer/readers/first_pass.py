"""A second source for a large file, which gives its operators long before the rest."""

from dataclasses import replace

from ascend_viewer.model.sources import Source


def first_pass_of(whole: Source, kind: str) -> Source:
    return replace(whole, kind=kind, offers={"operators": whole.offers["operators"] + 1})
