"""Run one step, and save its outputs."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from redescent import storage
from redescent.errors import InputError
from redescent.runtime.digests import forget, packages
from redescent.runtime.imports import locate, split_path
from redescent.runtime.recovery import end_with
from redescent.runtime.step import Paths, Step

FORMAT_VERSION = 1
LIBRARIES = "numpy", "numba", "llvmlite", "torch", "scipy", "sklearn", "pandas", "xarray", "netCDF4"
INHERITED = "seed", "engine", "study_settings", "training_code_digest"


def run(description: str, results: str, *schedulers: str) -> int:
    """A rule's job, which ends if one of the processes `schedulers` does. Returns its status."""
    for scheduler in schedulers:
        end_with(int(scheduler))
    forget()
    try:
        # Snakemake may yet delete the output, if it dies before it hears of it. The workflow
        # removes the checkpoint once the whole run has succeeded.
        execute(description, Path(results), keep_checkpoint=True)
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def preload(description: str) -> None:
    """Load what a step needs: its code, the schemas of its settings, and any compiled kernel."""
    forget()
    if (step := _step(description)).may_fork:
        _settings(step)
        for loaded in map(locate, step.imports):
            if hasattr(loaded, "preload"):
                loaded.preload()
        if step.datasets:
            import xarray  # noqa: F401


def _step(description: str) -> Step:
    described = json.loads(description)
    planned_digest = described.pop("code_digest")
    step = Step(**described)
    if step.code_digest != planned_digest:
        raise InputError("the code has been edited since this run began; start it again")
    return step


def _settings(step: Step) -> dict[str, Any]:
    return {k: _adapter(step.function, k).validate_python(v) for k, v in step.settings.items()}


@cache
def _adapter(function: str, argument: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(locate(function))[argument])


def execute(description: str, results: Path, keep_checkpoint: bool = False) -> None:
    step = _step(description)
    arguments = _settings(step)
    arguments |= {k: each(paths, results.joinpath) for k, paths in step.files.items()}
    arguments |= {
        k: each(paths, lambda p: _open(results / p)) for k, paths in step.datasets.items()
    }
    if step.checkpoint:
        arguments["checkpoint"] = results / step.checkpoint
    result = locate(step.function)(**arguments)
    for output in step.outputs:
        with storage.atomically(results / output) as path:
            _save(result, path, step, results)
    if step.checkpoint and not keep_checkpoint:
        arguments["checkpoint"].unlink(missing_ok=True)


def each(paths: Paths, read: Callable[[str], Any]) -> Any:
    if isinstance(paths, dict):
        return {name: read(path) for name, path in paths.items()}
    return read(paths) if isinstance(paths, str) else [read(path) for path in paths]


def _open(path: Path) -> Any:
    import xarray as xr

    # Predictions can outgrow memory, and are read a slice at a time.
    read = xr.open_dataset if path.stem.endswith("predictions") else xr.load_dataset
    return read(path, engine="netcdf4")


def _save(result: Any, path: Path, step: Step, results: Path) -> None:
    match path.suffix:
        case ".nc" if isinstance(result, storage.Contents):
            result.attributes |= _provenance(step, results, result.attributes)
            storage.write(path, result)
        case ".nc":
            stamped = result.assign_attrs(_provenance(step, results, result.attrs))
            stamped.drop_encoding().to_netcdf(path, engine="netcdf4")
        case ".csv":
            if not hasattr(result, "to_csv"):  # an analysis's module says how to tabulate it
                result = locate(f"{split_path(step.function)[0]}:table")(result)
            result.to_csv(path, index=False)
        case ".pdf" | ".png":
            key = "Subject" if path.suffix == ".pdf" else "Description"
            record = json.dumps(_provenance(step, results, {}), default=str)
            result.savefig(path, metadata={key: record})
        case _:
            path.write_text(result, encoding="utf-8")


def _versions(imported: set[str]) -> dict[str, str]:
    """Not of all that is loaded, which in a fork depends on the jobs before it."""
    versions = {}
    for name in filter(imported.__contains__, LIBRARIES):
        with suppress(PackageNotFoundError):  # an import that this environment never reaches
            versions[name] = version(name.replace("sklearn", "scikit-learn"))
    return versions


def _provenance(step: Step, results: Path, own: dict[str, Any]) -> dict[str, Any]:
    source = storage.read_attributes(results / step.inputs[0]) if step.datasets else {}
    versions = _versions(packages(*step.modules, "netCDF4"))
    for earlier in source, own:  # what trained the runs matters most
        versions |= json.loads(earlier.get("versions", "{}"))
    inherited = {key: source[key] for key in INHERITED if key in source and key not in own}
    return inherited | {
        "settings": json.dumps({k: v for k, v in step.settings.items() if k != "places"}),
        "code_digest": step.code_digest,
        "versions": json.dumps({"python": sys.version.split()[0]} | versions),
        "format_version": FORMAT_VERSION,
    }
