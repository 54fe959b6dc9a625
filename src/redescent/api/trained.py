"""Find one run of a study, and bring its model back."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
lazy import torch

from redescent import storage
from redescent.api.predictor import Predictor
from redescent.config.base import suggestion
from redescent.config.block import Block
from redescent.config.models import Trained
from redescent.errors import InputError
from redescent.plan.steps import Plan
from redescent.runtime import saving
from redescent.runtime.imports import fresh_imports
from redescent.runtime.serial import build
from redescent.runtime.step import Step
from redescent.training.continuing import last_state
from redescent.training.samples import load_samples, run_keys
from redescent.training.scoring import scoring
from redescent.training.solve import fits
from redescent.training.train import untrained
lazy from redescent.api.trained_network import TrainedNetwork
lazy from redescent.engines.torch.network import build as build_network


def trained(
    plan: Plan, history: str, model: str | None, n: int | None, run: tuple[int, int]
) -> Any:
    """`run` is a draw and an init."""
    with fresh_imports(), threadpool_limits(1):  # as in a job
        step = _block_step(plan, history, model, n, run)
        build(plan, step.inputs)
        block = step.settings["block"]
        rows = saving.each(step.files["population"], plan.results.joinpath)
        load = partial(load_samples, loader=step.settings["loader"], path=rows)
        (draw, init), attributes = run, storage.read_attributes(plan.results / step.inputs[0])
        alone = block.model_copy(update={"draws": (draw, draw + 1), "inits": (init, init + 1)})
        samples = load(alone)
        around = partial(
            Predictor,
            data=block.data,
            samples=samples,
            scoring=scoring(samples, block.gives_logits),
            attributes=attributes,
        )
        if not isinstance(block.model, Trained):
            (fitted,) = fits(alone, samples)
            return around(lambda x: fitted.predict(x)[..., -1])
        return TrainedNetwork(_network(step, load, plan.results, run), around)


def _block_step(
    plan: Plan, history: str, model: str | None, n: int | None, run: tuple[int, int]
) -> Step:
    while plan.inputs(history) and history in plan.unfinished:  # the files that planning reads
        build(plan, plan.inputs(history))
    joining = plan.steps[history]
    grid = joining.settings["grid"]
    alone = [*grid.models.values()][_position("model", model, [*grid.models])]
    n = grid.sample_sizes[_position("n", n, [*grid.sample_sizes])]
    for step in map(plan.steps.__getitem__, joining.inputs):
        block = step.settings["block"]
        members = [member.model_dump() for member in block.model.members().values()]  # no labels
        if block.n == n and run in block.runs and alone.model_dump() in members:
            block = block.model_copy(update={"model": alone})  # of a nested sweep
            return replace(step, settings=step.settings | {"block": block})
    raise InputError(
        f"`draw` goes from 0 to {grid.draws - 1} and `init` from 0 to {grid.inits - 1}"
    )


def _position(what: str, chosen: Any, known: list[Any]) -> int:
    if chosen is None and len(known) == 1:
        return 0
    if chosen not in known:
        advice = suggestion(str(chosen or ""), list(map(str, known)))
        raise InputError(f"give as `{what}` one that the study has; {advice}")
    return known.index(chosen)


def _network(step: Step, load: Any, results: Path, run: tuple[int, int]) -> Any:
    """From its block's last state, or else trained again, which gives the same weights."""
    block: Block = step.settings["block"]
    assert block.training is not None
    assert isinstance(block.model, Trained)
    samples, at = load(block), block.runs.index(run)
    ensemble = untrained(block, step.settings["engine"], samples)
    if state := last_state(results / step.outputs[0]):
        ensemble.restore(state)
    else:
        ensemble.train(1, block.training.epochs)
    features, outputs = samples.inputs["train"].shape[2], int(np.prod(samples.targets.shape[2:]))
    network = build_network(block.model, features, run_keys(block, "init")[at], outputs)
    tensors = {name: torch.tensor(values) for name, values in ensemble.tensors(at).items()}
    network.load_state_dict(tensors, strict=False)  # batch norm's count of batches is not kept
    return network
