"""Notices about graph dumps."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "graph-cut": Wording(
        "warning",
        N_("{file} is cut or damaged at line {line:,}; the operations before it were read."),
    ),
    "graph-entries-skipped": Wording(
        "warning",
        plural(
            "{count:,} malformed entry of {file} was skipped.",
            "{count:,} malformed entries of {file} were skipped.",
        ),
    ),
    "graph-dangling-inputs": Wording(
        "warning",
        plural(
            "{count:,} operand in {file} names something that is not in its graph: {example}.",
            "{count:,} operands in {file} name something that is not in their graph, "
            "such as {example}.",
        ),
    ),
    "graph-repeated-ids": Wording(
        "warning",
        plural(
            "{count:,} operation in {file} repeats the id or name of another: {example}.",
            "{count:,} operations in {file} repeat the id or name of another, such as {example}.",
        ),
    ),
    "graph-targets-unknown": Wording(
        "warning",
        plural(
            "{count:,} target is not in this graph and was dropped: {ids}.",
            "{count:,} targets are not in this graph and were dropped: {ids}.",
        ),
    ),
    "graph-targets-repeated": Wording(
        "info",
        plural(
            "{count:,} repeated target was dropped: {ids}.",
            "{count:,} repeated targets were dropped: {ids}.",
        ),
    ),
    "graph-cycle": Wording(
        "warning",
        plural(
            "{count:,} operation is blocked, because it is on a cycle or depends on one "
            "({cycles}).",
            "{count:,} operations are blocked, because they are on a cycle or depend on one "
            "({cycles}).",
        ),
    ),
    "graph-self-edges": Wording(
        "info",
        plural(
            "{count:,} operation reads its own output (a self-edge), so it waits for itself.",
            "{count:,} operations read their own output (self-edges), so they wait for themselves.",
        ),
        N_("Ignore self-edges (--ignore-self-edges) to unblock them."),
    ),
    "graph-no-rule": Wording(
        "info",
        N_("No shape rule is known for {types}: outputs keep their recorded or static shape."),
    ),
    "graph-rule-failed": Wording(
        "warning",
        plural(
            "The shape rule does not fit the operands of {count:,} operation ({ids}), "
            "whose outputs keep their recorded or static shape.",
            "The shape rules do not fit the operands of {count:,} operations ({ids}), "
            "whose outputs keep their recorded or static shape.",
        ),
    ),
    "graph-unreadable-sizes": Wording(
        "warning",
        plural(
            "{count:,} size expression is malformed, or past the limit of {terms:,} terms or "
            "{depth} levels, and is shown as ?.",
            "{count:,} size expressions are malformed, or past the limit of {terms:,} terms or "
            "{depth} levels, and are shown as ?.",
        ),
    ),
    "graph-differs": Wording(
        "info",
        plural(
            "The output shape of {count:,} operation differs from the compiler's in {file}: {ids}.",
            "The output shapes of {count:,} operations differ from the compiler's in {file}: "
            "{ids}.",
        ),
        N_(
            "The compiler's rules may be newer than those of Ascend Viewer; the model is not at "
            "fault."
        ),
    ),
}
