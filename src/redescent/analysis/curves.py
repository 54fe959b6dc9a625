"""Cut a history into curves along epochs, model size and sample size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.cuts import AXES, Cut, cuts
from redescent.analysis.overlap import part_deviations
from redescent.measures import TRAIN, Measure

EPOCH_BINS = 24


@dataclass(frozen=True)
class Curve:
    """Arrays end in the dimension of the curve's points.

    A log error is infinite where a run diverged, and NaN where it was not measured.
    """

    axis: str
    label: dict[str, str | float]  # what is held fixed
    positions: np.ndarray
    log_error: np.ndarray  # per draw
    log_train: np.ndarray  # per draw
    median_train: np.ndarray
    parts: np.ndarray | None = None  # per part of a table
    train_parts: np.ndarray | None = None
    diverged_runs: int = 0

    def binned(self) -> "Curve":
        """The curve as it is tested: see `bin_weights`."""
        weights = bin_weights(self.axis, self.positions)
        arrays = {name: x for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return Curve(**vars(self) | {name: _average(x, weights) for name, x in arrays.items()})


def _average(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A value that is not finite spoils its own bins only."""
    means = np.where(np.isfinite(values), values, 0) @ weights
    means[np.isnan(values) @ weights > 0] = np.nan
    means[np.isinf(values) @ weights > 0] = np.inf
    return means


def curves(history: xr.Dataset, measure: Measure, train_floor: float) -> Iterator[Curve]:
    """Every curve of `measure` that has more than one point."""
    variable = measure.variable
    values, train = (histories.recorded(history, m.variable) for m in (measure, TRAIN))
    fields = xr.Dataset(
        {
            "log_error": histories.log_per_draw(values, histories.floor(history, variable)),
            "log_train": histories.log_per_draw(train, train_floor),
            "median_train": train.median(("draw", "init")),
            "diverged_runs": histories.run_counts(history)["diverged_runs"],
        }
    ).assign_coords(history["model"].coords)
    if (parts := part_deviations(history, measure, log=True)) is not None:
        fields["parts"] = parts
    if (parts := part_deviations(history, TRAIN, log=True, lowest=train_floor)) is not None:
        fields["train_parts"] = parts.rename(part="train_part")
    fields = fields.sortby(["n", "epoch"])
    for axis in AXES if "epoch" in values.dims else AXES[1:]:
        for cut in cuts(fields, axis):
            if len(cut.positions) < 2:
                continue
            if axis == "model" and not _alike(history, cut.values["model"].values):
                continue
            if axis != "epoch" or not _is_constant(cut.values["log_error"].values):
                yield _curve(axis, cut)


def _alike(history: xr.Dataset, labels: np.ndarray) -> bool:
    """A mean, a forest and a network do not lie along one axis of size."""
    models = histories.model_settings(history)
    kinds = {models[label]["kind"] for label in labels if label in models}
    return len(kinds) < 2 or kinds == {"mlp", "skip"}


def _is_constant(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and (values == values[:, :1]).all())


def _curve(axis: str, cut: Cut) -> Curve:
    fields = cut.values.transpose(..., axis)
    fixed = (name for name in ("model", "n", "size", "n_parameters") if not fields[name].ndim)
    label = {name: fields[name].item() for name in fixed}
    # Where no run was measured there is no point, as between two validations.
    tried = fields["log_error"].notnull().values.any(axis=0)
    tried |= not tried.any()
    arrays = fields.drop_vars("diverged_runs").data_vars
    return Curve(
        axis=axis,
        label=label | {"family": str(fields["family"].values.flat[0])},
        positions=cut.positions[tried].astype(float),
        diverged_runs=int(fields["diverged_runs"].values.sum()),
        **{str(name): values.values[..., tried] for name, values in arrays.items()},
    )


def bin_weights(axis: str, positions: np.ndarray) -> np.ndarray:
    """The matrix (point × bin) that averages a curve's points into the bins to be compared.

    Only epochs are pooled: a peak along model or sample size can be one point wide. Bins start on
    a log scale but all hold as many points. A wider bin would catch the rare spikes that a narrow
    one mostly misses, and that reads as a rise.
    """
    if axis != "epoch" or len(positions) <= EPOCH_BINS:
        return np.eye(len(positions))
    width = len(positions) // (2 * EPOCH_BINS) or 1
    places = np.geomspace(max(positions[0], 1), positions[-width], EPOCH_BINS)
    offsets = np.arange(len(positions))[:, None] - np.unique(np.searchsorted(positions, places))
    return ((offsets >= 0) & (offsets < width)) / width
