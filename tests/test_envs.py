"""The pip list, the conda environment and pyproject.toml stay in step."""

import fcntl
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from folders import ENVIRONMENT
from packaging.requirements import Requirement
from packaging.version import Version

from redescent import storage
from scripts import check_system

ROOT = Path(__file__).parents[1]
PIP_LIST = (ROOT / "envs/requirements.txt").read_text()


def pip_pins(text):
    lines = (line.lower() for line in text.splitlines() if line and not line.startswith("#"))
    return {name: Version(version) for name, version in (line.split("==") for line in lines)}


def test_conda_has_the_python_and_the_libraries_that_jobs_get_otherwise():
    python, _, through = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())[
        "dependencies"
    ]
    assert python == f"python={(ROOT / '.python-version').read_text().strip()}"
    assert pip_pins("\n".join(through["pip"])) == pip_pins(PIP_LIST.partition("# The workflow.")[0])


def test_the_pins_satisfy_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pip = pip_pins(PIP_LIST)
    for wanted in map(Requirement, project["dependencies"]):
        assert pip[wanted.name.lower()] in wanted.specifier, wanted.name


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ("3.15.0 Linux 2.28 x86_64", None),
        ("3.15.1 Linux 2.41 aarch64", None),
        ("3.15.1 Darwin 26.0 arm64", None),
        ("3.9.6 Darwin 15 arm64", "not 3.9.6"),
        ("3.14.8 Linux 2.36 x86_64", "not 3.14.8"),
        ("3.16.0 Linux 2.36 x86_64", "not 3.16.0"),
        ("3.15.1 Linux 2.17 x86_64", "not Linux with glibc 2.17"),
        ("3.15.1 Linux  x86_64", "glibc missing"),
        ("3.15.1 Darwin 14.6 arm64", "not macOS 14.6"),
        ("3.15.1 Darwin 15.1 x86_64", "on x86_64"),
        ("3.15.1 Windows 11 AMD64", "not Windows"),
    ],
)
def test_an_unsupported_system_is_named(found, message):
    said = check_system.fault(*found.split(" "))
    assert message in said if message else said is None


def test_results_are_read_where_a_lock_cannot_be_had(tmp_path):
    """A lock that another holds stands in for a file system that has none."""
    storage.write(file := tmp_path / "a.nc", storage.Contents(attributes={"seed": 7}))
    code = f"from redescent import storage; print(storage.read_attributes('{file}')['seed'])"
    environment = {k: v for k, v in ENVIRONMENT.items() if not k.startswith("HDF5")}
    with file.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"7\n"
