"""Column names, and how a setting refers to one."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from redescent.errors import InputError


def tidy(text: object) -> str:
    """Text without the differences that a reader cannot see."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).split())


def fold(text: object) -> str:
    return tidy(text).casefold()


def name_columns(header: Iterable[object], source: str) -> list[str]:
    names = [tidy(cell) or f"column {i}" for i, cell in enumerate(header, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"{source} has {count} columns named {name!r}. Rename them, or set `header:` to "
                "the line that holds the names (0 if there is none)."
            )
    return names


def matching(name: object, names: list[str]) -> str | None:
    """The one column of this name. Letter case counts only where it tells columns apart."""
    tidied, folded = tidy(name), fold(name)
    found = [n for n in names if n == tidied] or [n for n in names if fold(n) == folded]
    return found[0] if len(found) == 1 else None


def find(column: str | int, names: list[str], setting: str, source: str) -> str:
    """The column that a setting gives by name or by position."""
    named, placed = matching(column, names), None
    if re.fullmatch(r"-?[1-9]\d*", str(column)) and abs(position := int(column)) <= len(names):
        placed = names[position - 1 if position > 0 else position]
    if isinstance(column, int) and named and placed and named != placed:
        raise InputError(
            f"`{setting}`: {column} could be a name or a position in {source}. "
            f'Write "{named}" or "{placed}", in quotes.'
        )
    if found := named or placed:
        return found

    problem = f"`{setting}`: {source} has no column {column!r}."
    if names and all(re.fullmatch(r"column \d+", name) for name in names):
        raise InputError(
            f"{problem} No header was found, so give a position from 1 to {len(names)}, "
            "or set `header:` to the line that holds the names."
        )
    folded = {fold(name): name for name in names}
    near = difflib.get_close_matches(fold(column), folded, n=1)
    near = near or [name for name in folded if fold(column) in name]
    guess = f" Did you mean {folded[near[0]]!r}?" if near else ""
    listed = ", ".join(map(repr, names[:20])) + (", …" if len(names) > 20 else "")
    raise InputError(f"{problem}{guess} Its {len(names)} columns are {listed}.")
