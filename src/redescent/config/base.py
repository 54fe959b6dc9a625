"""What all settings share."""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    JsonValue,
    model_validator,
)
from pydantic_core import PydanticCustomError, core_schema

LONGEST_LIST = 5000


def suggestion(word: object, valid: Iterable[str]) -> str:
    """The nearest valid name, as the end of a message."""
    names = list(valid)
    nearest = difflib.get_close_matches(str(word).lower(), names, n=1, cutoff=0.5)
    return f"did you mean `{nearest[0]}`?" if nearest else f"choose from {', '.join(names)}"


def no_such(word: object, valid: Iterable[str]) -> str:
    return f"`{word}` is not a choice; {suggestion(word, valid)}"


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,  # a job needs few of the schemas, and starts sooner
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                context = {"key": key, "hint": suggestion(key, cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key; {hint}", context)
        return values


class Labelled(Settings):
    label: Annotated[str, Field(max_length=100, exclude=True)] = ""  # no result depends on it
    """Its name in figures and in the report."""


def with_exponents(value: Any) -> Any:
    """YAML 1.1 reads 1e-3 as text. Make it a number, at any depth."""
    if isinstance(value, dict):
        return {key: with_exponents(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_exponents(item) for item in value]
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", value):
        return float(value)
    return value


def _a_number(value: Any) -> Any:
    if isinstance(value, bool):  # YAML's yes and no would pass as 1 and 0
        raise ValueError("should be a number")
    return with_exponents(value)


def _storable(value: Any) -> Any:
    if isinstance(value := _a_number(value), int | float) and value >= 2**64:
        raise ValueError("is too large")
    return value


Number = Annotated[float, BeforeValidator(_a_number)]
Whole = Annotated[int, BeforeValidator(_storable), Field(ge=0)]
Count = Annotated[int, BeforeValidator(_storable), Field(ge=1)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, lt=1)]
Level = Annotated[Number, Field(gt=0, lt=1)]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    if len(values) > LONGEST_LIST:
        raise ValueError(f"lists over {LONGEST_LIST:,} values")
    for value in values:
        if values.count(value) > 1:
            raise ValueError(f"lists {value} twice")
    return values


def _a_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w-]{0,59}", name):
        raise ValueError(
            "names become file names: use a letter or digit, then up to 59 more, _ or -"
        )
    return name


@dataclass(frozen=True, eq=False)
class OneOf:
    """Marks text that must name an entry of a catalogue."""

    choices: Collection[str]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return core_schema.no_info_after_validator_function(self._chosen, handler(source))

    def _chosen(self, word: str) -> str:
        if word not in self.choices:
            raise ValueError(no_such(word, self.choices))
        return word


T = TypeVar("T")
Several = Annotated[list[T], BeforeValidator(_as_list), AfterValidator(_distinct)]
"""A list without repeats; one value may be written bare."""
Sizes = Annotated[Several[Count], Field(min_length=1), AfterValidator(sorted)]
Name = Annotated[str, AfterValidator(_a_name)]
Arguments = Annotated[dict[str, JsonValue], BeforeValidator(with_exponents)]
ImportPath = Annotated[str, Field(pattern=r"^\w+(\.\w+)*[.:]\w+$")]
