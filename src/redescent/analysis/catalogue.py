"""Every analysis and figure, declared once. The config, plan and report derive from this."""

from collections.abc import Callable
from typing import Any

from redescent.analysis.declaration import Analysis, Figure, Requirement
from redescent.config.data import Noisy, has_error_rate, knows_noise
from redescent.measures import (
    MISS_RATE,
    STOPPED,
    STOPPED_ERROR_RATE,
    TEST,
    TEST_CROSS_ENTROPY,
    TEST_ERROR_RATE,
    Measure,
)

LEAST_DRAWS = 3
"""The fewest that a jackknife over pairs of draws can use."""
GEOMETRIC = "Test error, variance and effective parameters are geometric means."


def _has_closed_form(variant: Any) -> bool:
    data = variant.grid.data
    models = [model.model_dump() for model in variant.grid.models.values()]
    return (
        (data.kind, data.standardise) == ("gaussian", "none")
        and not data.classes
        and all(
            model["kind"] in ("least_squares", "ridge", "gradient_descent")
            and not model.get("intercept")
            and model.get("penalty", True)
            for model in models
        )
    )


NETWORK: Requirement = lambda v: v.has_networks, "a network"
NUMBERS: Requirement = lambda v: not v.grid.data.classifies, "a numeric target, not classes"
JACKKNIFE: Requirement = lambda v: v.grid.draws >= LEAST_DRAWS, f"at least {LEAST_DRAWS} draws"
TRUTH: Requirement = (
    lambda v: isinstance(v.grid.data, Noisy) or (v.prepared() and not v.grid.data.classifies),
    "data from a known function, or a table with a numeric target; `bias_variance` needs neither",
)
SIZES: Requirement = lambda v: len(v.grid.sample_sizes) > 1, "several sample sizes"

MARKS = "A triangle marks a significant peak, and a dashed line where training error vanishes."
PANEL_VERDICTS = "descents=panel_descents losses=panel_loss_descents"


def _marked(**settings: str) -> Callable[[Any], dict[str, Any]]:
    """These settings, and the training error below which a figure marks interpolation."""
    return lambda v: settings | {"tolerance": v.study.descent.tolerance}


CURVES = Figure(
    "curves:draw",
    f"summaries=panel_summaries {PANEL_VERDICTS}",
    _marked(),
    caption="Test and training error: geometric means over draws, with pointwise intervals. The"
    f" legend gives each curve's answer. {MARKS}",
)
BY_EPOCH = Figure(
    "error_parts:draw_epochs",
    "bias_variance complexity",
    requires=(NETWORK,),
    caption=f"Bias², variance and complexity over training, at the largest n. {GEOMETRIC}",
)


def _loss(grid: Any) -> Measure:
    """Least squares and forests do not minimise cross-entropy, whatever `training` says."""
    uses_it = any(m.trained or m.kind == "logistic" for m in grid.models.values())
    return TEST_CROSS_ENTROPY if uses_it and grid.training.loss == "cross_entropy" else TEST


VERDICTS: dict[str, Callable[[Any], Measure]] = {
    "descent": lambda grid: TEST_ERROR_RATE if has_error_rate(grid.data) else TEST,
    "loss_descent": _loss,
    "bounded_descent": lambda grid: MISS_RATE,
    "stopped_descent": lambda grid: STOPPED_ERROR_RATE if has_error_rate(grid.data) else STOPPED,
}
"""What each verdict judges, in a study's grid."""


def _verdict(name: str, caption: str = "", *requires: Requirement) -> Analysis:
    """With a caption, its measure is drawn beside the usual test error."""

    def judged(v: Any) -> dict[str, str]:
        return {"variable": VERDICTS[name](v.grid).variable}

    beside = Figure(
        "curves:draw_beside",
        f"summary descent={name}",
        lambda v: judged(v) | _marked()(v),
        caption=caption,
    )
    return Analysis(
        "descent",
        settings=lambda v: judged(v) | dict(v.study.descent),
        requires=requires,
        rule="test_descent",
        figures={name: beside} if caption else {},
        sentences="descent:descent",
    )


def _side_by_side(name: str, caption: str, *requires: Requirement, axis: str = "") -> Figure:
    def settings(v: Any) -> dict[str, Any]:
        return _marked(variable=VERDICTS[name](v.grid).variable, setting=v.swept, axis=axis)(v)

    reads = f"summaries=each_summary descent={name} losses=loss_descent"
    return Figure("ladders:draw", reads, settings, requires, caption=f"{caption} {MARKS}")


