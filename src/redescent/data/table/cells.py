"""What cells mean: missing values, numbers in their several spellings, and dates.

Every column here is indexed by (place, number), such as ("wine.csv, line", 7).
"""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from redescent.config.table import Table
from redescent.errors import InputError

_DASHES = "-", "–", "—"
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", ".", *_DASHES)

_NUMERAL = r"[-+−]?[.,]?[0-9][0-9.,'’ ]*(?:[eE][-+]?[0-9]+)?"
_CURRENCY = "[$€£¥₹]|USD|EUR|GBP|CHF"
_UNIT = "[A-Za-zµμ°/]{1,4}[23]?"
_AMOUNT = rf"[-(<>~≈]?(?:{_CURRENCY})? ?{_NUMERAL}(?:[%)-]|{_CURRENCY}| {_UNIT})?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})"
    rf"|\d\d?[-. ]+{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[T ]\d\d?:.*)?"
    r"|\d\d?:\d\d:\d\d(?:\.\d+)?"
)


def locate(column: pd.Series, rows: pd.Series | np.ndarray) -> tuple[str, int]:
    """The first of these rows, in words for a message, and its line."""
    first = int(np.argmax(rows))
    place, line = column.index[first]
    return f"{place} {line}, column {column.name!r}: {str(column.iloc[first])[:60]!r}", int(line)


def is_typed(column: pd.Series) -> bool:
    """Whether the source itself holds the column as real numbers."""
    return pd.api.types.is_any_real_numeric_dtype(column)


def as_text(column: pd.Series) -> pd.Series:
    try:
        text = column.astype("str")
    except UnicodeDecodeError as error:
        raise InputError(f"Column {column.name!r} holds raw bytes. Name it in `drop:`.") from error
    return text.str.removesuffix(".0") if is_typed(column) else text


def clean(column: pd.Series, table: Table, *, signs: bool = False) -> pd.Series:
    """Numbers stay numbers and all else becomes tidy text, with NaN for what is missing.

    With `signs`, a dash is a value if "+" is one.
    """
    if is_typed(column):
        return column.mask(column.isin(as_numbers(table.missing)))
    text = as_text(column).str.strip()
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.strip()
    extra = [str(m).lower().removesuffix(".0") for m in table.missing]
    real = {str(value).lower() for value in table.not_missing}
    if signs and (text == "+").any():
        real.update(_DASHES)
    return text.mask(text.str.lower().isin([*set(MISSING) - real, *extra]))


def as_numbers(listed: tuple[str | float, ...]) -> list[float]:
    """The numbers among the values that a setting lists."""
    return pd.to_numeric(pd.Series(listed), errors="coerce").dropna().tolist()


def _sample(column: pd.Series) -> pd.Series:
    present = column.dropna()
    return present.iloc[:: 1 + len(present) // 5000]


def _mostly(text: pd.Series, pattern: str) -> bool:
    """Not through pandas, which parses the pattern anew for each column."""
    matches = pc.match_substring_regex(pa.array(text), f"^(?:{pattern})$")
    return 2 * pc.sum(matches, min_count=0).as_py() > len(text)


def holds_dates(column: pd.Series) -> bool:
    return not is_typed(column) and _mostly(_sample(column), _DATE)


def holds_numbers(column: pd.Series) -> bool:
    """Amounts such as "$12" count, so that they are refused and not taken for labels."""
    if is_typed(column):
        return True
    text = _sample(column)
    distinct = text.drop_duplicates()  # numbers among many a "not measured" show only here
    if _mostly(text, _AMOUNT) or _mostly(distinct, _AMOUNT):
        return True
    return len(distinct) > 12 and _mostly(text, _NUMERAL + _UNIT)  # "12kg", but not "1st", "2nd"


def decimal_mark(columns: list[pd.Series], table: Table, semicolons: bool) -> str:
    """One mark for the whole table. "1,234" does not settle it, nor "1.234" among semicolons."""
    if table.decimal:
        return table.decimal
    commas = _marked(columns, ",")
    if not commas and not semicolons:
        return "."
    points = _marked(columns, ".")
    if not commas and not (points and _could_be_thousands(points)):
        return "."
    if not points and not _could_be_thousands(commas):
        return ","
    for mark, other, marked in ((".", ",", commas), (",", ".", points)):
        if any(c.str.fullmatch(_grouped(mark, other)).any() for c in marked):
            return mark
    raise InputError(
        f"{locate((commas or points)[0], np.array([True]))[0]} could hold a decimal mark or a "
        'thousands separator. Set `decimal: ","` or `decimal: "."`.'
    )


def _grouped(decimal: str, other: str) -> str:
    """Numerals in which `other` can only separate thousands: 1,008.47 or 1,234,567."""
    group = rf"[{other}]\d{{3}}"
    return rf"[-+−]?[1-9]\d{{0,2}}(?:(?:{group})+[{decimal}]\d+|(?:{group}){{2,}})"


def _marked(columns: list[pd.Series], mark: str) -> list[pd.Series]:
    """Column by column, the numerals that hold this mark."""
    found = (c[c.str.contains(mark, regex=False)] for c in columns if not is_typed(c))
    return [c for c in (c[c.str.fullmatch(_NUMERAL)] for c in found) if len(c)]


def _could_be_thousands(columns: list[pd.Series]) -> bool:
    return all(c.str.fullmatch(r"[-+−]?[1-9]\d{0,2}(?:[.,]\d{3})+").all() for c in columns)


def numbers(column: pd.Series, decimal: str, table: Table, *, is_input: bool) -> np.ndarray:
    """The column's values, with NaN where missing. Anything else that is not finite is refused."""
    if is_typed(column):
        values = column.to_numpy(float, na_value=np.nan)
    else:
        values = _parse(column, decimal)
    if (wrong := column.notna().to_numpy() & ~np.isfinite(values)).any():
        cell, line = locate(column, wrong)
        others = f" (nor are {wrong.sum() - 1:,} more)" if wrong.sum() > 1 else ""
        fixes = ["Correct it", "list it under `missing:`"]
        if is_input:
            fixes.append("name the column in `categories:` or `drop:`")
        if table.decimal:
            fixes.append(f'check `decimal: "{decimal}"`')
        if wrong.argmax() < 5:
            fixes.append("check `header:`")
        raise InputError(
            f"{cell} is not a finite number{others}. {', '.join(fixes)}, "
            f"or add {line} to `skip:` if the row is not data."
        )
    return np.where(np.isin(values, as_numbers(table.missing)), np.nan, values + 0.0)  # no -0.0


def _parse(text: pd.Series, decimal: str) -> np.ndarray:
    """NaN for what is not a number."""
    with suppress(pa.ArrowInvalid):  # the usual cases, at a fraction of the cost
        if decimal == ".":
            return _cast(text)
        if not text.str.contains(".", regex=False).any():
            return _cast(text.str.replace(",", "."))
    other = "," if decimal == "." else "."
    gap = f"['’ {other}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+)"
    valid = rf"[-+−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    text = text.where(text.str.fullmatch(valid)).str.replace(gap, "", regex=True)
    return _cast(text.str.replace(decimal, ".").str.replace("−", "-"))


def _cast(text: pd.Series) -> np.ndarray:
    return np.asarray(pa.array(text).cast(pa.float64()))
