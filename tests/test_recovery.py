"""A job or Snakemake dies, and running again gives the numbers of an unbroken run.

KILLS=50 ./test tests/test_recovery.py -k random runs the long version.
"""

import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import xarray as xr
import yaml
from studies import DATA

from redescent.plan.planner import make_plan
from redescent.runtime import serial
from redescent.training import checkpoint

ROOT = Path(__file__).parents[1]
KILLS = int(os.environ.get("KILLS", 3))
HISTORY = "studies/s/history.nc"


def study(results, epochs, **config):
    training = {"epochs": epochs, "batch_size": 16, "patience": 3}
    settings = {"sample_sizes": [200], "test_size": 40, "draws": 2, "training": training}
    return config | {
        "results": str(results),
        "run": ["s"],
        "data": {"d": DATA},
        "models": {"net": {"kind": "skip", "hidden": [6, 7, 6]}},
        "studies": {"s": settings | {"data": "d", "models": ["net"]}},
    }


def execute(own):
    plan = make_plan(own)
    serial.build(plan, [HISTORY])
    return xr.load_dataset(plan.results / HISTORY)


@pytest.fixture
def interrupt(monkeypatch):
    """Run a study until it has saved its fifth epoch, and return the checkpoint."""
    monkeypatch.setenv("REDESCENT_CHECKPOINT_SECONDS", "0")

    def report(pace, epoch):
        if epoch == 5:
            raise KeyboardInterrupt

    def interrupted(own):
        with monkeypatch.context() as patch:
            patch.setattr("redescent.training.train.Pace.report", report)
            with pytest.raises(KeyboardInterrupt):
                execute(own)
        (saved,) = Path(own["results"]).rglob("*.checkpoint")
        return saved

    return interrupted


@pytest.mark.parametrize("engine", ["fused", "torch"])
def test_a_job_resumes_from_its_checkpoint(tmp_path, interrupt, capsys, engine):
    own = study(tmp_path / "broken", 8, engine=engine)
    saved = interrupt(own)
    resumed = execute(own)
    assert "Resuming after epoch 5" in capsys.readouterr().out
    assert not saved.exists()
    xr.testing.assert_equal(resumed, execute(study(tmp_path / "unbroken", 8, engine=engine)))


@pytest.mark.parametrize("fault", ["empty", "cut", "flipped", "library", "processor", "settings"])
def test_a_doubtful_checkpoint_is_not_used(tmp_path, interrupt, capsys, monkeypatch, fault):
    own = study(tmp_path / "broken", 8)
    saved = interrupt(own)
    whole = saved.read_bytes()
    if fault == "library":
        monkeypatch.setattr(checkpoint.llvmlite, "__version__", "0.1")
    elif fault == "processor":
        monkeypatch.setattr(checkpoint.llvmlite.binding, "get_host_cpu_name", lambda: "z80")
    elif fault == "settings":
        interrupt(study(tmp_path / "other", 8, seed=1)).replace(saved)
    else:
        flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
        saved.write_bytes({"empty": b"", "cut": whole[:-100], "flipped": flipped}[fault])
    again = execute(own)
    assert "Starting over" in capsys.readouterr().out
    xr.testing.assert_equal(again, execute(study(tmp_path / "unbroken", 8)))


@pytest.mark.parametrize("interval", ["0", "20"], ids=["checkpoint", "result"])
def test_a_failed_write_says_so_and_spares_the_checkpoint(tmp_path, interrupt, interval):
    own = study(tmp_path, 8)
    saved = interrupt(own)
    before = saved.read_bytes()
    (step,) = (s for s in make_plan(own).needed([HISTORY]).values() if s.checkpoint)
    done = subprocess.run(
        [sys.executable, "-m", "redescent.runtime.launch", tmp_path],
        input=step.description(),
        env=os.environ | {"PYTHONPATH": ROOT / "src", "REDESCENT_CHECKPOINT_SECONDS": interval},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.startswith("cannot write")
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == before


class Workflow:
    """Real Snakemake, on one block that trains for a few seconds."""

    def __init__(self, folder, epochs):
        self.folder, self.results = folder, folder / "results"
        self.seconds_to_checkpoint = 2
        folder.mkdir()
        (folder / "own.yaml").write_text(yaml.safe_dump(study("results", epochs)))

    def start(self):
        command = [sys.executable, "-m", "snakemake", f"results/{HISTORY}"]
        command += ["--snakefile", ROOT / "Snakefile", "--configfile", "own.yaml"]
        with (self.folder / "output").open("w") as output:
            return psutil.Popen(
                command,
                cwd=self.folder,
                env=os.environ | {"REDESCENT_CHECKPOINT_SECONDS": "0.02"},
                stderr=output,
                start_new_session=True,
            )

    def finish(self):
        assert self.start().wait(300) == 0, (self.folder / "output").read_text()
        assert not [*self.results.rglob("*.checkpoint"), *self.results.rglob(".partial*")]
        return xr.load_dataset(self.results / HISTORY)

    def await_checkpoint(self, process):
        since = time.time()
        while not any(f.stat().st_mtime > since for f in self.results.glob("runs/*.checkpoint")):
            assert process.poll() is None, (self.folder / "output").read_text()
            time.sleep(0.05)
        self.seconds_to_checkpoint = time.time() - since

    def resumed_after(self):
        (log,) = self.results.glob("logs/runs/*.log")
        return int(re.findall(r"Resuming after epoch (\d+)", log.read_text())[0])


def kill(snakemake, how):
    """Signal what a crash, a person, the kernel or a time limit would. All must then end."""
    jobs = []
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        jobs = snakemake.children(recursive=True)
        if how == "snakemake":
            snakemake.kill()
        elif how == "jobs":
            for process in jobs:
                process.kill()
        else:
            os.killpg(snakemake.pid, getattr(signal, how))
    snakemake.wait(120)
    assert not psutil.wait_procs(jobs, timeout=20)[1]


WAYS = "snakemake", "SIGINT", "SIGKILL", "jobs", "SIGTERM"


EPOCHS = 40_000


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return execute(study(tmp_path_factory.mktemp("unbroken"), EPOCHS))


@pytest.mark.parametrize("first", range(0, KILLS, len(WAYS)))
def test_kills_at_random_moments_change_no_number(tmp_path, unbroken, first):
    workflow, chance = Workflow(tmp_path / "run", EPOCHS), random.Random(first)
    for number, how in enumerate(WAYS[: KILLS - first], first):
        snakemake = workflow.start()
        if number % 3 == 2 and how != "jobs":  # also while it plans, locks and starts jobs
            time.sleep(chance.uniform(0, 1) * workflow.seconds_to_checkpoint)
        else:
            workflow.await_checkpoint(snakemake)
            time.sleep(chance.uniform(0, 0.1))
        kill(snakemake, how)
    xr.testing.assert_equal(workflow.finish(), unbroken)
    assert workflow.resumed_after() > 0


def test_the_claim_of_a_living_run_is_kept_and_its_job_does_not_outlive_it(tmp_path):
    workflow = Workflow(tmp_path / "run", 10_000_000)
    living = workflow.start()
    try:
        workflow.await_checkpoint(living)
        living.suspend()
        assert workflow.start().wait(60) == 1
        assert "another run is building s" in (workflow.folder / "output").read_text()
        kill(living, "snakemake")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(living.pid, signal.SIGKILL)
