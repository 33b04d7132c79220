"""Writing files so that readers see the old one or the whole new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ascend_viewer.files.windows import rename_with_retries
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A stream that replaces `path` if the block raises nothing. Failures raise `ProfileError`."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{secrets.token_hex(6)}.tmp"
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            with path.open("wb") as stream:
                yield stream
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            yield stream
        rename_with_retries(draft.replace, target)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def unwritable(path: Path, error: Exception) -> ProfileError:
    cause = getattr(error, "strerror", None) or error
    return ProfileError(_("{path} could not be written: {cause}").format(path=path, cause=cause))
