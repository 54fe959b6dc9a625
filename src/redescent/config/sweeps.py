"""The types of a model's settings that take a list of values, to be swept."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    Field,
    PlainSerializer,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic.fields import FieldInfo

from redescent.config.base import Count, NonNegative, Several

# Far past what can be trained, and small enough that a model's cost is quick to work out.
MOST_LAYERS = HIGHEST_DEGREE = 1000
LARGEST_SIZE = 10**12


def _one_or_several(values: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    if not isinstance(values, list | tuple):
        return validate(values)
    numbers = [validate(value) for value in values]
    if not numbers or None in numbers or len(set(numbers)) < len(numbers):
        raise ValueError("should list one or more numbers, each of them once")
    return sorted(numbers) if len(numbers) > 1 else numbers[0]


def _whole_if_possible(value: Any, validate: ValidatorFunctionWrapHandler) -> float:
    """But 1.0 stays as it is written: to scikit-learn it often means all, where 1 means one."""
    number = validate(value)
    is_all = number == 1 and isinstance(value, float)
    return int(number) if number.is_integer() and not is_all else number


def _counts_or_reals(sizes: list[float]) -> list[float]:
    """Among whole numbers only, 1.0 is a count too."""
    if len(sizes) > 1 and all(size % 1 == 0 for size in sizes):
        return list(map(int, sizes))
    return sizes


T = TypeVar("T")
_AS_IT_IS = PlainSerializer(lambda value: value)
Sweepable = Annotated[T, WrapValidator(_one_or_several), _AS_IT_IS]
"""One value. It is a list only in a config's entry, until `members` spells that out."""
Ascending = Annotated[Several[T], Field(min_length=1), AfterValidator(sorted)]
"""A list, also where it holds one value."""

Size = Annotated[Count, Field(le=LARGEST_SIZE)]
Depth = Annotated[Count, Field(le=MOST_LAYERS)]
Degree = Annotated[Count, Field(le=HIGHEST_DEGREE)]
RealSize = Annotated[
    NonNegative, Field(le=LARGEST_SIZE), WrapValidator(_whole_if_possible), _AS_IT_IS
]
RealSizes = Annotated[Ascending[RealSize], AfterValidator(_counts_or_reals)]


def is_sweepable(field: FieldInfo) -> bool:
    return _AS_IT_IS in field.metadata
