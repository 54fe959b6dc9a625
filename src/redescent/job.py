"""Run one step: `python -m redescent.job RESULTS [PID] < step.json`. It ends if PID does."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from redescent import storage
from redescent.code import locate, split_path
from redescent.errors import InputError
from redescent.recovery import end_with
from redescent.step import Paths, Step

FORMAT_VERSION = 1
LIBRARIES = "numpy", "numba", "llvmlite", "torch", "scipy", "sklearn", "pandas", "xarray", "netCDF4"
INHERITED = "seed", "engine", "study_settings", "training_code_digest"


def execute(description: str, results: Path, keep_checkpoint: bool = False) -> None:
    described = json.loads(description)
    planned_digest = described.pop("code_digest")
    step = Step(**described)
    if step.code_digest != planned_digest:
        raise InputError("the code has been edited since this run began; start it again")
    function = locate(step.function)
    hints = get_type_hints(function)
    arguments = {k: TypeAdapter(hints[k]).validate_python(v) for k, v in step.settings.items()}
    arguments |= {k: each(paths, results.joinpath) for k, paths in step.files.items()}
    arguments |= {
        k: each(paths, lambda p: _open(results / p)) for k, paths in step.datasets.items()
    }
    if step.checkpoint:
        arguments["checkpoint"] = results / step.checkpoint
    result = function(**arguments)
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


def _provenance(step: Step, results: Path, own: dict[str, Any]) -> dict[str, Any]:
    source = storage.read_attributes(results / step.inputs[0]) if step.datasets else {}
    versions = {
        name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules
    }
    for earlier in source, own:  # what trained the runs matters most
        versions |= json.loads(earlier.get("versions", "{}"))
    inherited = {key: source[key] for key in INHERITED if key in source and key not in own}
    return inherited | {
        "settings": json.dumps({k: v for k, v in step.settings.items() if k != "places"}),
        "code_digest": step.code_digest,
        "versions": json.dumps({"python": sys.version.split()[0]} | versions),
        "format_version": FORMAT_VERSION,
    }


if __name__ == "__main__":
    for scheduler in sys.argv[2:]:
        end_with(int(scheduler))
    try:
        # Snakemake may yet delete the output, if it dies before it hears of it. The workflow
        # removes the checkpoint once the whole run has succeeded.
        execute(sys.stdin.readline(), Path(sys.argv[1]), keep_checkpoint=True)
    except InputError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command again to go on.")
