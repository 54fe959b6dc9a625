"""A process that is stuck while it compiles holds nobody up for long."""

import getpass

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
