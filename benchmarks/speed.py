"""Time both engines against their peers, on one core: `python -m benchmarks.speed --help`."""

import argparse
import math
import os
import tempfile
import time
from dataclasses import dataclass, field
from operator import attrgetter
from statistics import median


@dataclass(frozen=True)
class Work:
    """An MLP's settings or a shipped model's name, and how it is trained."""

    model: dict | str
    features: int
    batch: int
    full: bool = False
    classes: int = 0
    training: dict = field(default_factory=lambda: {"betas": (0.9, 0.99)})


def mlp(width, depth, **more):
    return {"kind": "mlp", "width": width, "depth": depth, **more}


THESIS = "small", "medium", "large", "huge", "extreme"
MNIST_1D = {"loss": "cross_entropy", "optimizer": "sgd", "learning_rate": 0.01, "momentum": 0.9}
CASES = {
    **{name: Work(name, 5, 50) for name in THESIS},
    "4×1, 1 in, batch 8": Work(mlp(4, 1), 1, 8),
    "48×1, 5 in, full 100": Work(mlp(48, 1), 5, 100, full=True),
    "48×1, 5 in, full 200": Work(mlp(48, 1), 5, 200, full=True),
    "16×1, 11 in, full 300": Work(mlp(16, 1), 11, 300, full=True),
    "192×1, 11 in, full 500": Work(mlp(192, 1), 11, 500, full=True),
    "32×2, 10 in, full 10,000": Work(mlp(32, 2), 10, 10_000, full=True),
    "100×3, 30 in, batch 32": Work(mlp(100, 3), 30, 32),
    "100×3, tanh": Work(mlp(100, 3, activation="tanh"), 30, 32),
    "100×3, GELU": Work(mlp(100, 3, activation="gelu"), 30, 32),
    "300×4, 500 in, batch 128": Work(mlp(300, 4), 500, 128),
    "700×2, 50 in, batch 8": Work(mlp(700, 2), 50, 8),
    "2,048×1, 20 in, full 10,000": Work(mlp(2048, 1), 20, 10_000, full=True),
    "2,048×2, 500 in, batch 256": Work(mlp(2048, 2), 500, 256),
    **{
        f"MNIST-1D, {width}×2": Work(mlp(width, 2), 40, 100, classes=10, training=MNIST_1D)
        for width in (16, 47, 300)
    },
}
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
CALL_SECONDS = 0.05  # at least, so that no trainer's cost of being called counts
ROUNDS = 9


