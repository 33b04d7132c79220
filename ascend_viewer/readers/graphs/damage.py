"""What was wrong with a dump that could be read nevertheless."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ascend_viewer.model.notice import Notice


@dataclass
class Damage:
    cut_at_line: int | None = None
    skipped: int = 0
    dangling: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)

    def note_repeats(self, ids: Iterable[object]) -> None:
        self.repeated += (str(id_) for id_, uses in Counter(ids).items() for _ in range(uses - 1))

    def notices(self, file: Path) -> list[Notice]:
        notices = []
        if self.cut_at_line is not None:
            notices.append(Notice.of("graph-cut", file=file, line=self.cut_at_line))
        if self.skipped:
            notices.append(Notice.of("graph-entries-skipped", file=file, count=self.skipped))
        listed = {"graph-dangling-inputs": self.dangling, "graph-repeated-ids": self.repeated}
        for code, examples in listed.items():
            if examples:
                notices.append(Notice.of(code, file=file, count=len(examples), example=examples[0]))
        return notices
