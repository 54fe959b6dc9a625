"""The pip list, the two conda environments and pyproject.toml stay in step."""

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
PIP_NAMES = {"matplotlib-base": "matplotlib", "pytorch": "torch"}
COMPUTING = "llvmlite", "numba", "numpy", "scikit-learn", "scipy", "torch"


def pip_pins(text):
    lines = (line.lower() for line in text.splitlines() if line and not line.startswith("#"))
    return {name: Version(version) for name, version in (line.split("==") for line in lines)}


def dependencies(name):
    """Conda's own, then those that it leaves to pip."""
    *own, _, through_pip = yaml.safe_load((ROOT / "envs" / name).read_text())["dependencies"]
    return [*own, *(line.replace("==", "=") for line in through_pip["pip"])]


PIP_LIST = (ROOT / "envs/requirements.txt").read_text()
CONDA = {
    PIP_NAMES.get(name, name): Version(version)
    for name, version, *_ in (line.split("=") for line in dependencies("environment.yaml"))
}


def test_conda_has_the_libraries_that_jobs_get_from_pip():
    pip = pip_pins(PIP_LIST.partition("# The workflow.")[0])
    assert set(CONDA) == {"python", *pip}
    for name, version in pip.items():
        assert CONDA[name] <= version, f"{name}: conda-forge may lag behind, but not lead"
    for name in COMPUTING:
        assert CONDA[name].release[:2] == pip[name].release[:2], name


def test_the_cuda_variant_differs_only_in_the_build_of_pytorch():
    cpu, cuda = dependencies("environment.yaml"), dependencies("cuda.yaml")
    assert cuda == [line.replace("=cpu*", "=cuda*") for line in cpu] != cpu


def test_the_pins_satisfy_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pip = pip_pins(PIP_LIST)
    for wanted in map(Requirement, project["dependencies"]):
        name = wanted.name.lower()
        assert pip[name] in wanted.specifier, name
        assert name not in CONDA or CONDA[name] in wanted.specifier, name


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ("3.11.7 Linux 2.28 x86_64", None),
        ("3.14.0 Linux 2.41 aarch64", None),
        ("3.12.1 Darwin 26.0 arm64", None),
        ("3.9.6 Darwin 15 arm64", "not 3.9.6"),
        ("3.15.0 Linux 2.36 x86_64", "not 3.15.0"),
        ("3.12.1 Linux 2.17 x86_64", "not Linux with glibc 2.17"),
        ("3.12.1 Linux  x86_64", "glibc missing"),
        ("3.12.1 Darwin 14.6 arm64", "not macOS 14.6"),
        ("3.12.1 Darwin 15.1 x86_64", "on x86_64"),
        ("3.12.1 Windows 11 AMD64", "not Windows"),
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
