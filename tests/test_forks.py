"""A job that the server forks behaves like one in a process of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from redescent.plan.blocks import ENGINES
from redescent.runtime import digests
from redescent.runtime.launch import SERVER
from redescent.runtime.step import Step

SOURCE = Path(__file__).parents[1] / "src"
OWNER = f"""
import os, pathlib
from redescent.runtime import forks
forks.start(pathlib.Path({str(SOURCE)!r}))
print(os.environ[forks.SERVER], flush=True)
input()
"""
STEPS = """
import os, signal, time

def parent(): return str(os.getppid())
def fault(): print("so far"); return 1 / 0
def killed(): os.kill(os.getpid(), signal.SIGKILL)
def endless(): print(os.getpid(), flush=True); time.sleep(600)
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")


class Run:
    """Stands in for Snakemake."""

    def __init__(self, folder):
        self.folder, self.environment = folder, os.environ | {"PYTHONPATH": str(SOURCE)}
        self.owner = self.python("-c", OWNER)
        self.address = Path(self.owner.stdout.readline().strip())
        self.environment |= {SERVER: str(self.address), "OMP_NUM_THREADS": "1"}
        (self.server,) = self.owner.children()

    def python(self, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return psutil.Popen([sys.executable, *arguments], env=self.environment, text=True, **pipes)

    def plan(self, function):
        digests.forget()
        return Step("test", f"own_steps:{function}", ["out.txt"]).description()

    def start(self, description):
        launcher = self.python("-m", "redescent.runtime.launch", "results")
        print(description, file=launcher.stdin, flush=True)
        return launcher

    def finish(self, description):
        launcher = self.start(description)
        log = launcher.communicate(timeout=60)[0]
        return launcher.returncode, log

    def result(self, function):
        assert self.finish(self.plan(function)) == (0, "")
        return (self.folder / "results/out.txt").read_text()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_steps.py").write_text(STEPS)
    run = Run(tmp_path)
    yield run
    run.owner.communicate("\n")
    digests.forget()


def has_ended(process):
    deadline = time.monotonic() + 20
    try:
        while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.05)
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_jobs_are_forked_unless_they_want_threads_or_the_server_has_gone(run):
    assert run.result("parent") == str(run.server.pid)
    run.environment["OMP_NUM_THREADS"] = "2"
    assert run.result("parent") == str(os.getpid())
    run.environment["OMP_NUM_THREADS"] = "1"
    run.server.kill()
    assert has_ended(run.server)
    assert run.result("parent") == str(os.getpid())


def test_only_our_own_code_on_a_cpu_may_be_forked():
    train, engine = "redescent.training.train:train", ENGINES["torch"]
    assert Step("train_block", train, imports=[engine]).may_fork
    assert not Step("train_block_on_gpu", train, imports=[engine]).may_fork
    assert not Step("train_block", train, imports=[engine, "mine:Net"]).may_fork
    assert not Step("train_block", train, imports=["sklearn.ensemble.BaggingRegressor"]).may_fork


def test_a_failure_reaches_the_log_and_spares_later_jobs(run):
    status, log = run.finish(run.plan("fault"))
    assert status == 1
    assert "so far" in log
    assert "ZeroDivisionError" in log
    status, log = run.finish(run.plan("killed"))
    assert status == 1
    assert "was killed" in log
    assert run.result("parent") == str(run.server.pid)


def test_an_edit_is_noticed_though_the_server_has_seen_the_code(run):
    planned = run.plan("parent")
    assert run.finish(planned) == (0, "")
    (run.folder / "own_steps.py").write_text("def parent(): return 'edited'")
    status, log = run.finish(planned)
    assert status == 1
    assert "has been edited" in log
    assert run.result("parent") == "edited"


def test_a_fork_ends_with_its_launcher(run):
    launcher = run.start(run.plan("endless"))
    fork = psutil.Process(int(launcher.stdout.readline()))
    launcher.kill()
    launcher.communicate()
    assert has_ended(fork)


@pytest.mark.parametrize("how", ["kill", "finish"])
def test_the_server_is_private_and_ends_with_its_owner(run, how):
    assert run.address.parent.stat().st_mode & 0o077 == 0
    if how == "kill":
        run.owner.kill()
    else:
        print(file=run.owner.stdin, flush=True)
    run.owner.wait(20)
    assert has_ended(run.server)
    assert not run.address.parent.exists()
