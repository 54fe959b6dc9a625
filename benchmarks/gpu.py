"""Check the torch engine on a GPU and time it beside its peers: `python -m benchmarks.gpu`."""

import argparse
import math
import os
import tempfile
import time
from contextlib import redirect_stdout
from dataclasses import replace
from statistics import median

import torch

from benchmarks import trainers
from benchmarks.speed import CALL_SECONDS, Case, seconds
from redescent.engines.torch.device import find_device
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.errors import InputError
from redescent.plan.planner import make_plan
from redescent.runtime import serial, workers

RUNS = {
    "small": 512,
    "huge": 64,
    "extreme": 32,
    "48×1, 5 in, full 200": 128,
    "MNIST-1D, 300×2": 32,
    "300×4, 500 in, batch 128": 32,
    "2,048×2, 500 in, batch 256": 8,
}
TRAINERS = {"torch": trainers.torch_engine, "vmap": trainers.torch_vmap, "jax": trainers.jax_scan}
CHECKED_STEPS, TOLERANCE, ROUNDS = 8, 2e-3, 5

# name: data, model, n, draws, epochs, batch size
JOBS = {
    "48×1": ("friedman", {"width": 48}, 200, 128, 10_000, "full"),
    "1,024×2": ("friedman", {"width": 1024, "depth": 2}, 500, 16, 2000, "full"),
    "MNIST-1D, 300×2": ("digits", {"width": 300, "depth": 2}, 4000, 16, 200, 100),
    "extreme": ("experiment1", "extreme", 1000, 32, 50, 50),
}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def time_steps(name, device):
    case = Case(name)
    task = replace(case.task(RUNS[name]), device=device)
    checked = math.ceil(CHECKED_STEPS / case.steps)
    exact = TorchEnsemble(case.model, case.task(1), torch.float64).train(1, checked)[0]
    trains, starts, errors = {}, {}, {}
    for who, trainer in TRAINERS.items():
        start = time.perf_counter()
        trains[who] = trainer(case.model, task)
        errors[who] = abs(trains[who](checked)[0] / exact - 1)
        starts[who] = time.perf_counter() - start
        if not errors[who] < TOLERANCE:
            raise SystemExit(f"{who}'s loss on {name} is off by {errors[who]:.2%}")
    epochs = {who: math.ceil(CALL_SECONDS / seconds(train, 1)) for who, train in trains.items()}
    rounds = [{who: seconds(trains[who], epochs[who]) for who in trains} for _ in range(ROUNDS)]
    step = {who: median(one[who] for one in rounds) / epochs[who] / case.steps for who in trains}
    cells = [f"{1e6 * step[who]:,.0f} ({starts[who]:.0f})" for who in trains]
    ratio = min(step["vmap"], step["jax"]) / step["torch"]
    rate = RUNS[name] * case.flops / step["torch"] / 1e12
    row(name, RUNS[name], *cells, f"{ratio:.1f}×", f"{rate:.2g}", f"{errors['torch']:.0e}")


def planned(name, **settings):
    """A plan of one study, and its training steps."""
    data, model, n, draws, epochs, batch = JOBS[name]
    models = {"own": {"kind": "mlp"} | model} if isinstance(model, dict) else {}
    study = {"data": data, "models": [*models] or [model], "sample_sizes": [n], "draws": draws}
    study["training"] = {"epochs": epochs, "batch_size": batch}
    settings |= {"data": {"digits": {"kind": "mnist1d"}}, "models": models}
    plan = make_plan(settings | {"studies": {"timed": study}, "run": ["timed"]})
    steps = plan.needed(["studies/timed/history.nc"]).values()
    return plan, [step for step in steps if step.rule.startswith("train_block")]


def time_job(name, device):
    with tempfile.TemporaryDirectory() as results, redirect_stdout(None):
        plan, steps = planned(name, results=results, device=device, engine="torch")
        serial.build(plan, [path for step in steps for path in step.inputs])
        took = sum(seconds(workers.run, step, plan.results) for step in steps)
    expected = (sum(step.seconds for step in each) for each in (steps, planned(name)[1]))
    chosen = planned(name, device="cuda")[1][0].settings["block"].device
    row(name, *JOBS[name][2:], f"{took:.1f}", *(f"{value:,.0f}" for value in expected), chosen)


def true_float32():
    """Both libraries can round a product's factors to 10 bits, and JAX does by default."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # JAX would take most of the card
    import jax

    jax.config.update("jax_default_matmul_precision", "highest")
    torch.set_float32_matmul_precision("highest")
    return jax


def report(device, only):
    jax = true_float32()
    if find_device(device).type == "cuda" and jax.default_backend() != "gpu":
        raise InputError("JAX finds no GPU; install its CUDA build")
    print(f"{jax.devices()[0].device_kind}, PyTorch {torch.__version__}, JAX {jax.__version__}")
    print("µs per step of all runs (s to start):")
    header("Network", "Runs", *TRAINERS, "Over the faster peer", "TFLOP/s", "Off float64")
    for name in RUNS:
        if only in name:
            time_steps(name, device)
    sizes = "Job", "n", "Runs", "Epochs", "Batch"
    header(*sizes, "Seconds", "Expected", "Expected on a core", "`device: cuda` takes")
    for name in JOBS:
        if only in name:
            time_job(name, device)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="only networks whose name holds this text")
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    try:
        report(**vars(parser.parse_args()))
    except InputError as error:
        raise SystemExit(error) from None
