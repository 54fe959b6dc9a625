"""A study's runs, with every name looked up and every sweep of sizes spelled out."""

from redescent.config.base import Settings
from redescent.config.data import Data
from redescent.config.models import Model
from redescent.config.training import Training


class Grid(Settings):
    seed: int
    data: Data
    models: dict[str, Model]
    """By label: `name`, or `name[size]` in a sweep."""
    sample_sizes: list[int]
    test_size: int
    draws: int
    inits: int
    training: Training
