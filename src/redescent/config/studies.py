"""The kinds of study. Nearly all are grids of runs; the others draw on grids or stand alone."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from redescent.config.base import (
    Count,
    Level,
    Name,
    Positive,
    Settings,
    Several,
    Sizes,
    with_exponents,
)
from redescent.config.training import Training

Analysis = Literal[
    "descent",
    "bounded_descent",
    "stopped_descent",
    "emc",
    "emc_peak",
    "best_rate",
    "closed_form",
]
ExtraFigure = Literal["epochs", "map", "moments", "weights", "target"]
Value = Annotated[bool | int | float | Name, BeforeValidator(with_exponents)]


class Descent(Settings):
    level: Level = 0.95
    """The confidence that holds over a whole curve."""
    tolerance: Positive = 0.01
    """Training error under this share of σ² (or of the target's variance) is interpolation."""


class Emc(Settings):
    epsilon: Positive = 0.1
    """ε of definition 2.7.1, as a share of σ² (or of the target's variance, where σ is unknown)."""
    level: Level = 0.95
    """The confidence of the default rule's interval."""
    thesis_level: Level = 0.99
    """The confidence in the thesis's rule."""


class Study(Settings):
    """A grid of runs: model × sample size × draw × init."""

    kind: Literal["grid"] = "grid"
    extends: str | None = None
    """A study to copy, apart from its `caption`, `beside`, `figures`, `ladder` and `sweep`.
    With its own name, a study changes the shipped one and keeps those too."""
    caption: str = ""
    """What the study asks, for the report."""
    data: str | None = None
    """The name of a data set."""
    models: Several[str] = Field(default_factory=list)
    """The names of models."""
    sample_sizes: Sizes | None = None
    """Training rows."""
    test_size: Annotated[Count, Field(ge=2)] = 2000
    """Test rows in each draw. A small table gives fewer."""
    draws: Count = 16
    """Independent data sets. Intervals come from them, and a verdict needs more than four."""
    inits: Count = 1
    """Initialisations on each draw."""
    training: Training = Field(default_factory=Training)
    """How networks are trained."""
    analyses: Several[Analysis] = Field(default_factory=list)
    """What to estimate, beside the summary that every study has."""
    descent: Descent = Field(default_factory=Descent)
    """Options of the three descent analyses."""
    emc: Emc = Field(default_factory=Emc)
    """Options of `emc` and `emc_peak`."""
    figures: Several[ExtraFigure] = Field(default_factory=list)
    """Figures to draw beside the main one and those of the analyses."""
    beside: str | None = None
    """Another study, to build with this one and draw in a panel of its own."""
    ladder: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    """Named rungs, each of which changes some settings of the rung before. A key is a study's key,
    or starts with `training.`, `data.` or `model.`."""
    sweep: Annotated[
        dict[str, Annotated[Several[Value], Field(min_length=1)]], Field(max_length=1)
    ] = Field(default_factory=dict)
    """One key, written as in `ladder`, and the values to compare."""

    @model_validator(mode="after")
    def _one_comparison(self) -> Self:
        if sum(map(bool, (self.ladder, self.sweep, self.beside))) > 1:
            raise ValueError("give only one of `ladder`, `sweep` and `beside`")
        return self


class Thesis(Settings):
    """The thesis's Tables 3.1 to 3.3 and Figure 3.4, and a comparison with its author's runs."""

    kind: Literal["thesis"]
    caption: str = ""
    """What the study asks, for the report."""
    experiments: tuple[str, str, str]
    """The studies that are its three experiments."""
    emc: str
    """The study that is its EMC estimate."""


class Page(Settings):
    """A page of the docs, with its numbers filled in from the shipped studies."""

    kind: Literal["page"]
    caption: str = ""
    """What the study asks, for the report."""
    template: Literal["findings", "reproduction", "extreme"]
    """Which page."""


def _grid_by_default(study: Any) -> Any:
    return {"kind": "grid", **study} if isinstance(study, dict) else study


AnyStudy = Annotated[
    Study | Thesis | Page, Field(discriminator="kind"), BeforeValidator(_grid_by_default)
]
