"""Find code by name."""

import importlib
import sys
from pathlib import Path
from typing import Any

from redescent.errors import InputError


def split_path(path: str) -> tuple[str, str]:
    """The module and the name in `module:name` or `module.name`."""
    module, _, name = path.replace(":", ".").rpartition(".")
    return module, name


def locate(path: str) -> Any:
    """What `module:name` names, installed or in the working folder."""
    module, name = split_path(path)
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot import {path}: {error}") from error
