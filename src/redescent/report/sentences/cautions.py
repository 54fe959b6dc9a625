"""What would mislead in a table's results, in words, with the setting that deals with it."""

import json
from dataclasses import dataclass
from typing import Any

import xarray as xr


@dataclass(frozen=True)
class Caution:
    kind: str
    text: str
    """Plain text, which may hold the user's own column names."""
    settings: dict[str, Any]
    """Keys of the table's entry under `data`. Each replaces any that is there."""

    @property
    def config(self) -> str:
        """The settings as lines to paste. JSON is YAML, and keeps any name as text."""
        lines = (f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in self.settings.items())
        return "\n".join(lines)


def cautions(prepared: xr.Dataset, n: int) -> list[Caution]:
    """For a prepared table whose training samples have `n` rows, the gravest first."""
    counts = json.loads(prepared.attrs["class_counts"])
    names, total = json.loads(prepared.attrs["class_names"]), sum(counts)
    rare = {name: count for name, count in zip(names, counts, strict=True) if n * count < 3 * total}
    if not rare:
        return []
    text = f"A training sample of {n:,} rows will often lack {', '.join(map(repr, rare))}."
    return [Caution("rare class", text, {"min_class_rows": max(rare.values()) + 1})]
