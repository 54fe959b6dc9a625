"""What all kinds of model share: the traits that each declares, and its sweep."""

from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from redescent.config.base import Arguments, ImportPath, Labelled
from redescent.config.sweeps import RealSizes, is_sweepable
from redescent.config.training import Training


class Kind(Labelled):
    """What each kind of model declares. A class with a `kind` that lacks a trait fails to load."""

    trained: ClassVar[bool]
    """It has a training loop, which an engine runs."""
    reads_training: ClassVar[bool]
    """Its results depend on the study's `training`."""
    deterministic: ClassVar[bool]
    """All inits give the same fit."""
    knows_df: ClassVar[bool]
    """Its fit states its degrees of freedom, so that they need no refitting."""
    size_key: ClassVar[str]
    """The setting that is its size, if any."""
    fitted_by: ClassVar[str]
    """The function that fits it or, if it is trained, builds its `nn.Module`."""
    costed_by: ClassVar[str]
    """The function that says what a run costs. Both are text, so a dry run imports little."""
    tasks: ClassVar[tuple[str, ...]] = ("regression", "classification")
    """What it can learn. A regression may have several targets."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        missing = sorted(trait for trait in cls.__class_vars__ if not hasattr(cls, trait))
        if missing and "kind" in cls.model_fields:
            raise TypeError(f"{cls.__name__} must declare {', '.join(missing)}")

    def fault(self, features: int, training: Training | None, n: int) -> str:
        """Why it cannot be fitted to such data, if it cannot."""
        return ""

    @property
    def nests(self) -> bool:
        """Whether a sweep of its sizes is fitted at once, each being a part of the next."""
        return False

    def _check(self) -> None:
        """Raise a ValueError if the settings of one model, not a sweep, do not go together."""

    @model_validator(mode="after")
    def _every_member_is_valid(self) -> Self:
        if len(keys := self._swept_keys()) > 1:
            raise ValueError(
                f"`{keys[0]}` and `{keys[1]}` both list several values, and a curve runs along one;"
                f" move one to the study, as `sweep: {{model.{keys[1]}: [...]}}`"
            )
        for member in self.members().values():
            member._check()
        return self

    def _swept_keys(self) -> list[str]:
        fields = type(self).model_fields
        keys = [key for key in fields if key == self.size_key or is_sweepable(fields[key])]
        return [
            key for key in keys if isinstance(values := getattr(self, key), list) and values[1:]
        ]

    def members(self) -> dict[float | None, Self]:
        """By its swept value, each model as it would be written alone."""
        return {
            value: self.model_copy(update={key: [value] if key == self.size_key else value})
            for key in self._swept_keys()
            for value in getattr(self, key)
        } or {None: self}

    @property
    def size_label(self) -> str:
        """The name of what is swept, for a figure's axis."""
        return next(iter(self._swept_keys()), self.size_key).capitalize()

    @property
    def size(self) -> Any:
        """The value of `size_key`, in a model that is not a sweep."""
        sizes = getattr(self, self.size_key, None)
        return sizes[0] if sizes else None


class Imported(Kind):
    size_key = "sizes"
    path: ImportPath
    """The class or function that makes the model, as `module:name`."""
    arguments: Arguments = Field(default_factory=dict)
    """Its keyword arguments."""
    size_argument: str | None = None
    """The keyword argument that takes each of `sizes`."""
    sizes: RealSizes | None = None
    """The values to sweep: counts, or real numbers such as a kernel's `gamma`."""

    def _check(self) -> None:
        if (self.size_argument is None) != (self.sizes is None):
            raise ValueError("`size_argument` and `sizes` go together")

    @property
    def size_label(self) -> str:
        return (self.size_argument or "").capitalize()

    @property
    def keywords(self) -> dict[str, Any]:
        return self.arguments | ({self.size_argument: self.size} if self.size_argument else {})
