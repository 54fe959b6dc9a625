"""MNIST-1D (Greydanus and Kobak, *Scaling Down Deep Learning with MNIST-1D*)."""

import random as python_random

import numpy as np
lazy from mnist1d.data import get_dataset_args, make_dataset


def signals(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """New signals and their digits. `rows` is a multiple of ten."""
    settings = get_dataset_args()
    settings.num_samples, settings.train_split = rows, 1
    settings.seed = int(random.integers(2**32))
    # The package seeds the global generators, which the caller may be using.
    states = python_random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        made = make_dataset(settings)
    finally:
        python_random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
    return made["x"].astype(np.float32), made["y"]
