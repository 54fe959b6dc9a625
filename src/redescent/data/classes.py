"""Class labels: cut from a number, redrawn as noise, and spelled out as indicators."""

import numpy as np
lazy from scipy.special import ndtr


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return (labels[..., None] == np.arange(classes)).astype(float)


def flipped(
    labels: np.ndarray, share: float, classes: int, random: np.random.Generator
) -> np.ndarray:
    """Each label is redrawn with probability `share`, from all classes alike, its own included.

    Fewer labels get a prefix of the changes that more would.
    """
    chance, choice = random.random((len(labels), 2)).T
    return np.where(chance < share, (choice * classes).astype(labels.dtype), labels)


def probabilities(f: np.ndarray, noise_sd: float, cuts: np.ndarray) -> np.ndarray:
    """Of each class, where the class is the number of `cuts` below f plus Gaussian noise."""
    above = cuts - f[:, None]
    return np.diff(ndtr(above / noise_sd) if noise_sd else 1.0 * (above >= 0), prepend=0, append=1)