def one_core(avx2, cache):
    """Call before any numerical library is imported. Empty caches make compile times real."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    os.environ.update(OMP_NUM_THREADS="1", NUMBA_CACHE_DIR=cache, TORCHINDUCTOR_CACHE_DIR=cache)
    os.environ.update(AVX2 if avx2 else {})


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def processor_seconds(work, *arguments):
    """Without the turns of other programs."""
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def peak_meter():
    """A function that measures the FLOP/s of multiply-adds that wait for nothing."""
    import numpy as np
    from numba import njit

    from redescent.engines.fused.simd import LANES, address, load, store, vector

    @njit
    def spin(memory, turns):
        sums, factor = load(address(memory), 12, LANES, 1, 0), vector(address(memory), LANES)
        for _ in range(turns):
            sums = sums * factor + factor
        store(address(memory), sums, LANES)

    memory, turns = np.zeros(12 * LANES, np.float32), 10**7
    spin(memory, 1)
    # The best of three, as a peer's threads may still be freeing its memory.
    return lambda: (
        24 * LANES * turns / min(processor_seconds(spin, memory, turns) for _ in range(3))
    )


class Case:
    def __init__(self, name):
        from redescent.config.config import load
        from redescent.config.networks import Mlp
        from redescent.models import networks

        self.work = work = CASES[name]
        self.features, self.batch = work.features, work.batch
        self.model = load({}).models[name] if name in THESIS else Mlp(**work.model)
        layers = networks.layers(self.model, self.features, work.classes or 1)
        weights = sum(layer.outputs * (layer.inputs + layer.skip_inputs) for layer in layers)
        # Three products for each weight and row, but the inputs need no gradient.
        from_inputs = layers[0].outputs + (layers[1].outputs if layers[1].skip_inputs else 0)
        self.flops = 2 * self.batch * (3 * weights - self.features * from_inputs)
        self.steps = 1 if work.full else 4 if self.flops > 1e9 else 20
        self.ensembles = (1, 8, 64) if self.flops < 5e6 else (1, 8) if self.flops < 1e8 else (1,)
        if self.flops < 1e4:
            self.ensembles = 1, 64, 1024

    def task(self, runs):
        import numpy as np

        from redescent.config.training import Training
        from redescent.engines.ensemble import Task

        shape = runs, self.steps * self.batch, self.features
        x = np.random.default_rng(0).standard_normal(shape, np.float32)
        y, classes = np.sin(x.sum(2)), self.work.classes
        if classes:
            y = np.eye(classes, dtype=np.float32)[x[..., :classes].argmax(2)]
        training = Training(batch_size=self.batch, shuffle="none", **self.work.training)
        return Task(training, {"train": x}, y, [*range(runs)], [*range(runs)])

    def best_trials(self, trainers):
        """Each trainer at the best of its settings and of the ensemble sizes."""
        best = {}
        for name, settings in trainers.items():
            sizes = {"loop": [1], "fused": self.ensembles[-1:]}.get(name, self.ensembles)
            if name == "compile":  # compiling is slow, so it gets the size that suits vmap
                sizes = [best["vmap"].runs if "vmap" in best else self.ensembles[-1]]
            trials = (Trial(self, trainer, runs) for trainer in settings for runs in sizes)
            best[name] = min(trials, key=attrgetter("quickest"))
            if abs(best[name].loss / best["fused"].loss - 1) > 2e-3:
                raise SystemExit(f"{name} computes something else: its loss is {best[name].loss}")
        return best


class Trial:
    """One trainer on one ensemble."""

    def __init__(self, case, trainer, runs):
        task, start = case.task(runs), time.process_time()
        self.train, self.runs = trainer(case.model, task), runs
        self.loss = float(self.train(1)[0])
        first, epoch = time.process_time() - start, processor_seconds(self.train, 1)
        self.seconds_to_start = max(first - epoch, 0)
        self.epochs = math.ceil(CALL_SECONDS / epoch)
        self.steps = self.epochs * case.steps * runs
        self.quickest = min(self.step_seconds() for _ in range(3))

    def step_seconds(self):
        return processor_seconds(self.train, self.epochs) / self.steps


def report(names, chosen, avx2):
    from benchmarks.trainers import ENGINES, peers

    trainers, peak = ENGINES | {name: peers(avx2)[name] for name in chosen}, peak_meter()
    flops = median(peak() for _ in range(ROUNDS))
    print(f"Multiply-add peak: {flops / 1e9:.0f} GFLOP/s. µs per step and run (s to start):\n")
    print("| Network |", " | ".join(trainers), "| `fused` over the fastest peer | Of peak |")
    print("|---" * (len(trainers) + 3) + "|")
    for name in names:
        best = (case := Case(name)).best_trials(trainers)
        # In turns, so that a slow spell of the machine falls on all alike.
        meters = {"peak": peak} | {k: trial.step_seconds for k, trial in best.items()}
        rounds = [{k: measure() for k, measure in meters.items()} for _ in range(ROUNDS)]
        medians = {k: median(one[k] for one in rounds) for k in meters}
        cells = [
            f"{float(f'{1e6 * medians[k]:.3g}'):,g} ({trial.seconds_to_start:.0f})"
            for k, trial in best.items()
        ]
        ours, fastest = medians["fused"], min(medians[peer] for peer in chosen)
        shares = f"{fastest / ours:.1f}×", f"{case.flops / ours / medians['peak']:.0%}"
        print("|", " | ".join([name, *cells, *shares]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--avx2", action="store_true", help="keep every trainer off AVX-512")
    parser.add_argument("--only", default="", help="only networks whose name holds this text")
    choices = ["loop", "vmap", "compile", "jax"]
    parser.add_argument("--peers", nargs="+", default=choices, choices=choices)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        one_core(options.avx2, cache)
        names = [name for name in CASES if options.only in name]
        report(names, options.peers, options.avx2)
