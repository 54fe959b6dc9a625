"""What cells mean: missing values, numbers in their several spellings, and dates.

Every column here is indexed by (place, number), such as ("wine.csv, line", 7).
"""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from redescent.config.table import Table
from redescent.errors import InputError

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", ".", "-", "–", "—")

_NUMERAL = r"[-+−]?[.,]?[0-9][0-9.,'’ ]*(?:[eE][-+]?[0-9]+)?"
_QUANTITY = rf"[-(<>~≈]?(?:[$€£¥₹]|[A-Z]{{3}} )? ?{_NUMERAL} ?(?:[%$€£¥₹)-]|[A-Za-zµμ°/]{{1,4}})?"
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
    text = column.astype("str")
    return text.str.removesuffix(".0") if is_typed(column) else text


def clean(column: pd.Series, table: Table) -> pd.Series:
    """Numbers stay numbers and all else becomes tidy text, with NaN for what is missing."""
    if is_typed(column):
        return column.mask(column.isin(_missing_numbers(table)))
    text = as_text(column).str.strip()
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.strip()
    extra = [str(m).lower().removesuffix(".0") for m in table.missing]
    return text.mask(text.str.lower().isin([*MISSING, *extra]))


def _missing_numbers(table: Table) -> list[float]:
    return pd.to_numeric(pd.Series(table.missing), errors="coerce").dropna().tolist()


def _mostly(column: pd.Series, pattern: str) -> bool:
    present = column.dropna()
    return bool(present.iloc[:: 1 + len(present) // 5000].str.fullmatch(pattern).mean() > 0.5)


def holds_dates(column: pd.Series) -> bool:
    return not is_typed(column) and _mostly(column, _DATE)


def holds_numbers(column: pd.Series) -> bool:
    """Amounts such as "$12" count, so that they are refused and not taken for labels."""
    if is_typed(column) or _mostly(column, _NUMERAL):
        return True
    return _mostly(column, _QUANTITY) and column.nunique() > 12  # "1st", "2nd" are labels


def decimal_mark(columns: list[pd.Series], table: Table) -> str:
    """One mark for the whole table. "1,234" alone does not settle it."""
    if table.decimal:
        return table.decimal
    texts = [column for column in columns if not is_typed(column)]
    commas = [c[c.str.contains(",", regex=False)] for c in texts]
    commas = [c for c in (c[c.str.fullmatch(_NUMERAL)] for c in commas) if len(c)]
    if not commas:
        return "."
    sure = any(not c.str.fullmatch(r"[-+−]?[1-9]\d{0,2}(?:,\d{3})+").all() for c in commas)
    if sure and not any(c.str.contains(".", regex=False).any() for c in texts):
        return ","
    raise InputError(
        f"{locate(commas[0], np.array([True]))[0]} has a comma, and the table does not show "
        'whether commas mark decimals or thousands. Set `decimal: ","` or `decimal: "."`.'
    )


def numbers(column: pd.Series, decimal: str, table: Table, *, is_input: bool) -> np.ndarray:
    """The column's values, with NaN where missing. Anything else that is not finite is refused."""
    if is_typed(column):
        values = column.to_numpy(float, na_value=np.nan)
    else:
        values = _parse(column, decimal, thousands=table.decimal is not None)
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
    return np.where(np.isin(values, _missing_numbers(table)), np.nan, values + 0.0)  # no -0.0


def _parse(text: pd.Series, decimal: str, thousands: bool) -> np.ndarray:
    """NaN for what is not a number."""
    if decimal == ".":
        with suppress(pa.ArrowInvalid):
            return _cast(text)  # the usual case, at a tenth of the cost
    other = "," if decimal == "." else "."
    gap = f"['’ {other if thousands else ''}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+)"
    valid = rf"[-+−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    text = text.where(text.str.fullmatch(valid)).str.replace(gap, "", regex=True)
    return _cast(text.str.replace(decimal, ".").str.replace("−", "-"))


def _cast(text: pd.Series) -> np.ndarray:
    return np.asarray(pa.array(text).cast(pa.float64()))
