"""constraints.txt holds the versions that the image and `make test` install."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "constraints.txt").read_text()
PLATFORMS = [("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "AMD64")]


def pins():
    return [Requirement(line) for line in TEXT.splitlines() if not line.startswith("#")]


def applying(requirements, environment):
    return [each for each in requirements if not each.marker or each.marker.evaluate(environment)]


def test_every_line_is_one_exact_version_and_none_names_a_host():
    assert {tuple(clause.operator for clause in pin.specifier) for pin in pins()} == {("==",)}
    assert "://" not in TEXT


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize(("system", "machine"), PLATFORMS)
def test_every_dependency_is_locked_at_a_version_that_pyproject_allows(system, machine, python):
    environment = {
        "sys_platform": system,
        "platform_machine": machine,
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    locked = {
        pin.name: str(pin.specifier).removeprefix("==") for pin in applying(pins(), environment)
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    wanted = applying([Requirement(line) for group in groups for line in group], environment)

    def is_met(requirement):
        version = locked.get(canonicalize_name(requirement.name))
        return version is not None and version in requirement.specifier

    unmet = [str(each) for each in wanted if each.name != project["name"] and not is_met(each)]
    assert unmet == [], "run `make lock`"
