import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

PROJECT = Path(__file__).parents[3]


def test_no_torch_is_allowed_past_the_one_that_the_tests_run():
    """The engine calls private operators, which any minor version may change."""
    dependencies = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    (allowed,) = (need.specifier for need in map(Requirement, dependencies) if need.name == "torch")
    tested = Version(re.search(r"^torch==(.+)$", (PROJECT / "constraints.txt").read_text(), re.MULTILINE)[1])
    assert tested in allowed
    assert f"{tested.major}.{tested.minor + 1}" not in allowed
