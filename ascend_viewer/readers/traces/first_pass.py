"""A second source for a large file, which gives its operators long before the rest."""

from dataclasses import replace

from ascend_viewer.model.sources import Source


def first_pass_of(whole: Source, kind: str) -> Source:
    """`whole` must state when its capture ended."""
    # With the very same facts, discovery would take one of the two for a repeated export.
    facts = replace(whole.facts, capture_end_ns=None)
    return replace(
        whole, kind=kind, offers={"operators": whole.offers["operators"] + 1}, facts=facts
    )
