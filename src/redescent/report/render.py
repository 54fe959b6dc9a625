"""Fill in the report's template."""

import base64
import csv
import json
import re
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import yaml

from redescent.report.findings import findings, labelled, sentences
from redescent.report.numbers import number
from redescent.report.opening import Opening, Results, opening
from redescent.report.section import Section
from redescent.runtime.saving import open_dataset

MAX_ROWS = 200
SUMMARISED = 6
"""The summary has a finding of so many studies."""


def render(sections: list[Section], files: dict[str, Path]) -> str:
    results = {path: open_dataset(file) for path, file in files.items() if path.endswith(".nc")}
    said = {s.name: findings(s.name, _own(s, results), s.results, s.labels) for s in sections}
    first = opening(sections, results, said)
    topics: dict[str, list[Section]] = {}
    for section in sections:
        topics.setdefault(section.topic, []).append(section)

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"values": dict.values, "yaml": _as_yaml, "thousands": "{:,}".format}
    template = Path(__file__).with_name("template.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        opening=first,
        summary=_summary(first, sections, said),
        topics=topics,
        findings=said,
        captions={path: text for section in sections for path, text in section.figures.items()},
        image=lambda path: base64.b64encode(files[path].with_suffix(".png").read_bytes()).decode(),
        tables=lambda section: [_table(p, files[p], section, results) for p in section.results],
        accounts={
            section.prepared: json.loads(results[section.prepared].attrs["account"])
            for section in sections
            if section.prepared
        },
        versions=_versions(results),
    )


def _own(section: Section, results: Results) -> Results:
    return {path: results[path] for path in section.results if path in results}


def _summary(first: Opening, sections: list[Section], said: dict[str, list[str]]) -> str:
    """The page's description, which a run also prints at its end: a paragraph a line."""
    lines = [f"{first.question} {first.answer}"]
    if first.answers:
        lines[0] += f" {first.scope}"
        lines += [f"Caution: {caution.text}" for caution in first.cautions]
        answers = [(question, texts[0]) for question, texts in [*first.answers.items()][1:-1]]
        lines += [f"{question} {text}" for question, text in answers if text != first.answer]
    else:
        others = [s for s in sections if s.name != first.study and said[s.name]]
        lines += [f"{s.labels.study(s.name)}: {said[s.name][0]}" for s in others[:SUMMARISED]]
        if len(others) > SUMMARISED:
            lines.append(f"The report has {len(others) - SUMMARISED} more.")
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", line) for line in lines)


def _as_yaml(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _table(path: str, file: Path, section: Section, results: Results) -> dict[str, Any]:
    with file.with_suffix(".csv").open(encoding="utf-8", newline="") as text:
        header, *rows = csv.reader(text)
    shown = [
        i for i, name in enumerate(header) if name != "sentence" and any(row[i] for row in rows)
    ]
    step, labels = -(-len(rows) // MAX_ROWS) or 1, section.labels
    said = sentences(results[path]) if path in results else []

    def cell(column: str, text: str) -> str:
        return labels.model(text) if column in ("model", "family", "network") else _short(text)

    return {
        "path": Path(path).with_suffix(".csv").as_posix(),
        "sentences": [labelled(text, labels) for text in said],
        "header": [header[i] for i in shown],
        # From the end, where the last epoch is.
        "rows": [[cell(header[i], row[i]) for i in shown] for row in rows[::-step][::-1]],
        "total": len(rows),
    }


def _short(cell: str) -> str:
    return (
        number(float(cell), 4) if re.fullmatch(r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)", cell) else cell
    )


def _versions(results: Results) -> dict[str, str]:
    """Of what made the results, which need not be what is installed now."""
    found: dict[str, set[str]] = {}
    for result in results.values():
        for name, version in json.loads(result.attrs["versions"]).items():
            found.setdefault(name, set()).add(version)
    for own in metadata.distributions(name="redescent"):
        found["redescent"] = {own.version}
    return {name: ", ".join(sorted(versions)) for name, versions in sorted(found.items())}
