"""Join a study's blocks into one file, holding one block in memory at a time."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from redescent.config.grid import Grid, Member
from redescent.storage import Contents, Piece, read_attributes, read_variables

PREDICTION_DIMS = {"snapshot", "row", "point", "output"}
STATE = "state"
"""The dimension of a block's last weights, which stay in its own file."""
OF_THE_DATA = "noise_sd", "noise_estimate", "target_variance", "classes", "test_rows"
Place = tuple[int, int]
"""A block's position along `model` and `n`. A nested sweep's block holds the next models too."""


def join(
    blocks: list[Path],
    places: list[Place],
    study: str,
    grid: Grid,
    looks: list[int] | None = None,
    predictions: bool = False,
) -> Contents:
    """The history, or else the predictions.

    `looks` are the numbers of draws at which the study could have stopped.
    """

    def wanted(dims: tuple[str, ...]) -> bool:
        return dims != (STATE,) and bool(PREDICTION_DIMS & set(dims)) == predictions

    # Any block of a model and n knows all that they have in common.
    cells = dict(zip(places, blocks, strict=True))
    every_header = [read_attributes(block) for block in blocks]
    headers = dict(zip(places, every_header, strict=True))
    firsts = sorted({model for model, _ in places})
    counts = {model: np.atleast_1d(headers[model, 0]["n_parameters"]) for model in firsts}
    n_parameters = np.concatenate([*counts.values()]).tolist()
    coords: dict[str, np.ndarray] = {}
    # Opening a file is most of the cost, and a model's largest n has all of its coordinates.
    largest = int(np.argmax(grid.sample_sizes))
    for model in firsts:
        for name, dims, read in read_variables(cells[model, largest]):
            if dims == (name,) and wanted(dims):
                coords[name] = max(coords.get(name, np.empty(0)), read(), key=len)
    coords |= {
        "model": np.array(list(grid.models)),
        "n": np.array(grid.sample_sizes),
        "draw": np.arange(grid.draws),
        "init": np.arange(grid.inits),
    }

    def pieces() -> Iterator[Piece]:
        yield {}, _along_model(grid, n_parameters)
        for (model, n), block in zip(places, blocks, strict=True):
            models = slice(model, model + len(counts[model]))
            place: dict[str, int | slice] = {"model": models, "n": n}
            variables = {}
            for name, dims, read in read_variables(block):
                if name in ("draw", "init", "row"):
                    numbers = read()
                    place[name] = slice(numbers[0], numbers[-1] + 1)
                elif dims != (name,) and wanted(dims):
                    # A model without epochs is the same at all of them.
                    values, timed = read(), ("epoch", "snapshot")
                    shape = [
                        len(coords[dim]) if dim in timed else size
                        for dim, size in zip(dims, values.shape, strict=True)
                    ]
                    if "draw" in dims:
                        dims = "model", "n", *dims[dims.index("draw") :]
                    variables[name] = dims, np.broadcast_to(values, shape)
            yield place, variables

    attributes = _attributes(study, grid, every_header) | ({"looks": looks} if looks else {})
    return Contents(coords, pieces(), attributes, compressed=True)


def _along_model(grid: Grid, n_parameters: list[int]) -> dict[str, Any]:
    members = [
        grid.sweeps.get(label) or Member(family="models", size_label="Parameters", size=count)
        for label, count in zip(grid.models, n_parameters, strict=True)
    ]
    values = {"n_parameters": n_parameters, "kind": [model.kind for model in grid.models.values()]}
    values |= {name: [getattr(one, name) for one in members] for name in Member.model_fields}
    return {name: (("model",), value) for name, value in values.items()}


def _attributes(study: str, grid: Grid, headers: list[dict[str, Any]]) -> dict[str, Any]:
    def listed(key: str, records: list[dict[str, Any]] = headers) -> str:
        return ", ".join(sorted({record[key] for record in records if key in record}))

    used = [json.loads(header["versions"]) for header in headers]
    versions = {name: listed(name, used) for name in dict.fromkeys(chain(*used))}
    return {
        "coordinates": "n_parameters kind family size size_label",
        "study": study,
        "study_settings": grid.model_dump_json(),
        "seed": grid.seed,
        "engine": listed("engine"),
        "training_code_digest": listed("code_digest"),
        **{name: headers[0][name] for name in OF_THE_DATA if name in headers[0]},
        "versions": json.dumps(versions),
    }
