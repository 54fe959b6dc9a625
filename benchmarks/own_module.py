"""Time a plain MLP through the API, built in and as a module: `python -m benchmarks.own_module`."""

import tempfile
import time
from itertools import pairwise
from statistics import median

from torch import nn

import redescent

# name: width, hidden layers, inputs, training rows, draws, training
CASES = {
    "16×1, 5 in, full 100": (16, 1, 5, 100, 64, {"epochs": 1000}),
    "64×2, 10 in, batch 32": (64, 2, 10, 320, 16, {"epochs": 300, "batch_size": 32}),
    "512×3, 50 in, batch 128": (512, 3, 50, 1024, 2, {"epochs": 30, "batch_size": 128}),
}
ROUNDS = 5


def mlp(inputs, width, depth):
    widths = [inputs, *[width] * depth]
    hidden = [part for a, b in pairwise(widths) for part in (nn.Linear(a, b), nn.ReLU())]
    return nn.Sequential(*hidden, nn.Linear(width, 1))


def seconds(model, inputs, rows, draws, training, engine):
    """Of the processor, for a whole study with its verdict."""
    with tempfile.TemporaryDirectory() as results:
        start = time.process_time()
        redescent.study(
            {"kind": "gaussian", "features": inputs, "noise_sd": 0.5},
            models={"net": model},
            sample_sizes=[rows],
            draws=draws,
            training=training,
            engine=engine,
            results=results,
        )
        return time.process_time() - start


def main():
    print("| Network | Built in | As a module | Ratio | As a module, on `torch` |")
    print("|---|---|---|---|---|")
    for name, (width, depth, *study) in CASES.items():
        built_in = {"kind": "mlp", "width": width, "depth": depth, "init": "pytorch"}
        own = {"kind": "module", "path": mlp, "arguments": {"width": width, "depth": depth}}
        rounds = [
            [seconds(model, *study, "fused") for model in (built_in, own)]
            for _ in range(ROUNDS + 1)
        ][1:]  # the first one loads libraries and the kernel
        first, second = map(median, zip(*rounds, strict=True))
        ratio, on_torch = median(b / a for a, b in rounds), seconds(own, *study, "torch")
        print(f"| {name} | {first:.2f} s | {second:.2f} s | {ratio:.2f}× | {on_torch:.1f} s |")


if __name__ == "__main__":
    main()