def _verdicts_side_by_side(name: str) -> Analysis:
    caption = "The error and its answer under each setting. A ladder's changes add up."
    figures = {name: _side_by_side(name, caption)}
    if name == "loss_descent":  # which the figure of `descent` shows
        caption = "Each model's error rate and loss along epochs, under each setting."
        figures = {"epochs": _side_by_side("descent", caption, NETWORK, axis="epoch")}
    return Analysis(
        "descent.across_variants",
        f"descents=each_{name}",
        rule="compare_variants",
        figures=figures,
        sentences="descent:descent",
    )


ANALYSES = {
    "descent": _verdict("descent"),
    "bounded_descent": _verdict(
        "bounded_descent",
        "Test error beside a bounded one: the share of rows missed by over half the targets' SD.",
        NUMBERS,
    ),
    "loss_descent": _verdict(
        "loss_descent",
        "",
        (lambda v: has_error_rate(v.grid.data), "classes"),
    ),
    "stopped_descent": _verdict(
        "stopped_descent",
        "Test error at the last epoch, and with the weights that early stopping keeps.",
        NETWORK,
    ),
    "accuracy": Analysis(
        "accuracy",
        "history baselines=baseline_history prepared",
        lambda v: {"level": v.study.descent.level},
        rule="summarise_runs",
        sentences="accuracy:accuracy",
        figures={
            "accuracy": Figure(
                "accuracy:draw",
                "accuracy",
                requires=(SIZES,),
                caption="Mean test error beside the baselines. Left: each kind of model at its best"
                " size, as it gets more rows. Right: all sizes, on the most rows.",
            )
        },
    ),
    "emc": Analysis(
        "emc",
        settings=lambda v: dict(v.study.emc),
        rule="estimate_emc",
        sentences="emc:emc",
        figures={
            "emc": Figure(
                "emc:draw",
                "emc beside=beside_emc",
                caption="Effective model complexity (EMC): the largest sample that training fits.",
            ),
            "surface": Figure(
                "emc:draw_surface",
                "emc",
                caption="Mean training error over sample size and epoch. EMC is where it crosses"
                " the threshold.",
            ),
        },
    ),
    "emc_peak": Analysis(
        "emc.peak",
        settings=lambda v: v.study.emc.model_dump(include={"epsilon", "level"}),
        requires=((lambda v: len(v.grid.sample_sizes) >= 5, "at least five sample sizes"),),
        rule="estimate_emc",
        implies=("emc",),
        sentences="emc:emc_peak",
        figures={
            "emc_peak": Figure(
                "emc_peak:draw",
                "emc_peak summary",
                _marked(),
                caption="Test error, and the EMC at each significant peak against its sample size.",
            )
        },
    ),
    "best_rate": Analysis(
        "thesis.best_rate",
        "histories=each_history",
        requires=(
            (
                lambda v: len(v.study.sweep.get("training.learning_rate", ())) >= 3,
                "a sweep of three or more learning rates",
            ),
            SIZES,
            NUMBERS,
        ),
        rule="compare_variants",
        compares=True,
        sentences="thesis:best_rate",
        figures={
            "best_rate": Figure(
                "thesis:draw_best_rate",
                "best_rate",
                caption="Final training error by learning rate, and the best rate for each n.",
            )
        },
    ),
    "closed_form": Analysis(
        "descent.closed_form",
        "summary",
        lambda v: {"grid": v.grid},
        requires=(
            (
                _has_closed_form,
                "unscaled Gaussian data, and least squares, ridge with a given penalty or gradient"
                " descent, without an intercept",
            ),
        ),
        rule="summarise_runs",
        sentences="descent:closed_form",
        figures={
            "closed_form": Figure(
                "closed_form:draw",
                "closed_form summary",
                _marked(),
                caption="Mean test error, and its closed form, which is infinite next to p = n.",
            )
        },
    ),
    "moments": Analysis("thesis.moments", requires=(NETWORK,), rule="summarise_runs"),
    "bias_variance": Analysis(
        "decomposition.bias_variance",
        "history predictions prepared",
        lambda v: {"deterministic": [k for k, m in v.grid.models.items() if m.deterministic]},
        requires=(JACKKNIFE,),
        rule="decompose_error",
        figures={
            "bias_variance": Figure(
                "decomposition:draw_bias_variance",
                "bias_variance",
                caption="Bias², variance and noise add up to the test error. Left: the terms, their"
                " sum, and the error measured on separate test sets; a negative estimate of bias²"
                " leaves a gap. Right: each term's share of the sum.",
            ),
            "terms_by_epoch": BY_EPOCH,
        },
    ),
    "complexity": Analysis(
        "decomposition.complexity",
        "history predictions shared perturbed",
        requires=(JACKKNIFE, TRUTH),
        rule="decompose_error",
        figures={
            "complexity": Figure(
                "decomposition:draw_complexity",
                "complexity",
                caption="Left: the two sides of equation (4) at the training inputs, as"
                " neighbouring bars. Middle: complexity by equation (4) and by equation (5). Right:"
                " degrees of freedom, which stop at n, and effective parameters, which do not.",
            ),
            "terms_by_epoch": BY_EPOCH,
        },
    ),
    "second_descent": Analysis(
        "decomposition.second_descent",
        "descent bias_variance complexity",
        rule="decompose_error",
        implies=("descent", "bias_variance", "complexity"),
        figures={
            "second_descent": Figure(
                "decomposition:draw_second_descent",
                "second_descent bias_variance complexity",
                caption="Does complexity fall during the second descent (shaded), and if not, what"
                f" does? Above each panel is the change from the peak to the end. {GEOMETRIC}",
            )
        },
    ),
    "emc_complexity": Analysis(
        "decomposition.emc_complexity",
        "history complexity",
        lambda v: {"epsilon": v.study.emc.epsilon},
        requires=(
            (
                lambda v: knows_noise(v.grid.data),
                "numeric targets with a known noise SD above zero",
            ),
            SIZES,
        ),
        rule="decompose_error",
        implies=("complexity",),
        figures={
            "emc_complexity": Figure(
                "emc_complexity:draw",
                "emc_complexity",
                caption="Two measures of complexity over training, both in rows: Merker and"
                " Schuldt's, as degrees of freedom, and EMC. If they measured the same thing, their"
                " ratio would be constant.",
            )
        },
    ),
}
"""Those that a study may list under `analyses`."""

