"""Nothing leaves the public surface of the release. Additions pass."""

import re

import pytest

from release.shop import RELEASED
from release.surface import PARTS


def read_released(part):
    return set((RELEASED / f"surface/{part}.txt").read_text(encoding="utf-8").splitlines())


@pytest.mark.parametrize(
    "part", [pytest.param(part, marks=[pytest.mark.dbt] if part.endswith("from-dbt") else []) for part in PARTS]
)
def test_all_that_was_released_is_still_there(shop, part):
    released = read_released(part)
    assert released
    assert sorted(released - set(PARTS[part](shop))) == []


def test_the_released_files_call_every_released_test():
    """Otherwise test_upgrade.py would not notice a change to the arguments of one."""
    files = "".join(file.read_text("utf-8") for file in RELEASED.glob("files/*/published/**/*.*"))
    tests = {line.removeprefix("test ") for line in read_released("macros") if line.startswith("test ")}
    assert tests - set(re.findall(r"\bcovenant\.(?:test_)?(\w+)[:(]", files)) == set()
