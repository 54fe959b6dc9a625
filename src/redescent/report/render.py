"""Fill in the report's template."""

import base64
import csv
import json
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import xarray as xr
import yaml

from redescent import storage
from redescent.report.findings import findings, sentences
from redescent.report.section import Section
from redescent.runtime.saving import open_dataset

LEADING = 10
"""About so many findings lead the page, and at least one for each study."""
MAX_ROWS = 200


def render(sections: list[Section], files: dict[str, Path]) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["values"] = dict.values
    template = Path(__file__).with_name("template.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        studies=[_study(section, files) for section in sections],
        leading=max(1, LEADING // max(2, len(sections))),
        versions=_versions([file for file in files.values() if file.suffix == ".nc"]),
    )


def _study(section: Section, files: dict[str, Path]) -> dict[str, Any]:
    results = {p: open_dataset(files[p]) for p in section.results if p.endswith(".nc")}
    return {
        "name": section.name,
        "caption": section.caption,
        "findings": findings(section.name, results, section.results, section.labels),
        "figures": [
            {"path": path, "caption": caption, "png": _encoded(files[path].with_suffix(".png"))}
            for path, caption in section.figures.items()
        ],
        "accounts": [
            json.loads(storage.read_attributes(files[path])["account"]) for path in section.prepared
        ],
        "tables": [
            _table(path, files[path]) | {"sentences": sentences(results.get(path, xr.Dataset()))}
            for path in section.results
        ],
        "settings": yaml.safe_dump(
            section.settings, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    }


def _encoded(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()


def _table(path: str, file: Path) -> dict[str, Any]:
    with file.with_suffix(".csv").open(encoding="utf-8", newline="") as text:
        header, *rows = csv.reader(text)
    shown = [
        i for i, name in enumerate(header) if name != "sentence" and any(row[i] for row in rows)
    ]
    step = -(-len(rows) // MAX_ROWS) or 1
    return {
        "path": Path(path).with_suffix(".csv").as_posix(),
        "header": [header[i] for i in shown],
        # From the end, where the last epoch is.
        "rows": [[_short(row[i]) for i in shown] for row in rows[::-step][::-1]],
        "total": len(rows),
    }


def _short(cell: str) -> str:
    try:
        value = float(cell) if "." in cell else None
    except ValueError:
        return cell
    return cell if value is None else f"{value:.0f}" if 1e4 <= value < 1e9 else f"{value:.4g}"


def _versions(files: list[Path]) -> dict[str, str]:
    """Of what made the results, which need not be what is installed now."""
    found: dict[str, set[str]] = {}
    for file in files:
        for name, version in json.loads(storage.read_attributes(file)["versions"]).items():
            found.setdefault(name, set()).add(version)
    for own in metadata.distributions(name="redescent"):
        found["redescent"] = {own.version}
    return {name: ", ".join(sorted(versions)) for name, versions in sorted(found.items())}
