"""Processes and machines that share Numba's cache."""

import getpass
from types import FunctionType

import numpy as np
from filelock import FileLock
from numba import config, njit

from redescent.engines import compiling


def add_one(values):
    values[0] += 1


def test_a_held_lock_delays_only_a_cold_cache_and_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(compiling, "LONGEST_WAIT", 0.1)
    values = np.zeros(1)
    with FileLock(tmp_path / f"redescent-{getpass.getuser()}.lock"):
        compiling.compiled_once(njit(cache=True)(add_one))(values)
        assert "Waiting up to 0.1 s" in capsys.readouterr().err
        compiling.compiled_once(njit(cache=True)(add_one))(values)
        assert not capsys.readouterr().err
    assert values[0] == 2


def test_two_processors_share_no_file_of_the_cache(tmp_path, monkeypatch):
    """Nodes of a cluster share the cache but not the lock, so each may find the cache empty."""
    names = []
    for processor in "haswell", "generic":
        monkeypatch.setattr(config, "CPU_NAME", processor)
        monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / processor))
        compiling.cached()(FunctionType(add_one.__code__, globals()))(np.zeros(1))
        names.append({path.name for path in (tmp_path / processor).rglob("*.nb?")})
    assert len(names[0]) == len(names[1]) == 2
    assert not names[0] & names[1]
