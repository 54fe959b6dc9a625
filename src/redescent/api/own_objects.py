"""A notebook's arrays, classes and functions, as plain settings."""

import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from redescent.config.base import LONGEST_LIST
from redescent.runtime.imports import NOTEBOOK, locate


def as_config(value: Any) -> Any:
    """Plain settings: arrays become lists, and a class or function under `path` gets a name."""
    if isinstance(value, Mapping):
        return {
            key: _named(item) if key == "path" else as_config(item) for key, item in value.items()
        }
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return value.tolist()
    if isinstance(value, range):
        return list(value[: LONGEST_LIST + 1])  # enough to be refused, if it is too long
    if isinstance(value, list | tuple):
        return [as_config(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def _named(code: Any) -> Any:
    """A new name each time. No digest sees all that such code reads, so its runs are not reused."""
    if isinstance(code, str) and code.startswith("__main__"):
        code = locate(code)
    if not callable(code):
        return as_config(code)
    module = ModuleType(f"{NOTEBOOK}{uuid.uuid4().hex}")
    name = getattr(code, "__name__", "").strip("<>") or "code"
    setattr(module, name, code)
    sys.modules[module.__name__] = module
    return f"{module.__name__}:{name}"
