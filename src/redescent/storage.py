"""netCDF files, written piece by piece and without xarray, whose import a short job would feel."""

import functools
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from redescent.errors import InputError

Variables = Mapping[str, tuple[tuple[str, ...], Any]]
"""Each variable's dimensions and values."""
Piece = tuple[Mapping[str, int | slice], Variables]
"""A place along some dimensions, and the values that belong there."""


@dataclass
class Contents:
    coords: dict[str, np.ndarray] = field(default_factory=dict)
    pieces: Iterable[Piece] = ()
    attributes: dict[str, Any] = field(default_factory=dict)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into a message."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        # The netCDF library reports a full disk as "HDF error" or as "Permission denied".
        if not isinstance(error, OSError) and "NetCDF" not in str(error):
            raise
        free = shutil.disk_usage(next(filter(os.path.exists, path.absolute().parents))).free / 1e6
        raise InputError(f"cannot write {path}, with {free:,.0f} MB free: {error}") from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name a result that cannot be read."""
    try:
        yield
    except (OSError, RuntimeError, AttributeError, ValueError) as error:  # netCDF raises them all
        cause = getattr(error, "strerror", error)
        raise InputError(
            f"cannot read {path} ({cause}). If it is damaged, delete it and run again."
        ) from error


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only once it is whole and on the disk."""
    # A job that outlived its run on a cluster may be writing the same file.
    partial = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write(path: Path, contents: Contents) -> None:
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts(contents.attributes)
        for name, values in contents.coords.items():
            file.createDimension(name, len(values))
            _create(file, name, (name,), values)[:] = values
        for place, variables in contents.pieces:
            for name, (dims, values) in variables.items():
                values = np.asarray(values)
                variable = (
                    file[name] if name in file.variables else _create(file, name, dims, values)
                )
                variable[tuple(place.get(dim, slice(None)) for dim in dims)] = values


def _create(file: netCDF4.Dataset, name: str, dims: tuple[str, ...], values: np.ndarray) -> Any:
    if values.dtype == bool:
        variable = file.createVariable(name, "i1", dims)
        variable.setncattr("dtype", "bool")  # xarray's convention
        return variable
    if values.dtype.kind == "U":
        return file.createVariable(name, str, dims)
    fill = np.nan if values.dtype.kind == "f" and dims != (name,) else None
    return file.createVariable(name, values.dtype, dims, fill_value=fill)


def read_attributes(path: Path) -> dict[str, Any]:
    with reading(path), netCDF4.Dataset(path) as file:
        return dict(file.__dict__)


def read_variables(path: Path) -> Iterator[tuple[str, tuple[str, ...], Any]]:
    """Each variable's name and dimensions, and a function that reads its values."""

    def values(variable: Any) -> np.ndarray:
        with reading(path):
            return variable[...].astype(bool if "dtype" in variable.ncattrs() else variable.dtype)

    with reading(path), netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        for name, variable in file.variables.items():
            yield name, variable.dimensions, functools.partial(values, variable)
