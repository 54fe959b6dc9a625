"""A first config: a sweep across the interpolation threshold, sized to the data."""

import json
from typing import Any

from redescent.config.config import Config, validated
from redescent.config.data import Data
from redescent.plan.sources import PreparedTable, Source, plan_source
from redescent.plan.steps import Plan
from redescent.runtime.serial import build

SIMULATED = {"kind": "friedman", "snr": 2}
PARAMETERS_PER_ROW = 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 6, 12, 30
FEATURES_PER_ROW = 0.1, 0.25, 0.5, 0.8, 1, 1.25, 2, 5, 20
EMC_SHARES = 0.5, 1, 1.5, 2, 3
MAX_N = 500
LEAST_DRAWS, MOST_DRAWS = 32, 128

TEMPLATE = """\
# `redescent run` builds the studies in `run`, and results/report.html.
# Every key is described in the project's config/README.md.
run: [sweep, capacity]

data:
  mine:{data}

models:
  # One hidden layer. Near width {threshold}, it has as many parameters as there are training rows.
  network: {{kind: mlp, width: {widths}}}
  # Least squares on a random ReLU layer, which can fit every row from {n} features on.
  random_features: {{kind: random_features, features: {features}}}
  mean: {{kind: mean}}
  ridge: {{kind: ridge}}  # the penalty is cross-validated
  one_network: {{kind: mlp, width: {threshold}}}

studies:
  sweep:
    caption: Does test error peak as the model grows?
    data: mine
    models: [network, random_features, mean, ridge]
    sample_sizes: [{n}]  # training rows; the peak moves with them, so scale the sizes above too
    draws: {{at_least: {least}, at_most: {most}}}  # added until each curve has an answer
    # Networks peak only if they come to fit their rows. Fewer epochs or a lower rate can hide it.
    training: {{epochs: 10000, batch_size: full, learning_rate: 0.01}}
    analyses: [descent, bias_variance]
  capacity:
    caption: How many rows can one network fit?
    extends: sweep
    models: [one_network]
    sample_sizes: {sample_sizes}
    draws: 16
    analyses: [emc]
"""
TABLE_HINT = """
    # Also: features, categories, drop, group, test_file, label_noise."""


def starter(data: dict[str, Any]) -> tuple[str, Source]:
    """The config as text, and what its data turned out to be."""
    plan = Plan(Config())
    source = plan_source(plan, validated(Data, data))
    if isinstance(source, PreparedTable):
        build(plan, [source.path])
    found = source.extent
    per_unit = found.features + 2
    most = found.max_n or 2 * MAX_N
    n = min(max(100, 4 * per_unit), MAX_N, most)

    def sizes(values: Any) -> list[int]:
        return sorted({max(1, round(value)) for value in values})

    # JSON is YAML, and keeps any name as text.
    lines = "".join(f"\n    {k}: {json.dumps(v, ensure_ascii=False)}" for k, v in data.items())
    text = TEMPLATE.format(
        data=lines + TABLE_HINT if data["kind"] == "table" else lines,
        n=n,
        least=LEAST_DRAWS,
        most=MOST_DRAWS,
        threshold=max(1, round(n / per_unit)),
        widths=sizes([1, 2, *(r * n / per_unit for r in PARAMETERS_PER_ROW)]),
        features=sizes([2, *(r * n for r in FEATURES_PER_ROW)]),
        sample_sizes=sizes(min(share * n, most) for share in EMC_SHARES),
    )
    return text, source
