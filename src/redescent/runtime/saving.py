"""Call a step's function and save what it returns. This code counts in every step's digest."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter
lazy import xarray as xr

from redescent import storage
from redescent.runtime.imports import locate, split_path

FORMAT_VERSION = 1
LIBRARIES = "numpy", "numba", "llvmlite", "torch", "scipy", "sklearn", "pandas", "xarray", "netCDF4"
INHERITED = "seed", "engine", "study_settings", "training_code_digest"


def typed(function: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Settings from JSON, as the types that the function declares."""
    return {name: _adapter(function, name).validate_python(v) for name, v in settings.items()}


@cache
def _adapter(function: str, argument: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(locate(function))[argument])


def each(paths: str | list[str] | dict[str, str], read: Callable[[str], Any]) -> Any:
    if isinstance(paths, dict):
        return {name: read(path) for name, path in paths.items()}
    return read(paths) if isinstance(paths, str) else [read(path) for path in paths]


def open_dataset(path: Path) -> Any:
    # Predictions and tables can outgrow memory, and are read a slice at a time.
    is_large = path.stem.endswith("predictions") or path.parent.name == "prepared"
    with storage.reading(path):
        return (xr.open_dataset if is_large else xr.load_dataset)(path, engine="netcdf4")


def save(result: Any, path: Path, function: str, provenance: dict[str, Any]) -> None:
    match path.suffix:
        case ".nc" if isinstance(result, storage.Contents):
            result.attributes = _stamped(result.attributes, provenance)
            storage.write(path, result)
        case ".nc":
            stamped = result.assign_attrs(_stamped(result.attrs, provenance))
            numbers = {str(k): v for k, v in stamped.data_vars.items() if v.dtype.kind == "f"}
            packing = {name: storage.compression(name, v.sizes) for name, v in numbers.items()}
            stamped.drop_encoding().to_netcdf(path, engine="netcdf4", encoding=packing)
        case ".csv":
            if not hasattr(result, "to_csv"):  # an analysis's module says how to tabulate it
                result = locate(f"{split_path(function)[0]}:table")(result)
            result.to_csv(path, index=False)
        case ".pdf" | ".png":
            key = "Subject" if path.suffix == ".pdf" else "Description"
            result.savefig(path, metadata={key: json.dumps(provenance, default=str)})
        case _:
            path.write_text(result, encoding="utf-8")


def provenance(
    settings: dict[str, Any], code_digest: str, imported: set[str], source: Path | None
) -> dict[str, Any]:
    """What made a file. `source` is the dataset that it derives from."""
    versions = {"python": sys.version.split()[0]} | library_versions(imported)
    earlier = storage.read_attributes(source) if source else {}
    return {key: earlier[key] for key in INHERITED if key in earlier} | {
        "settings": json.dumps({k: v for k, v in settings.items() if k != "places"}),
        "code_digest": code_digest,
        # What trained the runs matters most.
        "versions": json.dumps(versions | json.loads(earlier.get("versions", "{}"))),
        "format_version": FORMAT_VERSION,
    }


def library_versions(imported: set[str]) -> dict[str, str]:
    """Not of all that is loaded, which in a fork depends on the jobs before it."""
    names = filter({*imported, "netCDF4"}.__contains__, LIBRARIES)
    return {name: found for name in names if (found := _version(name))}


@cache
def _version(library: str) -> str:
    with suppress(PackageNotFoundError):  # an import that this environment never reaches
        return version(library.replace("sklearn", "scikit-learn"))
    return ""


def _stamped(own: dict[str, Any], provenance: dict[str, Any]) -> dict[str, Any]:
    versions = json.loads(provenance["versions"]) | json.loads(own.get("versions", "{}"))
    kept = {key: own[key] for key in INHERITED if key in own}
    return own | provenance | kept | {"versions": json.dumps(versions)}
