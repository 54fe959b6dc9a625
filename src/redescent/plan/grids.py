"""The steps of a grid study: its runs, analyses and figures."""

from redescent.config import models
from redescent.config.data import Gaussian, Trig
from redescent.config.expand import Variant, grid_study, variants
from redescent.config.studies import Study
from redescent.config.table import Table
from redescent.errors import InputError
from redescent.plan import decompositions
from redescent.plan.baselines import plan_baselines
from redescent.plan.own_code import try_model
from redescent.plan.planned import Planned
from redescent.plan.populations import source
from redescent.plan.steps import Plan
from redescent.runtime.step import Paths, Step

DESCENTS = {
    "descent": "test_mse",
    "bounded_descent": "test_miss_rate",
    "stopped_descent": "stopped_test_mse",
}


def plan_grid(plan: Plan, name: str) -> list[str]:
    study = grid_study(plan.config, name, "run")
    planned = [plan_variant(plan, variant) for variant in variants(plan.config, name, study)]
    targets = [path for one in planned for path in one.files.values()]
    if study.ladder or study.sweep:
        targets += _comparison(plan, name, study, planned)
        for earlier, one in zip([None, *planned], planned, strict=False):
            targets += _extra_figures(one)
            if earlier is None or _rows_seen(earlier) != _rows_seen(one):
                targets += _data_file(one)
        return targets
    (one,) = planned
    one.require("best_rate" not in study.analyses, "`best_rate` needs a sweep of learning rates")
    panels = [one]
    if study.beside:
        panels.append(plain_study(plan, study.beside, f"studies.{name}.beside"))
        targets += panels[1].files.values()
    return targets + _figures(panels) + _extra_figures(one) + _data_file(one)


def plain_study(plan: Plan, name: str, where: str) -> Planned:
    study = grid_study(plan.config, name, where)
    if study.ladder or study.sweep:
        raise InputError(f"{where}: `{name}` is a ladder or a sweep, and a plain study is needed")
    return plan_variant(plan, *variants(plan.config, name, study))


def plan_variant(plan: Plan, variant: Variant) -> Planned:
    grid, study = variant.grid, variant.study
    one = Planned(plan, variant, source(grid.data, grid.seed, plan.results))
    if not isinstance(grid.data, Table):
        plan.add(one.source.step)
    for model in grid.models.values():
        if isinstance(model, models.Imported):
            try_model(model, one.source.features)
    runs = one.runs()
    one.files["history"] = plan.add(runs.joined("history", "history"))
    predictions = plan.add(runs.joined("predictions", "predictions"))
    one.analyse("summary", "summary", ["history"])
    asked = decompositions.with_implied(study.analyses)
    one.require(one.has_networks or "stopped_descent" not in asked, "only networks stop early")
    for name, variable in DESCENTS.items():
        if name in asked:
            one.analyse(name, "descent", ["history"], variable=variable, **dict(study.descent))
    if "moments" in asked:
        one.require(one.has_networks, "only networks have `moments`")
        one.analyse("moments", "moments", ["history"])
    if asked & {"emc", "emc_peak"}:
        one.analyse("emc", "emc", ["history"], **dict(study.emc))
    if "emc_peak" in asked:
        one.require(len(grid.sample_sizes) >= 5, "`emc_peak` needs at least five sample sizes")
        one.analyse(
            "emc_peak", "emc_peak", ["history"], **study.emc.model_dump(exclude={"thesis_level"})
        )
    if "closed_form" in asked:
        known = models.LeastSquares | models.Ridge | models.GradientDescent
        one.require(
            isinstance(grid.data, Gaussian)
            and grid.data.standardise == "none"
            and all(isinstance(model, known) for model in grid.models.values())
            and not any(getattr(model, "intercept", False) for model in grid.models.values())
            and all(getattr(model, "penalty", True) for model in grid.models.values()),
            "`closed_form` needs unscaled Gaussian data, and least squares, ridge with a given"
            " penalty or gradient descent, without an intercept",
        )
        one.analyse("closed_form", "closed_form", ["summary"], grid=grid)
    if isinstance(grid.data, Table):
        one.files["baselines"] = plan_baselines(plan, variant, one.source)
    decompositions.plan_decompositions(one, asked, predictions)
    return one


