"""The kinds of study. Nearly all are grids of runs; the others draw on grids or stand alone."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Discriminator, Field, JsonValue, Tag, model_validator

from redescent.analysis.catalogue import ANALYSES, EXTRA_FIGURES, LEAST_DRAWS
from redescent.config.base import (
    Count,
    Labelled,
    Name,
    NonNegative,
    OneOf,
    Positive,
    Settings,
    Several,
    Sizes,
    with_exponents,
)
from redescent.config.descent import Descent
from redescent.config.emc import Emc
from redescent.config.networks import Mlp
from redescent.config.training import SINGLE_PRECISION, Training

TEMPLATES = Path(__file__).parents[1] / "report" / "pages"
Analysis = Annotated[str, OneOf(ANALYSES)]
ExtraFigure = Annotated[str, OneOf(EXTRA_FIGURES)]
Kept = Literal["data", "predictions", "state"]
Value = Annotated[JsonValue, BeforeValidator(with_exponents)]


class Draws(Settings):
    at_least: Annotated[Count, Field(ge=5)]
    """The draws to start with. They double until each curve of the main figure has an answer."""
    at_most: Count
    """The limit. A curve that is still open there is `undecided`."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.at_most < self.at_least:
            raise ValueError("`at_most` is less than `at_least`")
        return self


def _form_of_draws(draws: Any) -> str:
    return "growing" if isinstance(draws, dict | Draws) else "fixed"


class Complexity(Settings):
    refit: bool = True
    """Train every model again on sets that share a row, for equation (4)'s variance and bias², and
    on perturbed targets where its degrees of freedom are not known."""


class Titled(Labelled):
    caption: str = ""
    """What the study asks, for the report."""
    topic: Annotated[str, Field(max_length=200, exclude=True)] = ""
    """The heading under which the report lists it."""


class Study(Titled):
    """A grid of runs: model × sample size × draw × init."""

    kind: Literal["grid"] = "grid"
    extends: str | None = None
    """A study to copy, apart from its `label`, `caption`, `topic`, `beside`, `figures`, `ladder`
    and `sweep`. With its own name, a study changes the shipped one and keeps those too."""
    data: str | None = None
    """The name of a data set."""
    models: Several[str] = Field(default_factory=list)
    """The names of models."""
    sample_sizes: Sizes | None = None
    """Training rows."""
    cap_sample_sizes: bool = False
    """Lower a sample size that a table cannot supply to the most that it can, and do not refuse."""
    test_size: Annotated[Count, Field(ge=2)] = 2000
    """Test rows in each draw. A small table gives fewer."""
    draws: Annotated[
        Annotated[Count, Tag("fixed")] | Annotated[Draws, Tag("growing")],
        Discriminator(_form_of_draws),
    ] = 16
    """Independent data sets: a number, or a range. Intervals come from them, and a verdict needs
    more than four."""
    inits: Count = 1
    """Initialisations on each draw."""
    training: Training = Field(default_factory=Training)
    """How networks are trained."""
    analyses: Several[Analysis] = Field(default_factory=list)
    """What to estimate, beside the summary that every study has."""
    descent: Descent = Field(default_factory=Descent)
    """Options of the three descent analyses."""
    emc: Emc = Field(default_factory=Emc)
    """Options of `emc`, `emc_peak` and `emc_complexity`."""
    complexity: Complexity = Field(default_factory=Complexity)
    """Options of `complexity`."""
    figures: Several[ExtraFigure] = Field(default_factory=list)
    """Figures to draw beside the main one and those of the analyses."""
    keep: Several[Kept] = Field(default_factory=lambda: list(get_args(Kept)))
    """What stays on the disk beside the errors: the simulated `data`, the runs' `predictions`, and
    the networks' `state`, from which more epochs go on. What is left out is made when needed."""
    beside: str | None = None
    """Another study, to build with this one and draw in a panel of its own."""
    ladder: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    """Named rungs, each of which changes some settings of the rung before. A key is a study's key,
    or starts with `training.`, `data.` or `model.`. Its `label` names the rung. The first rung,
    `start`, is the study itself, and takes only a label."""
    sweep: Annotated[
        dict[str, Annotated[Several[Value], Field(min_length=1, max_length=500)]],
        Field(max_length=1),
    ] = Field(default_factory=dict)
    """One key, written as in `ladder`, and the values to compare."""

    @model_validator(mode="after")
    def _one_comparison(self) -> Self:
        if sum(map(bool, (self.ladder, self.sweep, self.beside))) > 1:
            raise ValueError("give only one of `ladder`, `sweep` and `beside`")
        return self

    @property
    def looks(self) -> list[int]:
        """The numbers of draws at which the study may stop."""
        if isinstance(self.draws, int):
            return [self.draws]
        looks = [self.draws.at_least]
        while looks[-1] < self.draws.at_most:
            looks.append(min(2 * looks[-1], self.draws.at_most))
        return looks


