"""Sweeps of random features against a loop of SciPy's fastest least-squares solver.

    OMP_NUM_THREADS=1 python -m benchmarks.random_features [draws]

Ours is all of `redescent.study`: simulating, fitting, the effective parameters, saving and the
verdict. The loop only fits and scores, and makes each draw's features once for all widths.
Times are of the processor, after a first small study.
"""

import sys
import tempfile
import time

import numpy as np
from scipy.linalg import lstsq

import redescent

TEST_ROWS = 2000
WIDE = 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1, 1.1, 1.25, 1.5, 2, 3, 5
NARROW = 0.5, 0.75, 0.9, 1, 1.1, 1.25, 1.5, 2
SWEEPS = [
    ("relu", 10, 1000, WIDE),
    ("tanh", 30, 800, WIDE),
    ("fourier", 5, 800, WIDE),
    ("relu", 10, 1000, NARROW),
]
"""The activation, the inputs, n, and the widths as multiples of n."""
ACTIVATIONS = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh, "fourier": np.cos}


def ours(activation, inputs, n, widths, draws):
    with tempfile.TemporaryDirectory() as folder:
        redescent.study(
            {"kind": "gaussian", "features": inputs, "noise_sd": 0.5},
            models={"m": {"kind": "random_features", "activation": activation, "features": widths}},
            sample_sizes=[n],
            test_size=TEST_ROWS,
            draws=draws,
            results=folder,
        )


def loop(activation, inputs, n, widths, draws):
    random, errors = np.random.default_rng(0), []
    for _ in range(draws):
        x = random.standard_normal((n + TEST_ROWS, inputs))
        y = x.sum(1) / np.sqrt(inputs) + 0.5 * random.standard_normal(len(x))
        layer = random.standard_normal((inputs, max(widths))) / np.sqrt(inputs)
        features = ACTIVATIONS[activation](x @ layer + random.standard_normal(max(widths)))
        for width in widths:
            weights = lstsq(features[:n, :width], y[:n], lapack_driver="gelsy")[0]
            errors.append(np.mean((features[n:, :width] @ weights - y[n:]) ** 2))
    return errors


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 8
    ours("relu", 5, 20, [10, 20, 40], draws)
    print("| Activation | Inputs | n | Widths | Loop | Ours | Speed-up |")
    for activation, inputs, n, multiples in SWEEPS:
        widths = [round(n * multiple) for multiple in multiples]
        peer, own = (seconds(way, activation, inputs, n, widths, draws) for way in (loop, ours))
        sweep = f"{activation} | {inputs} | {n} | {len(widths)}, {widths[0]} to {widths[-1]}"
        print(f"| {sweep} | {peer:.1f} s | {own:.1f} s | {peer / own:.1f}× |", flush=True)
