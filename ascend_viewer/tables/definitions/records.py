"""The decoded records of one kind. A column's key is the field's name, and its title follows."""

from functools import partial

import numpy as np

from ascend_viewer.analysis.scoping import starting_in
from ascend_viewer.columns.frame import Values, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operator_columns import START
from ascend_viewer.tables.fields import table_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

FIELD_TITLES = (
    N_("Compute"), N_("Dispatch"), N_("Duration"), N_("Total"),
    N_("Ticks"), N_("Thread"), N_("Level"), N_("File"), N_("Name"), N_("Item"), N_("Request"),
    N_("Direction"), N_("Index"), N_("Format"), N_("Data Type"), N_("Shape"), N_("Device"),
    N_("Stream"), N_("Task"), N_("Flips"), N_("Type"), N_("Kernel"), N_("Count"), N_("Contexts"),
    N_("Input Bytes"), N_("Output Bytes"), N_("Weight Bytes"), N_("Workspace Bytes"),
    N_("Total Bytes"), N_("Originals"), N_("Model Name"), N_("Model"), N_("Tag"), N_("Group"),
    N_("Local Rank"), N_("Remote Rank"), N_("Rank Count"), N_("Workflow Mode"), N_("Plane"),
    N_("Context"), N_("Notify"), N_("Stage"), N_("Role"), N_("Source Address"),
    N_("Target Address"), N_("Bytes"), N_("Reduce"), N_("Link"), N_("Transport"), N_("Address"),
    N_("Used Bytes"), N_("Device Type"), N_("Unverified"), N_("Workers"), N_("Task Type"),
    N_("Op Type"), N_("Mix Ratio"), N_("Attribute Type"), N_("Attribute"), N_("Flags"),
    N_("Algorithm"), N_("Total Allocated"), N_("Total Reserved"), N_("Destroyed"),
    N_("Original Stream"), N_("First Node"), N_("Last Node"), N_("Parent"), N_("Rank"),
    N_("User Rank"), N_("Streams"), N_("Event"), N_("Block"), N_("Sub Block"), N_("Cycles"),
    N_("Core"), N_("Iteration"), N_("Point"), N_("State"), N_("Value"), N_("Quantity"),
    N_("Module"), N_("Hash"), N_("Wide"), N_("Style"), N_("Segment"), N_("Process"),
    N_("User Thread"), N_("Category"), N_("Begin"), N_("End"), N_("Domain"), N_("Text"),
    N_("Argument Bytes"), N_("Input Shapes"), N_("Unit"), N_("Master"), N_("Edge"),
    N_("Kernel Stream"), N_("Kernel Task"), N_("Phase"), N_("Turn"), N_("Turn Count"),
    N_("Relay"), N_("Retry"), N_("Accelerator"), N_("Read Bandwidth"), N_("Write Bandwidth"),
    N_("L2 Buffer Level"), N_("Mata Level"), N_("Die"), N_("Channel"),
)  # fmt: skip
"""The titles that `_column` makes of field names, listed so that they are translated."""

_TITLES = {
    "blocks": N_("Block Num"),
    "graph": N_("Graph ID"),
    "copy_ns": N_("Memory Copy"),
    "id": "ID",
    "hf32": "HF32",
    "rdma": "RDMA",
    "ddr_bytes": "DDR",
    "hbm_bytes": "HBM",
    "aicpu_stream": N_("AI CPU Stream"),
    "estimated_us": N_("Estimated Time"),
    "read_ost": N_("Reads Outstanding"),
    "write_ost": N_("Writes Outstanding"),
}
_HIDDEN = {"ticks", "file", "workflow_mode", "stage", "estimated_us", "sub_block"}


def records_table(kind: str) -> TableSpec:
    name = RECORDS_PREFIX + kind
    return TableSpec(name, kind, partial(_records, name=name))


def _records(scope: Scope, name: str) -> Table:
    """Lists the records that lie in the scope. A kind without times is listed whole."""
    records, rows = scope.rank.table(name), None
    fields = {field: _column(field, records[field]) for field in records}
    time = "time_ns" if "time_ns" in records else "start_ns"
    if time in records and known(records[time]).any():
        records = records.assign(start_ns=records[time])
        rows = np.flatnonzero(starting_in(scope, records[time]))
    why = _("The capture holds no complete record of this kind in the chosen step or time range.")
    return table_of(scope, fields, records, why, rows=rows)


def _column(field: str, values: Values) -> Column:
    if field in ("time_ns", "start_ns"):
        return Column("time", N_("Time"), Kind.MILLISECONDS, help=START.help)
    if field.endswith("_ns"):
        key = field.removesuffix("_ns")
        return Column(key, _TITLES.get(field, key.title()), Kind.MICROSECONDS)
    title = _TITLES.get(field) or field.replace("_", " ").title()
    column = partial(Column, field, title, hidden=field in _HIDDEN)
    if isinstance(values, Text):
        return column(is_shape="shape" in field, is_name=field == "name")
    if field.endswith(("bytes", "allocated", "reserved")):
        return column(Kind.BYTES)
    if field.startswith("counter_") or field == "cycles":
        return column(Kind.COUNT, adds_up=True)
    if field.endswith("_us"):
        return column(Kind.NUMBER, unit="µs")
    kind = {"b": Kind.FLAG, "f": Kind.NUMBER}.get(values.dtype.kind, Kind.ID)
    return column(kind, is_address=field.endswith("address") or field == "notify")
