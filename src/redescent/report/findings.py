"""A study's results in a few sentences, the most telling first."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import PurePosixPath

import xarray as xr

from redescent.labels import Labels
from redescent.report.section import SENTENCES
from redescent.runtime.imports import locate

FEW = 3
"""So many sentences of one analysis are reported."""


def findings(
    study: str, results: Mapping[str, xr.Dataset], wordings: Mapping[str, str], labels: Labels
) -> list[str]:
    """Both mappings are by path. Each analysis has its say before any has a second."""
    said = []
    for path in sorted(results, key=lambda path: PurePosixPath(path).parent.name != study):
        folder, analysis = PurePosixPath(path).parent.name, PurePosixPath(path).stem
        is_variant = folder.startswith(f"{study}.")
        if not (is_variant and f"studies/{study}/{analysis}.nc" in results):
            whose = labels.variant(folder.removeprefix(f"{study}.")) if is_variant else ""
            label = "" if folder == study else f"{whose or labels.study(folder)}: "
            word = locate(f"{SENTENCES}.{wordings[path]}") if wordings.get(path) else sentences
            said.append([label + labelled(text, labels) for text in word(results[path])[:FEW]])
    return [text for turn in zip_longest(*said) for text in turn if text]


def labelled(text: str, labels: Labels) -> str:
    """With a label in place of each name in backticks that has one."""

    def label(found: re.Match[str]) -> str:
        name, family = found[1], labels.models.get(found[1].partition("[")[0])
        if family and name in labels.models:  # `Forest, 200 leaves` would read as two things
            size = labels.models[name].removeprefix(family).removeprefix(", ")
            return f"{family} ({size})" if size else family
        return labels.variants.get(name, found[0])

    return re.sub(r"`([^`]+)`", label, text)


def sentences(result: xr.Dataset) -> list[str]:
    """All that an analysis says itself."""
    found = result["sentence"].values.flat if "sentence" in result else ()
    return [str(text) for text in found if text]
