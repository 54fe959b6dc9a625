"""The config's `figures`, checked before any training."""

from pathlib import Path

lazy import matplotlib.style

from redescent.config.base import no_such
from redescent.config.figures import Figures, Look
from redescent.errors import InputError
from redescent.plan.labels import labels_of
from redescent.plan.steps import Plan
from redescent.runtime.digests import file_digest
from redescent.runtime.step import Step


def with_look(plan: Plan, step: Step) -> Step:
    """A figure's step, with the labels of the studies that it reads. An edited style redraws it."""
    studies = dict.fromkeys([step.study, *(plan.steps[path].study for path in step.inputs)])
    figures, labels = plan.config.figures, labels_of(plan, *filter(None, studies))
    step.settings["look"] = Look(labels, _styles(figures), figures.width)
    files = filter(Path.is_file, map(Path, _styles(figures)))
    step.outside = {str(file): file_digest(file) for file in files}
    return step


def _styles(figures: Figures) -> tuple[str, ...]:
    return tuple(str(Path(name).expanduser()) for name in figures.style)


def check_styles(figures: Figures) -> None:
    for name in _styles(figures):
        if name in matplotlib.style.available:
            continue
        if not Path(name).is_file():
            hint = no_such(name, matplotlib.style.available)
            raise InputError(f"figures.style: there is no file {Path(name).absolute()}, and {hint}")
        try:
            matplotlib.rc_params_from_file(name, fail_on_error=True, use_default_template=False)
        except (OSError, ValueError) as error:
            raise InputError(f"figures.style: cannot read {name}: {error}") from None