class Thesis(Titled):
    """The thesis's Tables 3.1 to 3.3 and Figure 3.4, and a comparison with its author's runs."""

    kind: Literal["thesis"]
    experiments: tuple[str, str, str]
    """The studies that are its three experiments."""
    emc: str
    """The study that is its EMC estimate."""


class Page(Titled):
    """A page of the docs, with its numbers filled in from the shipped studies."""

    kind: Literal["page"]
    template: Annotated[str, OneOf(sorted(file.stem for file in TEMPLATES.glob("*.md")))]
    """Which page."""


class Example(Titled):
    draws: Annotated[Count, Field(ge=LEAST_DRAWS)] = 16
    """Independent data sets."""


class Encoder(Labelled):
    """An autoencoder's network. It has no biases."""

    hidden: list[Count] = Field(default_factory=list)
    """The hidden layers' widths. Without any, the network is one matrix."""
    activation: Literal["linear", "tanh", "relu", "gelu"] = "linear"
    """What follows each hidden layer."""
    init_scale: Annotated[NonNegative, SINGLE_PRECISION] = 0.0
    """The SD of the initial weights, times the root of their fan-in."""

    @model_validator(mode="after")
    def _can_move(self) -> Self:
        if self.hidden and not self.init_scale:
            raise ValueError("hidden layers never leave zero; give an `init_scale` above it")
        return self

    def network(self) -> Mlp:
        settings = self.model_dump(include={"hidden", "activation", "init_scale"})
        return Mlp.model_construct(kind="mlp", bias=False, **settings)


class Autoencoder(Example):
    """Merker and Schuldt's §4.1: networks learn to reproduce a few standard normal inputs."""

    kind: Literal["autoencoder"]
    networks: Annotated[dict[Name, Encoder], Field(min_length=1)]
    """The networks to compare, by name."""
    dimension: Count = 20
    """The number of inputs."""
    examples: Count = 5
    """Training rows. With `dimension` or more, the map of least rank is the identity."""
    steps: Count = 3000
    """Steps of full-batch gradient descent."""
    learning_rate: Annotated[Positive, SINGLE_PRECISION] = 0.3
    """The step size, on the squared error's mean over rows and inputs."""


class SparseSvm(Example):
    """Merker and Schuldt's §4.2, on two Gaussian classes whose later inputs tell ever less."""

    kind: Literal["sparse_svm"]
    dimensions: Annotated[Sizes, Field(min_length=2)]
    """The classifier sees the first so many inputs."""
    penalties: Annotated[Several[Positive], Field(min_length=1)]
    """Values of C, the weight of the L1 norm."""
    n: Count = 100
    """Training rows."""
    separation: Positive = 1.0
    """The classes' means are ± this in the first input. Every input's SD is 1."""
    decay: NonNegative = 1.0
    """In input j the means are smaller by the factor j to this power."""


def _grid_by_default(study: Any) -> Any:
    return {"kind": "grid", **study} if isinstance(study, dict) else study


AnyStudy = Annotated[
    Study | Thesis | Page | Autoencoder | SparseSvm,
    Field(discriminator="kind"),
    BeforeValidator(_grid_by_default),
]
