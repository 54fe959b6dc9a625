"""Try the user's own functions and models while planning, so that faults show before training.

A trial also finds what the code depends on beyond its source: the files that it opens, the
packages that it imports, and what a function returns.
"""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
lazy import torch

from redescent.config.data import Function, Sampler
from redescent.config.model_kind import Imported
from redescent.config.networks import Module
from redescent.config.training import Training
from redescent.data.functions import signal
from redescent.data.sampled import one_call
from redescent.errors import InputError
from redescent.runtime.digests import digest, file_digest, packages
from redescent.runtime.imports import (
    NOTEBOOK,
    as_written,
    fresh_imports,
    is_installed,
    is_users,
    locate,
    split_path,
)
lazy from redescent.engines.torch.network import own_keywords

ROWS, PROBED_ROWS = 7, 1000


class Dependencies(NamedTuple):
    files: dict[str, str]
    fingerprint: str


_found: dict[str, Dependencies] = {}
_obstacles: dict[str, str] = {}
_watchers: list[set[str]] = []
_as_imported: dict[ModuleType, str] = {}


def forget() -> None:
    _found.clear()
    _obstacles.clear()


def try_function(data: Function | Sampler) -> Dependencies:
    def probe() -> list[str]:
        random = np.random.default_rng(0)
        if isinstance(data, Sampler):
            with _trying(f"{data.path}, called with a generator and a number of rows,"):
                x, y = one_call(data, random)
            values = np.append(x[0], y)
        else:
            with _trying(f"{data.path}, called on an array with {data.features} columns,"):
                values = signal(data, random, PROBED_ROWS)[1]
        return [f"{value:.5g}" for value in values.flat]  # processors differ in the last digits

    return _dependencies(data.path, data.model_dump_json(), probe)


def model_dependencies(model: Imported, features: int) -> Dependencies:
    """A table's number of inputs may not be known yet, so a fault is left to `try_model`."""
    if model.path.startswith(NOTEBOOK):  # its runs are never reused
        return Dependencies({}, "")

    def probe() -> None:
        with suppress(InputError):
            made = try_model(model, features)
            if not isinstance(model, Module) and is_users(split_path(model.path)[0]):
                x = np.random.default_rng(0).random((30, features))
                with _trying("its fit"):
                    made.fit(x, x[:, 0].round()).predict(x)  # as numbers or as classes

    return _dependencies(model.path, f"{features} {model.model_dump_json()}", probe)


def _dependencies(path: str, identity: str, probe: Callable[[], Any]) -> Dependencies:
    if identity not in _found:
        with fresh_imports():  # the first trial loads libraries, which open files of their own
            first = probe()
        with fresh_imports(), _files_opened() as opened:
            behaviour = first if probe() == first else "random"
        installed = sorted(filter(None, map(_installation, packages(split_path(path)[0]))))
        files = {name: file_digest(Path(name)) for name in sorted(opened) if _is_data(name)}
        _found[identity] = Dependencies(files, digest(behaviour, installed))
    return _found[identity]


@contextmanager
def _files_opened() -> Iterator[set[str]]:
    _listen()
    _watchers.append(set())
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


@cache
def _listen() -> None:
    """Once, as an audit hook cannot be removed."""

    def note(event: str, details: tuple[Any, ...]) -> None:
        if _watchers and event == "open" and not isinstance(details[0], int):
            file, _, flags = details
            if flags & os.O_ACCMODE == os.O_RDONLY:
                path = Path(os.fsdecode(file)).absolute()
                # From the working folder where that is possible, so that the folder can move.
                inside = path.is_relative_to(Path.cwd())
                _watchers[-1].add(str(path.relative_to(Path.cwd()) if inside else path))

    sys.addaudithook(note)


def _is_data(name: str) -> bool:
    is_system = name.startswith(("/proc/", "/sys/", "/dev/")) or is_installed(os.path.abspath(name))  # noqa: PTH100
    return not (is_system or name.endswith((".py", ".pyc"))) and Path(name).is_file()


@cache
def _distributions(times_of_folders: tuple[int, ...]) -> Mapping[str, list[str]]:
    """This takes longer than a small study. To install a package changes its folder's time."""
    return metadata.packages_distributions()


