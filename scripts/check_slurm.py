"""Check profiles/slurm: scripts/with-slurm .venv/bin/python scripts/check_slurm.py [CONFIG]"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import xarray as xr

ROOT = Path(__file__).parents[1]
ON_SLURM = ["--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", "1"]
ON_SLURM += ["--seconds-between-status-checks", "1", "--latency-wait", "5"]
ON_SLURM += ["--set-resources", "train_block_on_gpu:slurm_partition=gpu"]
GPU_STUDY = """
device: cuda
engine: torch
run: [tiny]
data: {plain: {kind: gaussian, features: 3, noise_sd: 0.5}}
models: {net: {kind: mlp, width: 3}}
studies:
  tiny: {data: plain, models: [net], sample_sizes: [10], draws: 40, training: {epochs: 3}}
"""


def run(config: Path, results: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [ROOT / "run", *arguments, "--configfile", config, "--config", f"results={results}"]
    return subprocess.run(command, capture_output=True, text=True)


def submitted() -> list[dict[str, str]]:
    """Every job that SLURM has received, oldest first."""
    lines = subprocess.check_output(["scontrol", "--oneliner", "show", "job"], text=True)
    jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines.split("\n") if "=" in line]
    return sorted(jobs, key=lambda job: int(job["JobId"]))


def files(results: Path) -> list[Path]:
    found = (path for path in results.rglob("*") if path.suffix in (".nc", ".csv", ".png", ".txt"))
    return sorted(path.relative_to(results) for path in found)


def check_results(config: Path, folder: Path) -> None:
    local, cluster = folder / "local", folder / "cluster"
    for results, arguments in (local, []), (cluster, ON_SLURM):
        done = run(config, results, *arguments)
        assert done.returncode == 0, done.stderr
    assert files(local) == files(cluster) != []
    for checkpoint in "prepared", "looks":  # jobs are grouped anew after each
        assert any(cluster.glob(f"{checkpoint}/*")), "the config needs a table and growing draws"
    for path in files(local):
        if path.suffix == ".nc":
            xr.testing.assert_equal(xr.load_dataset(local / path), xr.load_dataset(cluster / path))
        elif path.suffix != ".png":
            assert (local / path).read_bytes() == (cluster / path).read_bytes(), path
    jobs, blocks = submitted(), len(list(cluster.glob("runs/*.nc")))
    rounds = 1 + len([*cluster.glob("prepared/*"), *cluster.glob("looks/*")])
    assert len(jobs) <= rounds + blocks / 8, f"{blocks} short blocks took {len(jobs)} jobs"
    for job in jobs:
        assert (job["JobState"], job["Partition"]) == ("COMPLETED", "cpu"), job
        assert "TresPerJob" not in job, job
    print(f"{blocks} blocks in {len(jobs)} jobs give a local run's numbers")


def check_gpu_request(folder: Path) -> None:
    """The GPU is a mock, so the job fails, and its retry shows how the resources grow."""
    config, earlier = folder / "gpu.yaml", len(submitted())
    config.write_text(GPU_STUDY)
    done = run(config, folder / "gpu", *ON_SLURM, "--retries", "1")
    assert "`device: cuda` needs a GPU" in done.stderr, done.stderr
    first, retry = submitted()[earlier:]
    for job in first, retry:
        assert job["Partition"] == "gpu", job
        assert re.fullmatch(r"gres[:/]gpu[:=]1", job["TresPerJob"]), job
    assert megabytes(retry) == 2 * megabytes(first)
    assert minutes(retry) == 2 * minutes(first)
    print(f"A GPU job asked for {first['TresPerJob']}, then for twice the memory and time")


def megabytes(job: dict[str, str]) -> float:
    memory = job["MinMemoryNode"]
    return float(memory[:-1]) * {"M": 1, "G": 1024}[memory[-1]]


def minutes(job: dict[str, str]) -> int:
    hours, rest, _ = map(int, job["TimeLimit"].split(":"))
    return 60 * hours + rest


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "config/quick.yaml"
        check_results(config, Path(scratch))
        check_gpu_request(Path(scratch))
