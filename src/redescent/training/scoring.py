"""From a model's outputs to its errors on each row. Arrays run over run × row (× output)."""

from typing import Literal

import numpy as np

from redescent import measures
from redescent.data.classes import one_hot
from redescent.measures import Measure
from redescent.training.samples import Samples

LEAST_PROBABILITY = 1e-7
"""A score that is not a logit is raised to this, or one wrong zero would make the loss infinite."""
Runs = np.ndarray | slice
Side = Literal["train", "test"]
ALL = slice(None)
Errors = dict[Measure, np.ndarray]
OF_CLASSES = {
    "train": (measures.TRAIN, measures.TRAIN_CROSS_ENTROPY),
    "test": (measures.TEST, measures.TEST_CROSS_ENTROPY),
}


def _over_outputs(values: np.ndarray) -> np.ndarray:
    return values.mean(2) if values.ndim == 3 else values


class Numbers:
    """One target or several, in their own units."""

    loss: Measure = measures.TEST
    """What early stopping watches."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.y = {
            side: np.stack([getattr(sample, side).y for sample in samples.raw])
            for side in ("train", "test")
        }
        self._miss = self.y["test"].std(1, keepdims=True) / 2

    def targets(self, y: np.ndarray) -> np.ndarray:
        """In the form that predictions are kept in."""
        return y

    def predictions(self, outputs: np.ndarray) -> np.ndarray:
        return self.samples.unscale(outputs)

    def errors(self, outputs: np.ndarray, side: Side, runs: Runs = ALL) -> Errors:
        residuals = self.samples.unscale(outputs, runs)
        residuals -= self.y[side][runs]
        if side == "train":
            return {measures.TRAIN: _over_outputs(np.square(residuals, out=residuals))}
        missed = np.abs(residuals, out=residuals) > self._miss[runs]
        squares = np.square(residuals, out=residuals)
        return {measures.TEST: _over_outputs(squares), measures.MISS_RATE: _over_outputs(missed)}


def _error_rate(side: Side) -> Measure:
    return measures.TRAIN_ERROR_RATE if side == "train" else measures.TEST_ERROR_RATE


class CutNumbers(Numbers):
    """A regression whose prediction is also right or wrong, by the class that it falls in."""

    def __init__(self, samples: Samples, cuts: np.ndarray) -> None:
        super().__init__(samples)
        self._cuts = cuts
        self._labels = {side: np.searchsorted(cuts, y) for side, y in self.y.items()}

    def errors(self, outputs: np.ndarray, side: Side, runs: Runs = ALL) -> Errors:
        chosen = np.searchsorted(self._cuts, self.samples.unscale(outputs, runs))
        wrong = chosen != self._labels[side][runs]
        return super().errors(outputs, side, runs) | {_error_rate(side): wrong}


class Classes(Numbers):
    """An output for each class. The squared error is that of the scores, against one-hot labels."""

    def __init__(self, samples: Samples, logits: bool) -> None:
        super().__init__(samples)
        self._logits, self._labels = logits, {k: y.astype(np.int16) for k, y in self.y.items()}
        self.loss = measures.TEST_CROSS_ENTROPY if logits else measures.TEST

    def targets(self, y: np.ndarray) -> np.ndarray:
        return one_hot(y, len(self.samples.population.classes))

    def predictions(self, outputs: np.ndarray) -> np.ndarray:
        if not self._logits:
            return outputs
        odds = np.exp(outputs - outputs.max(2, keepdims=True))
        return odds / odds.sum(2, keepdims=True)

    def errors(self, outputs: np.ndarray, side: Side, runs: Runs = ALL) -> Errors:
        # With the class as the first axis, sums over the classes are several times as fast.
        values, labels = np.moveaxis(outputs, 2, 0).copy(), self._labels[side][runs]
        classes = np.arange(len(values), dtype=labels.dtype)[:, None, None]
        is_own, highest = classes == labels, values.max(0)
        wins = values == highest
        right = (wins & is_own).any(0) & ~(wins & (classes < labels)).any(0)  # as `argmax` would
        if self._logits:
            values -= highest
            own = _of_own_class(values, labels)
            total = np.exp(values, out=values).sum(0, dtype=float)
            values /= total.astype(values.dtype)
        else:
            odds = values.clip(LEAST_PROBABILITY, 1)
            own, total = np.log(_of_own_class(odds, labels), dtype=float), odds.sum(0, dtype=float)
        values -= is_own
        squared, entropy = OF_CLASSES[side]
        return {
            squared: np.square(values, out=values).mean(0).astype(float),
            entropy: np.log(total) - own,
            _error_rate(side): ~right,
        }


def _of_own_class(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return values.ravel()[
        labels * np.intp(labels.size) + np.arange(labels.size).reshape(labels.shape)
    ]


def scoring(samples: Samples, logits: bool) -> Numbers:
    if samples.population.classes:
        return Classes(samples, logits)
    cuts = getattr(samples.population, "cuts", ())
    return CutNumbers(samples, np.array(cuts)) if len(cuts) else Numbers(samples)
