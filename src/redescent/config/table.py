"""The settings of a user's table."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictInt, StrictStr, field_validator, model_validator

from redescent.config.base import Count, Labelled, NonNegative, Number, Whole

Column = StrictInt | StrictStr
_OF_NUMBERS = "transform", "label_noise", "noise_sd"
_OF_CLASSES = "label_flips", "min_class_rows"


class Table(Labelled):
    """A table of one's own. A column is given by name, or by position (1 is first, -1 last)."""

    kind: Literal["table"]
    file: str
    """A delimited text, Excel or Parquet file; or `sklearn:diabetes`."""
    target: Column | tuple[Column, ...]
    """The column to predict, or a list of number columns. Rows that lack one are left out."""
    task: Literal["regression", "classification"] = "regression"
    """Whether the target holds numbers, or the names of classes."""
    transform: Literal["none", "log", "log1p"] = "none"
    """Predict the target's natural logarithm, or that of 1 + the target. Predictions, errors and
    the noise settings are then in units of that logarithm."""
    min_class_rows: Count = 1
    """Classes with fewer rows in `file` are left out."""
    features: Annotated[tuple[Column, ...], Field(min_length=1)] | None = None
    """The inputs. By default, every other column that is not ID-like, a date, constant or
    mostly missing."""
    categories: tuple[Column, ...] = ()
    """Columns to encode one-hot, exactly as written, even if they hold numbers or many values. A
    target named here keeps classes apart that differ only in spelling, such as `Yes` and `yes`."""
    drop: tuple[Column, ...] = ()
    """Columns to leave out."""
    group: Column | None = None
    """Rows that share this column's value stay on one side of every split. It is not an input."""
    test_file: str | None = None
    """A second table with the same columns, from which all test rows come."""
    split: Literal["random", "last"] = "random"
    """Where test rows come from. For rows in time order, `last` takes them from the table's last
    fifth, on which nothing trains."""
    label_flips: Annotated[Number, Field(ge=0, le=1)] = 0.0
    """The share of training labels that are redrawn at random, from all classes alike."""
    label_noise: NonNegative = 0.0
    """The SD of Gaussian noise added to training and test targets, in the target's unit."""
    noise_sd: NonNegative | None = None
    """The SD of the noise already in the targets, where it is known."""
    standardise: Literal["none", "inputs", "both"] = "both"
    """Whether inputs, or inputs and target, are scaled by the training rows' mean and SD."""
    separator: str | None = None
    """One character, `tab` or `whitespace`. By default, whichever splits the first lines evenly."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark; the other may then separate thousands. By default a point, or a comma
    where the file leaves no doubt."""
    encoding: str = "utf-8"
    """A text file's encoding, such as `cp1252` or `utf-16`."""
    header: Whole | None = None
    """The line that holds the column names, or 0 if there is none. By default it is looked for."""
    skip: tuple[Count, ...] = ()
    """Lines of `file` to leave out, such as a row of units or totals. The first line is 1."""
    missing: tuple[StrictStr | Number, ...] = ()
    """Further spellings of a missing value, such as -999."""
    not_missing: tuple[StrictStr | Number, ...] = ()
    """Values that are real, although they are spelled like a missing value (`NA`), or repeat far
    outside their column as a code would."""
    sheet: StrictInt | StrictStr | None = None
    """A workbook's sheet, by name or position. Needed if several hold data."""

    @property
    def targets(self) -> tuple[Column, ...]:
        return self.target if isinstance(self.target, tuple) else (self.target,)

    @property
    def classifies(self) -> bool:
        return self.task == "classification"

    @model_validator(mode="after")
    def _none_is_ignored(self) -> Self:
        for name in _OF_NUMBERS if self.classifies else _OF_CLASSES:
            if getattr(self, name) != Table.model_fields[name].default:
                if self.classifies:
                    raise ValueError(f"`{name}` is for numbers, not for `task: classification`")
                raise ValueError(f"`{name}` needs `task: classification`")
        if self.classifies and len(self.targets) > 1:
            raise ValueError("`task: classification` takes one `target`")
        if self.split == "last" and self.test_file is not None:
            raise ValueError("give `split: last` or `test_file`, not both")
        return self

    @field_validator("target", mode="before")
    @classmethod
    def _names_or_positions(cls, value: object) -> object:
        listed = value if isinstance(value, list | tuple) else [value]
        if not listed or not all(type(one) is int or isinstance(one, str) for one in listed):
            raise ValueError("should be a column's name or position, or a list of them")
        return value if len(listed) > 1 else listed[0]

    @field_validator(
        "features", "categories", "drop", "skip", "missing", "not_missing", mode="before"
    )
    @classmethod
    def _one_may_be_bare(cls, value: object) -> object:
        return [value] if isinstance(value, str | int | float) else value

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value in ("tab", r"\t"):
            return "\t"
        if value is None or value == "whitespace":
            return value
        if len(value) != 1 or value in '"\r\n':
            raise ValueError("should be one character, `tab` or `whitespace`")
        return value
