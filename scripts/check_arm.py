"""Hold the fused kernel under another Python to PyTorch in float64: see scripts/check_arm.

The arguments are the command that starts that Python. It runs this file without any.
"""

import pickle
import subprocess
import sys

import numpy as np

TOLERANCES = {"losses": 1e-4, "predictions": 1e-4, "weights": 1e-3}  # as in tests/test_engines.py


def trained(ensemble):
    return {
        "losses": np.array([ensemble.train(epoch, epoch) for epoch in (1, 2)]),
        "predictions": ensemble.predict("test", np.arange(2)),
        "weights": ensemble.weights(),
    }


def answer():
    from redescent.engines.fused.ensemble import FusedEnsemble
    from redescent.engines.fused.simd import LANES

    results = [trained(FusedEnsemble(*case)) for case in pickle.load(sys.stdin.buffer)]
    pickle.dump((LANES, results), sys.stdout.buffer)


def check(python):
    import torch
    from test_engines import generated, make_task

    from redescent.config.networks import Mlp
    from redescent.config.training import Training
    from redescent.engines.torch.ensemble import TorchEnsemble

    cases = [generated(seed, steps=10) for seed in range(100, 124)]
    cases += [generated(seed, steps=5, penalty=0.3) for seed in (200, 201, 212, 213)]
    for features in 1, 2, 5, 11:  # one hidden layer has operations of its own
        cases.append((Mlp(kind="mlp", width=21), make_task(Training(), 101, features)))
    sent = pickle.dumps(cases)
    done = subprocess.run([*python, __file__], input=sent, stdout=subprocess.PIPE, check=True)
    lanes, results = pickle.loads(done.stdout)
    assert lanes == 4, f"registers of {lanes} floats are not NEON's"
    worst = dict.fromkeys(TOLERANCES, 0.0)
    for (model, task), result in zip(cases, results, strict=True):
        for name, expected in trained(TorchEnsemble(model, task, torch.float64)).items():
            error = np.abs(result[name] - expected).max() / np.abs(expected).max()
            assert error < TOLERANCES[name], f"{name} off by {error:.1e}: {model}, {task.training}"
            worst[name] = max(worst[name], error)
    errors = ", ".join(f"{name} {error:.0e}" for name, error in worst.items())
    print(f"{len(cases)} networks on aarch64 match float64. Largest errors: {errors}")


if __name__ == "__main__":
    if sys.argv[1:]:
        check(sys.argv[1:])
    else:
        answer()
