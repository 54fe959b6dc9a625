"""The options of effective model complexity."""

from redescent.config.base import Level, Positive, Settings


class Emc(Settings):
    epsilon: Positive = 0.1
    """ε of definition 2.7.1, as a share of σ² (or of an estimate of it, where σ is unknown).
    For classes, the training error rate."""
    level: Level = 0.95
    """The confidence of the default rule's interval."""
    thesis_level: Level = 0.99
    """The confidence in the thesis's rule."""
