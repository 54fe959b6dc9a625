"""A first config, sized to the data: a sweep across the interpolation threshold on a small sample,
where a peak is cheap to see, and for a table a learning curve up to all of its rows."""

import json
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import yaml

from redescent.config.config import Config, validated
from redescent.config.data import Data
from redescent.config.table import Table
from redescent.data.table.prepare import holds_classes
from redescent.plan.planner import make_plan
from redescent.plan.sources import Extent, PreparedTable, Source, plan_source
from redescent.plan.steps import Plan
from redescent.runtime.serial import build

SIMULATED = {"kind": "friedman", "snr": 2}
PARAMETERS_PER_ROW = 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 6, 12, 30
FEATURES_PER_ROW = 0.1, 0.25, 0.5, 0.8, 1, 1.25, 2, 5, 20
EMC_SHARES = 0.5, 1, 1.5, 2, 3
TABLE_SHARES = 1, 1 / 2, 1 / 4, 1 / 16, 1 / 64, 1 / 256
MIN_N, MAX_N = 30, 500
BATCH, STEPS = 32, 10_000
"""The learning curve takes about so many steps on the whole table."""
DRAWS = 8, 16, 32, 64, 128
CORE_SECONDS = 90
"""What a study may cost, unless even the fewest draws cost more."""

TEMPLATE = """\
# `redescent run` builds the studies in `run`, and results/report.html.
# Every key is described in the project's config/README.md.
run: [{run}]

data:
  mine:{data}

models:
  # One hidden layer. Near width {threshold}, it has as many parameters as there are training rows.
  network: {{kind: mlp, width: {widths}, label: ReLU network}}
  # Least squares on a random ReLU layer, which can fit every row from {n} features on.
  random_features: {{kind: random_features, features: {features}}}
  {constant}: {{kind: mean}}
  {linear}: {{kind: {linear}}}  # the penalty is cross-validated
  one_network: {{kind: mlp, width: {threshold}, label: ReLU network of width {threshold}}}
  few_widths: {{kind: mlp, width: [4, 16, 64, 256], label: ReLU network}}

studies:
  sweep:
    label: Model size
    caption: Does test error peak as the model grows?
    data: mine
    models: [network, random_features, {constant}, {linear}]
    sample_sizes: [{n}]  # training rows; the peak moves with them, so scale the sizes above too
    cap_sample_sizes: true  # in case a setting of the table leaves fewer
    draws: {{at_least: {least}, at_most: {most}}}  # added until each curve has an answer
    # Networks peak only if they come to fit their rows. Fewer epochs or a lower rate can hide it.
    training: {{epochs: 10000, batch_size: full, learning_rate: 0.01}}
    analyses: [descent, bias_variance]
  learning_curve:
    caption: Which model predicts best, and would a larger one or more rows help?
    data: mine
    models: [few_widths]  # the baselines are added
    sample_sizes: {curve_sizes}
    cap_sample_sizes: true
    draws: {curve_draws}
    training: {{epochs: {epochs}, batch_size: {batch}, learning_rate: 0.003, schedule: cosine}}
    analyses: [accuracy]
  capacity:
    caption: How many rows can one network fit?
    extends: sweep
    models: [one_network]
    sample_sizes: {emc_sizes}
    draws: 16
    analyses: [emc]
"""
HINTS = {
    "regression": "features, categories, drop, group, split, test_file, transform, label_noise",
    "classification": "features, categories, drop, group, split, test_file, label_flips",
}


def starter(data: dict[str, Any]) -> tuple[str, Source]:
    """The config as text, and what its data turned out to be."""
    entry = validated(Data, data)
    if isinstance(entry, Table) and "task" not in data and holds_classes(entry):
        return starter(data | {"task": "classification"})
    plan = Plan(Config())
    source = plan_source(plan, entry)
    if isinstance(source, PreparedTable):
        build(plan, [source.path])
    blanks = _sizes(source.extent) | _of_data(data, entry)

    trial = dict.fromkeys(("least", "most", "curve_draws"), DRAWS[0])
    plan = make_plan(yaml.safe_load(TEMPLATE.format_map(blanks | trial)))
    most = _affordable_draws(plan, "sweep")
    curve_draws = min(16, _affordable_draws(plan, "learning_curve"))
    draws = {"least": min(32, most), "most": most, "curve_draws": curve_draws}
    return TEMPLATE.format_map(blanks | draws), source


def _of_data(data: dict[str, Any], entry: Data) -> dict[str, str]:
    run, hint = "sweep, capacity", ""
    if isinstance(entry, Table):
        data = {"label": PurePath(entry.file).name[:100]} | data
        run, hint = "sweep, learning_curve, capacity", f"\n    # Also: {HINTS[entry.task]}."
    # JSON is YAML, and keeps any name as text.
    lines = "".join(f"\n    {k}: {json.dumps(v, ensure_ascii=False)}" for k, v in data.items())
    constant, linear = ("majority", "logistic") if entry.classifies else ("mean", "ridge")
    return {"run": run, "data": lines + hint, "constant": constant, "linear": linear}


def _sizes(found: Extent) -> dict[str, Any]:
    per_unit, most = found.features + 1 + found.outputs, found.max_n or 2 * MAX_N
    n = min(max(100, 4 * per_unit), MAX_N, most)
    curve = [share * most for share in TABLE_SHARES if share * most >= MIN_N or share >= 1 / 2]
    return {
        "n": n,
        "threshold": max(1, round(n / per_unit)),
        "widths": _whole([1, 2, *(r * n / per_unit for r in PARAMETERS_PER_ROW)]),
        "features": _whole([2, *(r * n for r in FEATURES_PER_ROW)]),
        "emc_sizes": _whole(min(share * n, most) for share in EMC_SHARES),
        "curve_sizes": _whole(curve),
        "batch": BATCH,
        "epochs": min(max(int(round(STEPS * BATCH / most, -1)), 20), 1000),
    }


def _whole(values: Iterable[float]) -> list[int]:
    return sorted({max(1, round(value)) for value in values})


def _affordable_draws(plan: Plan, study: str) -> int:
    """`plan` has the fewest draws."""
    histories = [f"studies/{name}/history.nc" for name in (study, f"{study}.baselines")]
    steps = plan.needed([path for path in histories if path in plan.steps])
    seconds = sum(step.seconds for step in steps.values() if step.rule == "train_block")
    return max(d for d in DRAWS if d == DRAWS[0] or d * seconds / DRAWS[0] <= CORE_SECONDS)
