"""The names that readers see, in place of the config's. No number depends on them."""

from dataclasses import dataclass, field


def readable(name: str) -> str:
    """The label of a config's entry that has none: `one_layer` becomes `One layer`."""
    words = name.replace("_", " ")
    return words.capitalize() if words.islower() else words


@dataclass(frozen=True)
class Labels:
    """Plain text, by config name. A name that no config gave, as in a log, stays as it is."""

    studies: dict[str, str] = field(default_factory=dict)
    """Also of variants, such as `ladder.less_noise`."""
    datasets: dict[str, str] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    """Also of a sweep's members, such as `one_layer[48]`."""
    variants: dict[str, str] = field(default_factory=dict)
    """A ladder's rungs or a sweep's values, as in the column `variant`."""

    def study(self, name: str) -> str:
        return self.studies.get(name, name)

    def data(self, name: str) -> str:
        return self.datasets.get(name, name)

    def model(self, name: str) -> str:
        return self.models.get(name, name)

    def variant(self, name: str) -> str:
        return self.variants.get(name, name)
