"""What `gradient_penalty` adds to a step, on one core: `python -m benchmarks.penalty`."""

from dataclasses import replace
from statistics import median

from benchmarks import trainers
from benchmarks.speed import ROUNDS, Case, Trial

NAMES = "48×1, 5 in, full 100", "192×1, 11 in, full 500", "100×3, 30 in, batch 32", "100×3, tanh"


def penalised(model, task):
    training = task.training.model_copy(update={"gradient_penalty": 0.1})
    return trainers.fused(model, replace(task, training=training))


if __name__ == "__main__":
    print("| Network | Without (µs) | With (µs) | Ratio |")
    print("|---" * 4 + "|")
    for name in NAMES:
        trials = [Trial(Case(name), trainer, runs=8) for trainer in (trainers.fused, penalised)]
        rounds = [[trial.step_seconds() for trial in trials] for _ in range(ROUNDS)]
        plain, both = (1e6 * median(column) for column in zip(*rounds, strict=True))
        print(f"| {name} | {plain:.3g} | {both:.3g} | {both / plain:.1f}× |", flush=True)
