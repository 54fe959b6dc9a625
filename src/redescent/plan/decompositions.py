"""The steps of Merker and Schuldt's decompositions, and of their two examples."""

from collections.abc import Sequence
from dataclasses import replace

from redescent.config import models
from redescent.config.block import Sampling
from redescent.config.studies import LEAST_DRAWS, Autoencoder, SparseSvm
from redescent.plan.planned import Planned
from redescent.plan.steps import Plan
from redescent.runtime.step import Paths

Figures = dict[str, tuple[str, dict[str, Paths]]]
DECOMPOSITIONS = "bias_variance", "complexity"
IMPLIED = {"second_descent": {"descent", *DECOMPOSITIONS}, "emc_complexity": {"complexity"}}


def with_implied(analyses: Sequence[str]) -> set[str]:
    return set(analyses).union(*(IMPLIED.get(name, ()) for name in analyses))


def plan_decompositions(one: Planned, asked: set[str], predictions: str) -> None:
    grid, study = one.variant.grid, one.variant.study
    datasets = one.datasets("history") | {"predictions": predictions}

    def analyse(name: str, datasets: dict[str, Paths], **settings: object) -> None:
        one.require(grid.draws >= LEAST_DRAWS, f"`{name}` needs at least {LEAST_DRAWS} draws")
        one.files[name] = one.plan.analysis(one.variant.name, name, name, datasets, **settings)

    if "bias_variance" in asked:
        fixed = [label for label, model in grid.models.items() if model.deterministic]
        analyse("bias_variance", datasets, deterministic=fixed)
    if "complexity" in asked:
        analyse("complexity", datasets | (_refits(one) if study.complexity.refit else {}))
    if "second_descent" in asked:
        analyse("second_descent", one.datasets("descent", *DECOMPOSITIONS))
    if "emc_complexity" in asked:
        one.require(
            one.source.knows_noise and len(grid.sample_sizes) > 1,
            "`emc_complexity` needs a known noise SD above zero, and several sample sizes",
        )
        analyse("emc_complexity", one.datasets("history", "complexity"), epsilon=study.emc.epsilon)


def _refits(one: Planned) -> dict[str, Paths]:
    """The extra runs of `complexity`. The draw is the unit, so one init of each is enough."""
    grid = one.variant.grid
    wanted: dict[Sampling, dict[str, models.Model]] = {}
    if one.source.knows_f:  # and draws are fresh; a table's share more than the one row
        one.require(
            grid.draws <= (most := min(grid.sample_sizes) + 1),
            f"`complexity` allows at most n + 1 = {most} draws; lower `draws`, or set"
            " `complexity: {refit: false}`",
        )
        wanted["shared"] = grid.models
    if one.source.knows_noise:
        wanted["perturbed"] = {k: m for k, m in grid.models.items() if not m.knows_df}
    paths: dict[str, Paths] = {}
    for sampling, chosen in wanted.items():
        if chosen:
            fewer = grid.model_copy(update={"models": chosen, "inits": 1})
            runs = replace(one, variant=replace(one.variant, grid=fewer)).runs(sampling)
            paths[sampling] = one.plan.add(runs.joined("predictions", f"{sampling}_predictions"))
    return paths


def decomposition_figures(one: Planned) -> Figures:
    """By the suffix of their names."""
    figures: Figures = {
        name: (f"{name}:draw", one.datasets(name))
        for name in DECOMPOSITIONS
        if name in one.variant.study.analyses
    }
    if "second_descent" in one.files:
        datasets = one.datasets("second_descent", *DECOMPOSITIONS)
        figures["second_descent"] = "second_descent:draw", datasets
    if "emc_complexity" in one.files:
        figures["emc_complexity"] = "emc_complexity:draw", one.datasets("emc_complexity")
    if figures.keys() & DECOMPOSITIONS and one.has_networks:
        figures["terms_by_epoch"] = "error_parts:draw_epochs", one.datasets(*DECOMPOSITIONS)
    return figures


def plan_effects(plan: Plan, name: str, planned: list[Planned], setting: str) -> list[str]:
    """What a ladder's or a sweep's variants do to the terms."""
    datasets: dict[str, Paths] = {
        analysis: {one.variant.label: one.files[analysis] for one in planned}
        for analysis in DECOMPOSITIONS
        if all(analysis in one.files for one in planned)
    }
    if not datasets:
        return []
    first = planned[0]
    return [
        plan.analysis(
            name, "effects", "effects", datasets | first.datasets("descent"), setting=setting
        ),
        plan.figure(f"{name}_effects", "error_parts:draw_variants", datasets, setting=setting),
    ]


def plan_example(plan: Plan, name: str, study: Autoencoder | SparseSvm) -> list[str]:
    """One job fits and analyses all draws."""
    kind, bare = study.kind, study.model_copy(update={"caption": ""})
    result = plan.analysis(name, kind, kind, {}, example=bare, seed=plan.config.seed)
    paths = [result, plan.figure(name, f"{kind}:draw", {kind: result})]
    if isinstance(study, SparseSvm):
        paths.append(
            plan.table(f"{name}_trends", "decomposition.sparse_svm:trends", {kind: result})
        )
    return paths
