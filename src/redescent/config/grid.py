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

    def fitted_together(self) -> dict[str, Model]:
        """The models in their order, but with each nested sweep as one, under its family's name."""
        found: dict[str, Model] = {}
        for label, model in self.models.items():
            member = self.sweeps.get(label)
            if member and model.nests and member.size_label == model.size_label:
                sizes = getattr(found.get(member.family), model.size_key, [])
                found[member.family] = model.model_copy(
                    update={model.size_key: [*sizes, model.size]}
                )
            else:
                found[label] = model
        return found
