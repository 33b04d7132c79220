"""A job's time by pipeline stage and by communication group."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.communication.details import listed_numbers
from ascend_viewer.analysis.communication.split import PARTS
from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import job_of
from ascend_viewer.tables.definitions.ranks.breakdown import (
    LIMITING,
    SPLIT,
    STAGE,
    notices_of,
    ranks_table,
)
from ascend_viewer.tables.definitions.steps import COMPUTING, FREE, NOT_OVERLAPPED, TOTAL
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec, no_rows

_MEAN = N_("The mean over the open ranks that have it.")
_STAGE_TIMES = tuple(
    replace(column, help=_MEAN, adds_up=False)
    for column in (TOTAL, COMPUTING, FREE, NOT_OVERLAPPED)
)
_STAGE_COLUMNS = (
    replace(STAGE, is_name=True),
    Column("ranks", N_("Ranks")),
    replace(LIMITING, help=N_("The other stages wait for this one.")),
    *_STAGE_TIMES,
    SPLIT[2],
    Column(
        "stageWait",
        N_("Wait in Collectives"),
        Kind.MICROSECONDS,
        help=N_("The part of the late-rank wait that lies in collectives of several stages."),
    ),
    Column(
        "bubble",
        N_("Bubble"),
        Kind.PERCENT,
        help=N_("Both waits for other stages, as a share of the end-to-end time."),
    ),
)
_GROUP_COLUMNS = (
    Column(
        "group",
        N_("Group"),
        help=N_(
            "The role of the groups, such as tp, dp or pp, or else the last three digits of one "
            "group's hash."
        ),
    ),
    Column("size", N_("Group Size"), Kind.COUNT),
    Column(
        "ranks",
        N_("Rank Count"),
        Kind.COUNT,
        help=N_("The open ranks with exposed time in such a group. Times are means over them."),
    ),
    replace(NOT_OVERLAPPED, help=_MEAN, adds_up=False),
    *SPLIT,
)


def stages_table(scope: Scope) -> Table:
    job, ranks = job_of(scope), ranks_table(scope)
    between_ns = np.array([job.split(place).between_stages_ns for place in range(len(ranks))])
    rows = ranks.data.assign(stageWait=where_known(between_ns, known(ranks.data["pipelineWait"])))
    rows, data = rows.take(known(rows["stage"])), no_rows(_STAGE_COLUMNS)
    if rows:
        stages = group_rows(rows["stage"])
        means = {
            key: _means(stages, rows[key])
            for key in ("pipelineWait", "stageWait", *(c.key for c in _STAGE_TIMES))
        }
        limiting = [limit.stage for limit in job.limits if limit.stage is not None]
        data = Frame(
            means,
            stage=stages.first(rows["stage"]),
            ranks=Text.of(
                listed_numbers(np.sort(rows["rank"][part]).tolist()) for part in stages.rows()
            ),
            limiting=np.isin(stages.first(rows["stage"]), limiting),
            bubble=100
            * sum(stages.mean(rows[key]) for key in ("pipelineWait", "stageWait"))
            / stages.mean(rows["total"]).clip(1),
        )
    why_empty = _(
        "No pipeline was found. Stages come from profiler_metadata.json, or from the sends and "
        "receives of all its ranks."
    )
    return Table(_STAGE_COLUMNS, data, notices=ranks.notices, why_empty=why_empty, scope=scope)


def groups_table(scope: Scope) -> Table:
    job, data = job_of(scope), no_rows(_GROUP_COLUMNS)
    splits = (job.split(place).executions for place in range(len(job.summaries)))
    wanted = ("rank", "role", "group", "group_size", *PARTS)
    if parts := [executions.select(*wanted) for executions in splits if executions]:
        executions = Frame.concat(parts)
        names = executions["role"].fill(executions["group"])
        groups = group_rows(names)
        counts = np.bincount(groups.ids[group_rows(names, executions["rank"]).first_rows])
        means = {
            c.key: groups.sum(executions[part]) // counts
            for c, part in zip(SPLIT, PARTS, strict=True)
        }
        data = Frame(
            means,
            group=groups.first(names),
            size=groups.max(executions["group_size"]),
            ranks=counts,
            notOverlapped=np.sum([*means.values()], axis=0),
        )
        data = data.take(stable_order(-data["notOverlapped"]))
    return Table(
        _GROUP_COLUMNS,
        data,
        sort="notOverlapped",
        descending=True,
        notices=notices_of(job.summaries),
        why_empty=_("No collective in scope ran without a kernel beside it."),
        scope=scope,
    )


def _means(groups: Groups, values: np.ndarray) -> np.ndarray:
    counts = groups.sum(known(values))
    return where_known(groups.sum(values) // counts.clip(1), counts > 0)


TABLES = (
    TableSpec("stages", N_("Stages"), stages_table, across_ranks=True),
    TableSpec("communication-groups", N_("Groups"), groups_table, across_ranks=True),
)
