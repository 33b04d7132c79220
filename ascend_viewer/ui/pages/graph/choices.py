"""What a workspace keeps of the Graph page."""

from pathlib import Path

import msgspec


class Choices(msgspec.Struct):
    dump: str | None = None
    """The end of its path, so that it is found in a folder that has moved."""
    function: str | None = None
    symbols: dict[str, int] = {}
    targets: str = ""
    file_order: bool = False
    ignore_self_edges: bool = False
    fold_weights: bool = True
    collapsed: list[str] = []
    drawer_open: bool = False

    def file_among(self, files: tuple[Path, ...]) -> Path | None:
        return next((file for file in files if file.as_posix().endswith(f"/{self.dump}")), None)


def saved_path(file: Path, files: tuple[Path, ...]) -> str:
    """As many of its last parts as it takes to tell it from the other dumps."""
    count, alike = 1, [other for other in files if other.name == file.name and other != file]
    while any(other.parts[-count:] == file.parts[-count:] for other in alike):
        count += 1
    return "/".join(file.parts[-count:])