def _installation(package: str) -> str:
    """An installed package's version, and the installer's checksums of its source."""
    if package in sys.stdlib_module_names or is_users(package):
        return ""
    times = tuple(folder.stat().st_mtime_ns for folder in map(Path, sys.path) if folder.exists())
    found = map(metadata.distribution, sorted(set(_distributions(times).get(package, ()))))
    now = " ".join(digest(one.version, _checksums(one.read_text("RECORD"))) for one in found)
    if package in sys.modules and _as_imported.setdefault(sys.modules[package], now) != now:
        raise InputError(f"{package} has changed since Python imported it; restart Python")
    return now


def _checksums(record: str | None) -> list[str]:
    return sorted(line for line in (record or "").splitlines() if ".py,sha" in line)


@contextmanager
def _trying(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{what} failed with {type(error).__name__}: {error}") from error


def try_model(model: Imported, features: int, outputs: int = 1, loss: str | None = None) -> Any:
    if isinstance(model, Module):
        return _try_module(model, features, outputs, loss)
    made, call = _made(model.path, **model.keywords)
    if not all(hasattr(made, name) for name in ("fit", "predict", "get_params", "set_params")):
        raise InputError(
            f"{call} is not a scikit-learn estimator: it needs `fit`, `predict`, and the"
            " `get_params` and `set_params` of BaseEstimator"
        )
    if hasattr(made, "_parameter_constraints"):  # scikit-learn's own would wait until `fit`
        with _trying(call):
            made._validate_params()
    return made


def _made(path: str, /, *inputs: int, **keywords: Any) -> tuple[Any, str]:
    """The model, and the call that made it."""
    arguments = [*map(str, inputs), *(f"{key}={value!r}" for key, value in keywords.items())]
    with _trying(call := f"{as_written(path)}({', '.join(arguments)})"):
        return locate(path)(*inputs, **keywords), call


def _try_module(model: Module, features: int, outputs: int, loss: str | None) -> Any:
    if isinstance(locate(model.path), torch.nn.Module):
        raise InputError(
            "`path` is a module that is already built. Give its class, or a function that builds it"
            " from the number of inputs, since each run needs its own initial weights"
        )
    with _trying(as_written(model.path)):
        keywords = own_keywords(model, outputs)
    module, call = _made(model.path, features, **keywords)
    if not isinstance(module, torch.nn.Module) or not list(module.parameters()):
        raise InputError(f"{call} is not an nn.Module with parameters")
    with _trying(f"{call}, called on a tensor of {ROWS} rows and {features} columns,"):
        y = module(torch.linspace(-1, 1, ROWS * features).view(ROWS, -1))
    if not isinstance(y, torch.Tensor):
        raise InputError(f"{call} must give a tensor, not a {type(y).__name__}")
    if fault := _shape_fault(tuple(y.shape), outputs) or _last_layer_fault(y, loss):
        raise InputError(f"{call} {fault}")
    return module


def _shape_fault(shape: tuple[int, ...], outputs: int) -> str:
    if shape == (ROWS, outputs) or (shape == (ROWS,) and outputs == 1):
        return ""
    if outputs == 1:
        return f"must give one number a row, not shape {shape} for {ROWS} rows"
    return (
        f"must give {outputs} numbers a row, one for each class or target, not shape {shape} for"
        f" {ROWS} rows. An argument named `outputs` is given that number"
    )


def _last_layer_fault(y: Any, loss: str | None) -> str:
    """Both mistakes would train without an error, and give wrong numbers."""
    last = type(y.grad_fn).__name__
    is_softmax = (y >= 0).all() and y.sum(-1).allclose(y.new_ones(()))
    if loss == "cross_entropy" and (is_softmax or last.startswith("Sigmoid")):
        return (
            "gives probabilities, to which `loss: cross_entropy` would apply softmax again. Leave"
            " out its last softmax or sigmoid, or set `loss: squared_error`"
        )
    if loss == "squared_error" and last.startswith("LogSoftmax"):
        return "ends in log_softmax, which needs classes and `loss: cross_entropy`"
    return ""


def module_obstacle(model: Module, features: int, outputs: int, training: Training) -> str:
    """What keeps it off the fused engine. Only a config with a module pays for importing torch."""
    identity = f"{features} {outputs} {training.model_dump_json()} {model.model_dump_json()}"
    if identity not in _obstacles:
        obstacle = locate("redescent.engines.torch.tracing:obstacle")
        _obstacles[identity] = obstacle(model, features, outputs, training)
    return _obstacles[identity]
