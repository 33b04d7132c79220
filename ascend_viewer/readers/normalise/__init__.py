"""What the readers' rows mean, decided once for every format.

A reader states what its files say. Everything after this stage may rely on the meanings that
`model.schema` describes, whichever file a row came from.
"""

from ascend_viewer.model.schema import in_time_order
from ascend_viewer.model.sources import Reading, Source
from ascend_viewer.readers.normalise.groups import with_group_keys
from ascend_viewer.readers.normalise.launches import with_launches_as_operators
from ascend_viewer.readers.normalise.memory import with_plausible_memory
from ascend_viewer.readers.normalise.operators import with_reported_roles, with_settled_operators
from ascend_viewer.readers.normalise.plausibility import (
    without_absurd_values,
    without_contradictions,
)
from ascend_viewer.readers.normalise.steps import with_step_marks
from ascend_viewer.readers.normalise.strays import without_stray_times
from ascend_viewer.readers.normalise.transfers import settled_transfers
from ascend_viewer.readers.normalise.workspaces import without_workspace_reservations


def normalise(reading: Reading, source: Source) -> Reading:
    reading = with_launches_as_operators(reading, source.path)
    reading = without_stray_times(reading, source.path)
    reading = without_absurd_values(reading, source.path)
    tables = with_step_marks(reading.tables)
    tables = {name: in_time_order(name, frame) for name, frame in tables.items()}
    for name, settle in (
        ("transfers", settled_transfers),
        ("allocations", without_workspace_reservations),
        ("collective_times", with_group_keys),
        ("reported_operators", with_reported_roles),
    ):
        if tables.get(name):
            tables[name] = settle(tables[name])
    reading = Reading(tables, reading.facts, list(reading.notices))
    reading = with_plausible_memory(reading, source.path)
    if tables.get("operators"):
        reading = with_settled_operators(reading, source.path)
    return without_contradictions(reading, source.path)


def checked(reading: Reading, source: Source) -> Reading:
    """Checks rows that were normalised before they were stored, and may have been changed since."""
    reading = without_absurd_values(without_stray_times(reading, source.path), source.path)
    reading = with_plausible_memory(reading, source.path)
    tables = {name: in_time_order(name, frame) for name, frame in reading.tables.items()}
    return Reading(tables, reading.facts, reading.notices)
