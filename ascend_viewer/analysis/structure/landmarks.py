"""What each kernel does in a model, told from its type by the lists in kernel_roles.toml."""

import re
import tomllib
from dataclasses import dataclass
from enum import IntEnum
from importlib import resources
from typing import Any

import numpy as np

from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.columns.text import Text
from ascend_viewer.files.config import config_folder
from ascend_viewer.i18n import _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import POINT_TO_POINT

ROLES_FILE = "kernel_roles.toml"
_GRADIENT = "gradient"
_MOST_FILE_BYTES = 1 << 16
# At level 0 a name such as aclnnMm_MatMulCommon_MemSet or Default/attention/Cast-op7 stands for the
# type. Only its last part says what the kernel does.
_AROUND_THE_TYPE = r"^aclnn[^_]*_([^_]*_)?|^.*/|[-_](op)?\d+$"


class Landmark(IntEnum):
    NONE = 0
    OPTIMIZER = 1
    PROLOG = 2
    MOE = 3
    ATTENTION = 4
    NORM = 5
    FFN = 6
    ACTIVATION = 7
    PRODUCT = 8
    CONVOLUTION = 9
    SOFTMAX = 10
    EMBEDDING = 11
    SAMPLING = 12
    SEND_OR_RECEIVE = 13


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The `Landmark` of each of the rank's operators, and whether it computes a gradient."""

    landmark: np.ndarray
    is_gradient: np.ndarray
    type: Text
    """The type or, without one, the part of the name that stands for it."""
    notices: tuple[Notice, ...]

    def are(self, *landmarks: Landmark) -> np.ndarray:
        return is_one_of(self.landmark, *landmarks)


def is_one_of(landmark: np.ndarray, *wanted: Landmark) -> np.ndarray:
    found = landmark == np.int8(wanted[0])
    for other in wanted[1:]:
        found |= landmark == np.int8(other)
    return found


@per_rank
def landmarks_of(rank: Rank) -> Landmarks:
    names = types_or_names(rank)
    labels = Text(np.arange(len(names.values)), names.values)
    types = labels.without(_AROUND_THE_TYPE)
    lists, notices = _role_lists()
    plain_types, plain_names = types.without("_"), labels.without("_")
    landmark, is_gradient = np.zeros(len(labels), np.int8), np.zeros(len(labels), bool)
    for role, parts in reversed(lists):
        pattern = "(?i)" + "|".join(re.escape(part.replace("_", "")) for part in parts)
        if role == _GRADIENT:
            is_gradient |= plain_names.matches(pattern)
        else:
            landmark[plain_types.matches(pattern)] = Landmark[role.upper()]
    landmark, is_gradient = names.spread(landmark, Landmark.NONE), names.spread(is_gradient, False)
    collectives = np.flatnonzero(rank.operators["is_communication"])
    landmark[collectives] = names[collectives].matches(POINT_TO_POINT) * Landmark.SEND_OR_RECEIVE
    is_gradient[collectives] = False
    is_gradient &= landmark != np.int8(Landmark.OPTIMIZER)
    return Landmarks(landmark, is_gradient, Text.coded(names.codes, types), notices)


def _role_lists() -> tuple[list[tuple[str, list[str]]], tuple[Notice, ...]]:
    """Returns each role with the name fragments that mark it, the user's before our own."""
    built_in = resources.files("ascend_viewer.resources").joinpath(ROLES_FILE)
    lists = _lists_in(tomllib.loads(built_in.read_text("utf-8")))
    path = config_folder() / ROLES_FILE
    try:
        if path.stat().st_size > _MOST_FILE_BYTES:
            raise ValueError(_("it is larger than 64 KiB"))
        return _lists_in(tomllib.loads(path.read_text("utf-8-sig"))) + lists, ()
    except FileNotFoundError:
        return lists, ()
    except (OSError, ValueError, RecursionError) as error:
        return lists, (Notice.of("roles-unreadable", file=str(path), cause=str(error)),)


def _lists_in(document: dict[str, Any]) -> list[tuple[str, list[str]]]:
    """Parses a roles file. It may omit the heading `[roles]`, and give one string for a list."""
    roles = [_GRADIENT, *(role.name.lower() for role in Landmark)][:-1]
    lists = []
    for key, value in document.items():
        if isinstance(value, dict) and key.lower() == "roles":
            lists += _lists_in(value)
            continue
        if key.lower() not in roles:
            message = _("{role} is no role. The roles are: {roles}")
            raise ValueError(message.format(role=key, roles=", ".join(roles)))
        parts = value if isinstance(value, list) else [value]
        if not all(isinstance(part, str) and part.strip("_ ") for part in parts):
            raise ValueError(_("{role} must list parts of kernel types in quotes").format(role=key))
        lists += [(key.lower(), [part.strip() for part in parts])] if parts else []
    return lists
