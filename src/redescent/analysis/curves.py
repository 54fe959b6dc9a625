"""Cut a history into curves along epochs, model size and sample size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.cuts import AXES, UNKNOWN_N, Cut, cuts, size_label
from redescent.analysis.overlap import part_deviations
from redescent.measures import Measure, main_errors

EPOCH_BINS = 24
MOST_POINTS = 1000


@dataclass(frozen=True)
class Curve:
    """Arrays end in the dimension of the curve's points.

    A log error is infinite where a run diverged, and NaN where it was not measured.
    """

    axis: str
    label: dict[str, Any]  # what is held fixed, and the word for what is not
    positions: np.ndarray
    log_error: np.ndarray  # per draw
    log_train: np.ndarray  # per draw
    median_train: np.ndarray
    parts: np.ndarray | None = None  # per part of a table
    parts_noise: np.ndarray | None = None  # the share of `parts` that more draws would remove
    train_parts: np.ndarray | None = None
    diverged_runs: int = 0

    @property
    def diverged(self) -> np.ndarray:
        """The points at which some run has diverged."""
        return np.isinf(self.log_error).any(axis=0)

    def heights(self, least_draws: int) -> np.ndarray:
        """Each point's mean log error over its finite draws; NaN where those are too few."""
        finite = np.isfinite(self.log_error)
        draws = np.where(finite.sum(axis=0) < least_draws, np.nan, finite.sum(axis=0))
        return np.where(finite, self.log_error, 0).sum(axis=0) / draws

    def binned(self) -> Curve:
        """The curve as it is searched for moves: see `bin_weights`."""
        if self.axis != "epoch" or len(self.positions) <= EPOCH_BINS:
            return self
        weights = bin_weights(self.positions)
        return self._pooled(lambda values: _average(values, weights))

    def thinned(self) -> Curve:
        """Every point; or means of neighbours that leave none out, if pairs would be too many."""
        points = len(self.positions)
        if points <= MOST_POINTS:
            return self
        edges = np.linspace(0, points, MOST_POINTS + 1).astype(int)
        return self._pooled(lambda values: np.add.reduceat(values, edges[:-1], -1) / np.diff(edges))

    def _pooled(self, pool: Callable[[np.ndarray], np.ndarray]) -> Curve:
        fields: Any = {
            k: pool(x) if isinstance(x, np.ndarray) else x for k, x in vars(self).items()
        }
        return Curve(**fields)


def _average(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A value that is not finite spoils its own bins only."""
    means = np.where(np.isfinite(values), values, 0) @ weights
    means[np.isnan(values) @ weights > 0] = np.nan
    means[np.isinf(values) @ weights > 0] = np.inf
    return means


def curves(history: xr.Dataset, measure: Measure, train_floor: float) -> Iterator[Curve]:
    """Every curve of `measure` that has more than one point."""
    along_epochs = at_end = _fields(history, measure, train_floor)
    if (ended := histories.ended(history)) is not history:
        at_end = _fields(ended, measure, train_floor)
    for axis in AXES if "epoch" in along_epochs["log_error"].dims else AXES[1:]:
        for cut in cuts(along_epochs if axis == "epoch" else at_end, axis):
            if axis == "model" and not _alike(history, cut.values["model"].values):
                continue
            curve = _curve(axis, cut, history.attrs.get("time", "epoch"))
            if len(curve.positions) > 1 and not (axis == "epoch" and _is_constant(curve.log_error)):
                yield curve


def _fields(history: xr.Dataset, measure: Measure, train_floor: float) -> xr.Dataset:
    """The arrays of `Curve`, for all models, sample sizes and epochs."""
    training, _ = main_errors(history.attrs)
    values, train = (histories.recorded(history, m.variable) for m in (measure, training))
    fields = xr.Dataset(
        {
            "log_error": histories.log_per_draw(values, histories.floor(history, measure.variable)),
            "log_train": histories.log_per_draw(train, train_floor),
            "median_train": train.median(("draw", "init")),
            "diverged_runs": histories.run_counts(history)["diverged_runs"],
        }
    ).assign_coords(history["model"].coords)
    parts = part_deviations(history, measure, log=True)
    half = part_deviations(history.isel(draw=slice(0, None, 2)), measure, log=True)
    if parts is not None and half is not None:
        fields["parts"] = parts
        fields["parts_noise"] = half.reindex(part=parts["part"], fill_value=0) - parts
    if (parts := part_deviations(history, training, log=True, lowest=train_floor)) is not None:
        fields["train_parts"] = parts.rename(part="train_part")
    return fields.sortby(["n", "epoch"])


def _alike(history: xr.Dataset, labels: np.ndarray) -> bool:
    """A mean, a forest and a network do not lie along one axis of size."""
    models = histories.settings(history).get("models", {})
    kinds = {models[label]["kind"] for label in labels if label in models}
    return len(kinds) < 2 or kinds == {"mlp", "skip"}


def _is_constant(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and (values == values[:, :1]).all())


def _tried(axis: str, measured: np.ndarray) -> np.ndarray:
    """An epoch between two validations is no point. A size between two others is a gap."""
    if not measured.any():
        return ~measured
    if axis == "epoch":
        return measured
    return np.logical_or.accumulate(measured) & np.logical_or.accumulate(measured[::-1])[::-1]


def _curve(axis: str, cut: Cut, time: str) -> Curve:
    fields = cut.values.transpose(..., axis)
    fixed = (name for name in ("model", "n", "size", "n_parameters") if not fields[name].ndim)
    label = {name: fields[name].item() for name in fixed}
    if label.get("n") == UNKNOWN_N:
        del label["n"]
    along = {"epoch": time, "n": "n"}.get(axis) or size_label(fields).lower() or "size"
    tried = _tried(axis, fields["log_error"].notnull().any("draw").values)
    arrays = fields.drop_vars("diverged_runs").data_vars
    return Curve(
        axis=axis,
        label=label | {"family": str(fields["family"].values.flat[0]), "along": along},
        positions=cut.positions[tried].astype(float),
        diverged_runs=int(fields["diverged_runs"].values.sum()),
        **{str(name): values.values[..., tried] for name, values in arrays.items()},
    )


def bin_weights(positions: np.ndarray) -> np.ndarray:
    """The matrix (point × bin) that averages a curve's points into the bins to be compared.

    Only epochs are pooled: a peak along model or sample size can be one point wide. Bins start on
    a log scale but all hold as many points. A wider bin would catch the rare spikes that a narrow
    one mostly misses, and that reads as a rise.
    """
    width = len(positions) // (2 * EPOCH_BINS) or 1
    places = np.geomspace(positions[0] or positions[1], positions[-width], EPOCH_BINS)
    offsets = np.arange(len(positions))[:, None] - np.unique(np.searchsorted(positions, places))
    return ((offsets >= 0) & (offsets < width)) / width
