"""Running an installed program as a user would: outside the checkout, with nothing set up."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_MANUAL = Path(__file__).resolve().parents[1] / "docs"
_KEPT_VARIABLES = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE")
_LEAST_PICTURE_BYTES = 20_000  # an empty window compresses to far less
_ONE_KERNEL_CSV = """\
Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)
第一层的激活函数,Relu,AI_VECTOR_CORE,1000,5
"""
_ONE_KERNEL_SQL = """
CREATE TABLE STRING_IDS AS SELECT 1 AS id, 'Relu' AS value;
CREATE TABLE COMPUTE_TASK_INFO AS SELECT 1 AS name, 1 AS opType, 7 AS globalTaskId;
CREATE TABLE TASK AS SELECT 1000 AS startNs, 6000 AS endNs, 0 AS deviceId, 7 AS globalTaskId;
"""


def check(what: str, passed: object) -> None:
    print(f"{'ok    ' if passed else 'FAILED'} {what}", flush=True)
    if not passed:
        raise SystemExit(1)


@contextmanager
def empty_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="ascend viewer ") as folder:
        yield Path(folder).resolve()


class Trial:
    """One program, in a home folder of its own, with no Python on its PATH."""

    def __init__(self, program: Path, home: Path) -> None:
        self.program, self.home = program, home
        self.demo = home / "demo"
        self.environment = {
            name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ
        }
        self.environment |= {
            "HOME": str(home),
            "PATH": str(home),
            "LANG": "C.UTF-8",
            "ASCEND_VIEWER_CACHE": str(home / "cache"),
            "ASCEND_VIEWER_CONFIG": str(home / "config"),
        }

    def run(self, *arguments: object) -> str:
        command = [str(part) for part in (self.program, *arguments)]
        done = subprocess.run(
            command, cwd=self.home, env=self.environment, capture_output=True, timeout=300
        )
        errors = done.stderr.decode(errors="replace")
        if done.returncode or "Traceback" in errors:
            check(f"{' '.join(command)}\n{errors}", False)
        return done.stdout.decode()

    def check_commands(self) -> None:
        """These load the libraries that the program imports only on use."""
        self.run("demo", "-o", self.demo)
        info = json.loads(self.run("info", self.demo, "--json"))
        check("the demo has four ranks and a graph", len(info["ranks"]) == 4 and info["graphs"])
        check("table", "MatMulV3" in self.run("table", self.demo, "operator-types"))
        check("table across ranks", len(self.run("table", self.demo, "ranks").splitlines()) == 5)
        query = "SELECT sum(count) AS kernels FROM operator_types"
        check("sql", "2160" in self.run("sql", self.demo, query))
        self.run("table", self.demo, "steps", "-o", "steps.parquet")
        check("parquet", (self.home / "steps.parquet").read_bytes().startswith(b"PAR1"))
        self.run("report", self.demo, "-o", "report")
        check("report", (self.home / "report" / "report.html").is_file())
        symbolic = "--table s0 --table-type FLOAT --indices s1,s2 --index-type INT32 --json"
        check("gather", "s0" in self.run("gather", *symbolic.split()))

    def check_exports(self) -> None:
        """A database needs its driver, and a CSV that is not UTF-8 its codec."""
        database, sheet = self.home / "msprof_1.db", self.home / "op_summary_1.csv"
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript(_ONE_KERNEL_SQL)
        check("a database", "Relu" in self.run("table", database, "operators"))
        sheet.write_text(_ONE_KERNEL_CSV, "gb18030")
        check("a CSV in a Chinese encoding", "Relu" in self.run("table", sheet, "operators"))

    def check_sent_files(self) -> None:
        """A zipped profile under a Chinese path, as a colleague sends it; and an extract of it."""
        (folder := self.home / "性能数据").mkdir()
        archive = shutil.make_archive(str(folder / "训练"), "zip", self.demo)
        self.run("table", archive, "operator-types", "-o", table := folder / "算子.csv")
        check("a CSV from a zip in a Chinese folder", "MatMulV3" in table.read_text("utf-8"))
        self.run("extract", archive, "--step", 3, "-o", extract := folder / "a.ascend-extract")
        check("an extract", len(self.run("table", extract, "steps").splitlines()) == 2)

    def check_manual(self, installation: Path) -> None:
        """Help reads these files, and no command does."""
        files = [file for file in _MANUAL.rglob("*") if file.suffix in (".md", ".png")]
        folder = next(installation.glob("**/ascend_viewer/docs"))
        is_whole = all((folder / file.relative_to(_MANUAL)).is_file() for file in files)
        check(f"the manual has its {len(files)} pages and pictures", is_whole)

    def check_page(self, page: str) -> None:
        picture = self.home / f"{page}.png"
        self.run("screenshot", self.demo, "--page", page, "-o", picture)
        check(f"the {page} page is drawn", picture.stat().st_size > _LEAST_PICTURE_BYTES)

    def check_profile(self, path: Path) -> None:
        notices = json.loads(self.run("info", path.resolve(), "--json"))["notices"]
        errors = [notice["message"] for notice in notices if notice["severity"] == "error"]
        check(" ".join([f"{path} is read", *errors]), not errors)