def _figures(panels: list[Planned]) -> list[str]:
    """The main figure is that of the first analysis, where it has one, or else the error curves."""
    one = panels[0]
    figures = decompositions.decomposition_figures(one)
    for name in one.variant.study.analyses:
        if name == "emc":
            figures[name] = "emc:draw", one.datasets(name)
            figures["surface"] = "emc:draw_surface", one.datasets(name)
        elif name in ("emc_peak", "closed_form"):
            figures[name] = f"{name}:draw", one.datasets(name, "summary")
        elif name in ("bounded_descent", "stopped_descent"):
            datasets = one.datasets("summary") | {"descent": one.files[name]}
            figures[name] = f"curves:draw_{name.removesuffix('_descent')}", datasets
    curves: dict[str, Paths] = {
        "summaries": [panel.files["summary"] for panel in panels],
        "descents": {p.variant.name: p.files["descent"] for p in panels if "descent" in p.files},
    }
    first = next(iter(one.variant.study.analyses), "")
    if first not in figures or "descent" in one.variant.study.analyses or len(panels) > 1:
        figures["curves"] = "curves:draw", curves
    main = figures.pop(first if first in figures else "curves")
    named = {one.variant.name: main} | {f"{one.variant.name}_{k}": v for k, v in figures.items()}
    return [one.plan.figure(name, *figure) for name, figure in named.items()]


def _extra_figures(one: Planned) -> list[str]:
    grid, paths = one.variant.grid, []
    for what in one.variant.study.figures:
        name, function = f"{one.variant.name}_{what}", f"{what}:draw"
        if what == "target":
            one.require(isinstance(grid.data, Trig), "the `target` figure needs `kind: trig` data")
            paths.append(one.plan.figure(name, function, {"data": _data_file(one)[0]}))
        else:
            one.require(one.has_networks, f"the `{what}` figure needs a network")
            one.require(
                what != "map" or len(grid.models) > 1, "the `map` figure needs several models"
            )
            options = {"threshold": one.variant.study.descent.tolerance} if what == "map" else {}
            summaries: dict[str, Paths] = {"summaries": [one.files["summary"]]}
            paths.append(one.plan.figure(name, function, summaries, **options))
    return paths


def _rows_seen(one: Planned) -> dict[str, object]:
    grid = one.variant.grid
    settings = {name: getattr(grid, name) for name in ("data", "seed", "draws", "test_size")}
    return settings | {"n": max(grid.sample_sizes)}


def _data_file(one: Planned) -> list[str]:
    grid = one.variant.grid
    if isinstance(grid.data, Table):
        return []
    step = Step(
        "redescent.data.export:simulate",
        [f"data/{one.variant.name}.nc"],
        _rows_seen(one),
        files={"calibration": one.source.step.outputs[0]},
        imports=one.source.step.imports,
        title=f"Simulating the data of {one.variant.name}",
    )
    return [one.plan.add(step)]


def _comparison(plan: Plan, name: str, study: Study, planned: list[Planned]) -> list[str]:
    """A ladder's or a sweep's own results, which set its variants side by side."""

    def by_label(file: str) -> dict[str, str]:
        return {one.variant.label: one.files[file] for one in planned if file in one.files}

    setting = next(iter(study.sweep), "").rpartition(".")[2]
    paths = decompositions.plan_effects(plan, name, planned, setting)
    for analysis, variable in ({"descent": "test_mse"} | DESCENTS).items():
        datasets: dict[str, Paths] = {"summaries": by_label("summary")}
        if descents := by_label(analysis):
            paths.append(plan.analysis(name, analysis, "variants", {"descents": descents}))
            datasets["descent"] = paths[-1]
        if descents or (analysis == "descent" and "best_rate" not in study.analyses):
            figure = name if analysis == "descent" else f"{name}_{analysis}"
            settings = {"variable": variable, "setting": setting}
            paths.append(plan.figure(figure, "ladders:draw", datasets, **settings))
    if "best_rate" in study.analyses:
        planned[0].require(
            len(study.sweep.get("training.learning_rate", ())) >= 3
            and len(planned[0].variant.grid.sample_sizes) > 1,
            "`best_rate` needs a sweep of three or more learning rates, and several sample sizes",
        )
        rates = plan.analysis(name, "best_rate", "best_rate", {"histories": by_label("history")})
        figure = f"{name}_best_rate" if by_label("descent") else name
        paths += [rates, plan.figure(figure, "best_rate:draw", {"best_rate": rates})]
    return paths
