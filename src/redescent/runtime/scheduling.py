"""What a scheduler should know of a step: how urgent it is, and what to ask a cluster for."""

import math

from redescent.plan.steps import Plan
from redescent.runtime.step import Step

OVERHEAD_MEGABYTES = 500  # a cluster's job also holds two Snakemake processes
SHORT_SECONDS, QUICK_STUDY_SECONDS = 60, 300
FIRST = 10**6


def megabytes(step: Step) -> int:
    return OVERHEAD_MEGABYTES + step.memory_mb


def minutes(step: Step) -> int:
    return math.ceil(5 + 3 * step.seconds / 60)


def group(step: Step) -> str | None:
    """On a cluster, short steps share a job. profiles/slurm says how many."""
    return "short" if step.seconds < SHORT_SECONDS else None


def training_priorities(plan: Plan) -> dict[str, int]:
    """Quick studies first. Within the slow ones, the longest jobs first, so none ends alone."""
    ranks: dict[str, int] = {}
    for name in plan.config.run:
        steps = plan.needed(plan.targets[name])
        seconds = sum(step.seconds for step in steps.values())
        for path, step in steps.items():
            if step.rule.startswith("train_block"):
                rank = FIRST - seconds if seconds < QUICK_STUDY_SECONDS else step.seconds
                ranks[path] = max(ranks.get(path, 0), round(rank))
    return ranks
