"""A study's results in a few sentences, the most telling first."""

from collections.abc import Mapping
from itertools import zip_longest
from pathlib import PurePosixPath

import xarray as xr

from redescent.report.section import SENTENCES
from redescent.runtime.imports import locate

FEW = 3
"""So many sentences of one analysis are reported."""


def findings(
    study: str, results: Mapping[str, xr.Dataset], wordings: Mapping[str, str]
) -> list[str]:
    """Both mappings are by path. Each analysis has its say before any has a second."""
    said = []
    for path in sorted(results, key=lambda path: PurePosixPath(path).parent.name != study):
        folder, analysis = PurePosixPath(path).parent.name, PurePosixPath(path).stem
        is_variant = folder.startswith(f"{study}.")
        if not (is_variant and f"studies/{study}/{analysis}.nc" in results):
            label = "" if folder == study else f"{folder.removeprefix(f'{study}.')}: "
            word = locate(f"{SENTENCES}.{wordings[path]}") if wordings.get(path) else sentences
            said.append([label + text for text in word(results[path])[:FEW]])
    return [text for turn in zip_longest(*said) for text in turn if text]


def sentences(result: xr.Dataset) -> list[str]:
    """All that an analysis says itself."""
    found = result["sentence"].values.flat if "sentence" in result else ()
    return [str(text) for text in found if text]
