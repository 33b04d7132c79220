"""How far an archive may expand."""

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError

MAX_EXPANDED_BYTES = 16 * 2**30
MAX_EXPANSION = 500
"""The most that an archive above `ALWAYS_ALLOWED_BYTES` may expand. Profiles do 5 to 50 times."""
ALWAYS_ALLOWED_BYTES = 256 * 2**20
MAX_ENTRIES = 100_000


class Allowance:
    """What an archive may expand to, together with the archives inside it."""

    def __init__(self) -> None:
        self.packed_bytes = 0
        """The size of the outermost archive."""
        self._used_bytes = 0
        self._used_entries = 0

    def use(self, size_bytes: int = 0, entries: int = 0) -> None:
        self.check(size_bytes, entries)
        self._used_bytes += size_bytes
        self._used_entries += entries

    def check(self, more_bytes: int, more_entries: int = 0) -> None:
        size_bytes = self._used_bytes + more_bytes
        if size_bytes > MAX_EXPANDED_BYTES:
            raise _too_large(_("{size} GiB").format(size=MAX_EXPANDED_BYTES // 2**30))
        if self._used_entries + more_entries > MAX_ENTRIES:
            raise _too_large(_("{count:,} files").format(count=MAX_ENTRIES))
        check_ratio(size_bytes, self.packed_bytes)


def check_ratio(size_bytes: int, packed_bytes: int) -> None:
    if size_bytes > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_bytes):
        raise _too_large(_("{ratio} times its own size").format(ratio=MAX_EXPANSION))


def _too_large(limit: str) -> ProfileError:
    message = _("it expands past the limit of {limit}. Unpack it yourself and open the folder.")
    return ProfileError(message.format(limit=limit))