SUMMARY = Analysis("summary", rule="summarise_runs")
BASELINES = Analysis(
    "descent.baselines",
    "history baselines=baseline_history",
    lambda v: {"level": v.study.descent.level},
    rule="summarise_runs",
)
"""Every study has a summary, and every study of a table has baselines and `accuracy`."""

COMPARISONS = {
    "effects": Analysis(
        "decomposition.effects",
        "bias_variance=each_bias_variance complexity=each_complexity descent=first_descent",
        lambda v: {"setting": v.swept},
        rule="compare_variants",
        figures={
            "effects": Figure(
                "error_parts:draw_variants",
                "bias_variance=each_bias_variance complexity=each_complexity",
                caption=f"What each setting does to the error and its parts. {GEOMETRIC}",
            )
        },
    ),
    **{name: _verdicts_side_by_side(name) for name in VERDICTS},
}
"""What a ladder or a sweep gets when its variants have the analyses that these read."""

EXTRA_FIGURES = {
    "epochs": Figure(
        "curves:draw",
        f"summaries {PANEL_VERDICTS}",
        _marked(axis="epoch"),
        requires=(NETWORK,),
        caption="Each model's test and training error along epochs.",
    ),
    "sizes": Figure(
        "curves:draw",
        f"summaries {PANEL_VERDICTS}",
        _marked(axis="model"),
        requires=((lambda v: len(v.grid.models) > 1, "several models"),),
        caption="Test and training error along model size, for each sample size.",
    ),
    "map": Figure(
        "surface:draw_map",
        "summary descent loss=loss_descent",
        _marked(),
        requires=(NETWORK, (lambda v: len(v.grid.models) > 1, "several models")),
        caption="Test error over model size and epoch. Past the contour, training interpolates."
        " Each shade covers about the same area.",
    ),
    "moments": Figure(
        "thesis:draw_moments",
        "summaries",
        requires=(NETWORK,),
        caption="The norms of the optimiser's first and second moments along epochs.",
    ),
    "weights": Figure(
        "thesis:draw_weights",
        "summary",
        requires=(NETWORK,),
        caption="The weights' distribution during training. The outer bins are open.",
    ),
    "target": Figure(
        "thesis:draw_target",
        "data",
        requires=((lambda v: v.grid.data.kind == "trig", "`kind: trig` data"),),
        caption="The target function without noise, in three slices.",
    ),
}
"""Those that a study may list under `figures`."""

EXAMPLES = {
    "autoencoder": "An autoencoder's distance from the identity, and from the projection on its"
    " training rows, during gradient descent, as a share of the inputs' own size.",
    "sparse_svm": "Sparsity, error, bias² and variance of the L1-penalised SVM, as it is given more"
    " inputs. Bias² and variance are those of its output, clipped to ±1.",
}
"""Kinds of study that one job fits and analyses, with the captions of their figures."""
