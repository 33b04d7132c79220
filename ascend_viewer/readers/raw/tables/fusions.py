"""Fused operators, and the operators that each replaces."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.joins import pick
from ascend_viewer.columns.lists import joined_strings
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import FUSION_SIZES
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.dictionaries import Dictionaries, texts_of
from ascend_viewer.readers.raw.format.slices import in_use
from ascend_viewer.readers.raw.host.records import Host


def read_fusions(capture: Capture, host: Host) -> Frame:
    records = capture.host.slices.columns("fusion_op_info", layouts.FUSION_OP_INFO)
    models = host.calls.models
    model = pick(models.frame["item"].astype(np.int64), models.around(records), UNKNOWN)
    return Frame(
        name=capture.names.strings(records["name"]),
        model=model,
        model_name=texts_of(model, host.models.get),
        originals=originals_of(records, capture.names),
        **{size: records[size].astype(np.int64) for size in FUSION_SIZES},
    )


def originals_of(records: Frame, names: Dictionaries) -> Text:
    hashes = records["originals"]
    used = in_use(records["count"], hashes.shape[1]) & (hashes != 0)
    originals = names.strings(hashes[used]).to_arrow().dictionary_decode()
    return joined_strings(originals, used.sum(axis=1), ";")
