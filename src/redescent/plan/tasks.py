"""Whether a model can learn what the data ask of it."""

from redescent.config.models import Model, Regressor
from redescent.runtime.imports import locate
lazy from redescent.models import estimator


def task_fault(model: Model, classifies: bool) -> str:
    """An imported model must have passed `try_model`."""
    name, tasks = f"`kind: {model.kind}`", model.tasks
    if isinstance(model, Regressor) and estimator.classifies(locate(model.path)(**model.keywords)):
        name, tasks = model.path, ("classification",)
    if ("classification" if classifies else "regression") in tasks:
        return ""
    if classifies:
        return f"{name} predicts numbers, but this target holds classes"
    return (
        f"{name} predicts classes, but this target is a number; choose another model, or give the"
        " data `classes` or, for a table, `task: classification`"
    )
