"""Try the user's own functions and models while planning, so that faults show before training."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from redescent.config.data import Function
from redescent.config.models import Imported, Module
from redescent.data.functions import signal
from redescent.errors import InputError
from redescent.runtime.imports import locate

ROWS = 7


@contextmanager
def _trying(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{what} failed with {type(error).__name__}: {error}") from error


def try_function(data: Function) -> None:
    with _trying(f"{data.path}, called on an array of {ROWS} rows and {data.features} columns,"):
        signal(data, np.random.default_rng(0), ROWS)


def try_model(model: Imported, features: int) -> None:
    is_module = isinstance(model, Module)
    inputs = [features] if is_module else []
    arguments = [*map(str, inputs), *(f"{key}={value!r}" for key, value in model.keywords.items())]
    call = f"{model.path}({', '.join(arguments)})"
    with _trying(call):
        made = locate(model.path)(*inputs, **model.keywords)
    if is_module:
        _try_module(made, call, features)
    elif not all(hasattr(made, name) for name in ("fit", "predict", "get_params", "set_params")):
        raise InputError(
            f"{call} is not a scikit-learn regressor: it needs `fit`, `predict`, and the"
            " `get_params` and `set_params` of BaseEstimator"
        )
    elif hasattr(made, "_parameter_constraints"):  # scikit-learn's own would wait until `fit`
        with _trying(call):
            made._validate_params()


def _try_module(module: object, call: str, features: int) -> None:
    import torch

    if not isinstance(module, torch.nn.Module) or not list(module.parameters()):
        raise InputError(f"{call} is not an nn.Module with parameters")
    with _trying(f"{call}, called on a tensor of {ROWS} rows and {features} columns,"):
        shape = tuple(module(torch.linspace(-1, 1, ROWS * features).view(ROWS, -1)).shape)
    if shape not in ((ROWS,), (ROWS, 1)):
        raise InputError(f"{call} must give one number a row, not shape {shape} for {ROWS} rows")
