"""netCDF files, written piece by piece and without xarray, whose import a short job would feel."""

import functools
import math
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
CHUNK_VALUES = 32_768
LEAST_COMPRESSED = 1024
"""Fewer values take less room than the index of their chunks."""
SHARES = "_rate", "_histogram"
"""Names of ratios of counts. Their values repeat whole, which shuffling their bytes would hide."""


@dataclass
class Contents:
    coords: dict[str, np.ndarray] = field(default_factory=dict)
    pieces: Iterable[Piece] = ()
    attributes: dict[str, Any] = field(default_factory=dict)
    compressed: bool = False
    """Without loss. It is not worth the time for random numbers in double precision."""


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

        def create(name: str, dims: tuple[str, ...], values: np.ndarray) -> Any:
            for dim, size in zip(dims, values.shape, strict=False):
                if dim not in file.dimensions:  # one without a coordinate
                    file.createDimension(dim, size)
            sizes = {dim: len(file.dimensions[dim]) for dim in dims}
            packing = compression(name, sizes) if contents.compressed else {}
            return _create(file, name, dims, values, packing)

        file.setncatts(contents.attributes)
        for name, values in contents.coords.items():
            file.createDimension(name, len(values))
            create(name, (name,), values)[:] = values
        for place, variables in contents.pieces:
            for name, (dims, values) in variables.items():
                values = np.asarray(values)
                variable = file[name] if name in file.variables else create(name, dims, values)
                variable[tuple(place.get(dim, slice(None)) for dim in dims)] = values


def compression(name: str, sizes: Mapping[Any, int]) -> dict[str, Any]:
    """netCDF's options for a variable of numbers. Every reader of netCDF-4 knows zlib."""
    if math.prod(sizes.values()) < LEAST_COMPRESSED:
        return {}
    chunk: list[int] = []
    for size in reversed([*sizes.values()]):
        room = max(CHUNK_VALUES // math.prod(chunk), 1)
        chunk.insert(0, min(size, 1 << (room.bit_length() - 1)))  # as blocks cut their draws
    return {"zlib": True, "complevel": 1, "shuffle": not name.endswith(SHARES), "chunksizes": chunk}


def _create(
    file: netCDF4.Dataset,
    name: str,
    dims: tuple[str, ...],
    values: np.ndarray,
    packing: dict[str, Any],
) -> Any:
    if values.dtype == bool:
        variable = file.createVariable(name, "i1", dims)
        variable.setncattr("dtype", "bool")  # xarray's convention
        return variable
    if values.dtype.kind == "U":
        return file.createVariable(name, str, dims)
    fill = np.nan if values.dtype.kind == "f" and dims != (name,) else None
    cache = 8 * 8 * CHUNK_VALUES  # the default would hold up to 64 MB of each variable
    return file.createVariable(
        name, values.dtype, dims, fill_value=fill, chunk_cache=cache, **packing
    )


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
