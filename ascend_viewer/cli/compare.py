"""`compare`: print what changed between profiles, ranks or steps, and gate a CI job."""

import argparse
from pathlib import Path

from ascend_viewer.cli.gate import add_gate_options, passes, require_figures
from ascend_viewer.cli.options import add_profile_options, print_notices, say
from ascend_viewer.cli.output import Output, add_output_options
from ascend_viewer.cli.rows import add_filter_option
from ascend_viewer.cli.sides import add_side_options, changes_from, sides_from
from ascend_viewer.i18n import _, paragraph
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.comparison import verdict_markdown
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.definitions.compare.catalog import BY_RUN, NAMES, checked_name, table_by
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.operators import DEFAULT_GROUPING, Comparison
from ascend_viewer.tables.definitions.compare.runs import runs_table
from ascend_viewer.tables.definitions.compare.wording import statement, sum_sentence, time_sentence
from ascend_viewer.tables.definitions.operators import GROUPINGS
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.query import Query, view_of
from ascend_viewer.tables.table import Table

REGRESSION = 3

_MOST_SUGGESTED_PAIRS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=Path, metavar="BASELINE")
    add("candidates", type=Path, nargs="+", metavar="CANDIDATE")
    add("--by", metavar="NAME", help=_("the table: {names}").format(names=", ".join(NAMES)))
    add_filter_option(parser)
    add_gate_options(parser)
    add_output_options(parser)
    add_profile_options(parser)
    add_side_options(parser)


def run(options: argparse.Namespace) -> int | None:
    has_several = len(options.candidates) > 1
    by = checked_name(options.by or (BY_RUN if has_several else DEFAULT_GROUPING))
    if has_several and by != BY_RUN:
        raise UsageError(_("Several candidates can only be compared with --by runs."))
    output = Output(options)
    sides = sides_from(options, options.baseline)
    if not has_several and all(side.has_only_graphs for side in sides):
        _compare_graphs(*sides, options=options, output=output)
        return None
    changes = changes_from(options, sides, finds_pairs=by == BY_RUN)
    # Beside another table, the sum is that of the types, and filters choose that table's rows.
    grouping = by if by in GROUPINGS else DEFAULT_GROUPING
    sums = [change.operators(grouping) for change in changes]
    if by in GROUPINGS:
        sums = [sums[0].filtered(_filters(options, sums[0]))]
        view = view_of(sums[0])
    elif options.filter and options.fail_above is not None:
        raise UsageError(_("--filter with --fail-above needs one of the operator tables."))
    else:
        shown = runs_table(changes) if has_several else table_by(changes[0], by)
        view = view_of(shown, Query(filters=_filters(options, shown)))
    print_notices(*(table.notices for table in sums))
    for change, table in zip(changes, sums, strict=True):
        require_figures(change, table, options, GROUPINGS[grouping].of_communication)
    inputs = Inputs(scope.profile for change in changes for scope in change.scopes)
    output.write(view, inputs, markdown_lead="".join(map(verdict_markdown, changes)))
    if not view:
        say(_("No row passes the filters.") if view.table else view.table.why_empty)
    outcomes = []
    for change, table in zip(changes, sums, strict=True):
        _say_verdict(change, table, has_several)
        outcomes.append(passes(change, table, options))
    for change in changes:
        change.require_durations()
    return None if all(outcomes) else REGRESSION


def _compare_graphs(*sides: Scope, options: argparse.Namespace, output: Output) -> None:
    """Two graph dumps are compared as `graph --diff` does."""
    from ascend_viewer.cli.graph import print_diff
    from ascend_viewer.tables.definitions.graphs.diff import diff_of_scopes

    if options.fail_above is not None or options.fail_step_above is not None:
        raise ProfileError(_("Graph dumps have no durations, so the limit cannot be checked."))
    found = diff_of_scopes(*sides)
    print_diff(found, output, _filters(options, found.table))


def _filters(options: argparse.Namespace, table: Table) -> list[Filter]:
    return [Filter.of_option(text, table) for text in options.filter]


def _say_verdict(change: Change, table: Comparison, is_named: bool) -> None:
    said = statement(change)
    lines = [f"{change.names[1]}: {said.title}" if is_named else said.title]
    lines += [paragraph(*said.sentences), *said.caveats, *map(time_sentence, change.other_kinds)]
    if change.step and change.verdict and change.step.percent != change.verdict.percent:
        lines.append(time_sentence(change.step))
    if table:
        lines.append(sum_sentence(table))
    if change.renamed and not change.finds_pairs:
        pairs = [f"{old}={new}" for old, new in change.renamed.items()][:_MOST_SUGGESTED_PAIRS]
        text = _("Some kernels seem to be renamed ({pairs}). --pair auto compares them as one.")
        lines.append(text.format(pairs=", ".join(pairs)))
    for line in lines:
        say(line)
