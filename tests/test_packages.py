import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"][
        "packages"
    ]
    folders = (file.parent.relative_to(ROOT) for file in (ROOT / "ascend_viewer").rglob("*.py"))
    assert set(listed) == {".".join(folder.parts) for folder in folders} | {
        "ascend_viewer.docs",
        "ascend_viewer.resources",
    }
