"""The pip list, the two conda environments and pyproject.toml stay in step."""

import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.version import Version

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
