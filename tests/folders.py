"""A user's working folder, in which real Snakemake and the API run."""

import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import warm
import xarray as xr
import yaml

from redescent.__main__ import launch

ROOT = Path(__file__).parents[1]
# As on a user's machine, Python caches bytecode.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT["PYTHONPATH"] = str(ROOT / "src")
NAMED_BY_DIGEST = "runs", "calibrations", "prepared", "draws", "looks", "inputs", "logs", ".ledger"


def config(data=None, **study):
    """A study `s` of least squares, which trains in no time."""
    usual = {"data": "d", "models": ["line"], "sample_sizes": [20], "test_size": 20, "draws": 5}
    return {
        "run": ["s"],
        "data": {"d": data or {"kind": "gaussian", "features": 3, "snr": 2}},
        "models": {"line": {"kind": "least_squares", "features": [1, 2, 3]}},
        "studies": {"s": usual | study},
    }


def jobs(output):
    """Counts by rule, from the table that a run starts with."""
    table = output.partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"(\w+) +(\d+)\n", table)}


class Folder:
    def __init__(self, path, own=None):
        self.path, self.results = path, path / "results"
        path.mkdir(exist_ok=True)
        self.configure(own or config())

    def configure(self, own):
        (self.path / "redescent.yaml").write_text(yaml.safe_dump(own))

    def python(self, *arguments, **options):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=self.path, env=ENVIRONMENT, **output, **options)

    def attempt(self, *arguments, **options):
        if options:
            return self.python("-m", "redescent", "run", *arguments, **options)
        with chdir(self.path):
            return self.snakemake(*launch([*map(str, arguments)]))

    def snakemake(self, *arguments):
        return warm.snakemake(arguments, self.path, ENVIRONMENT)

    def run(self, *arguments):
        """What Snakemake prints."""
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def stamps(self):
        """Every file and folder but Snakemake's own, with its time."""
        found = (path for path in self.path.rglob("*") if ".snakemake" not in path.parts)
        return {str(path.relative_to(self.path)): path.stat().st_mtime_ns for path in found}

    def contents(self):
        """The results that have fixed names."""
        names = (path.relative_to(self.results) for path in self.results.rglob("*.*"))
        return {
            str(name): _contents(self.results / name)
            for name in names
            if not set(name.parts) & set(NAMED_BY_DIGEST) and (self.results / name).is_file()
        }


def _contents(file):
    if file.suffix == ".nc":
        return {k: v.values.astype(str).tolist() for k, v in xr.load_dataset(file).items()}
    return None if file.suffix == ".pdf" else file.read_bytes()  # a PDF holds its date
