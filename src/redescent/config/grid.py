"""A study's runs, with every name looked up and every sweep of sizes spelled out."""

from pydantic import Field

from redescent.config.base import Settings
from redescent.config.data import Data
from redescent.config.models import Model
from redescent.config.training import Training


class Member(Settings):
    """A model's place in a sweep."""

    family: str
    size_label: str
    size: int | float


class Grid(Settings):
    seed: int
    data: Data
    models: dict[str, Model]
    """By label: `name`, or `name[size]` in a sweep."""
    sweeps: dict[str, Member] = Field(default_factory=dict)
    """By label, for the models that are in one."""
    sample_sizes: list[int]
    test_size: int
    draws: int
    inits: int
    training: Training
