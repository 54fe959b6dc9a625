"""The user's code in a process that outlives edits to it."""

import importlib
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from redescent.runtime.digests import forget, is_users
from redescent.runtime.imports import locate


def as_config(value: Any) -> Any:
    """Plain settings: arrays become lists, and a class or function under `path` gets a name."""
    if isinstance(value, Mapping):
        return {
            key: _named(item) if key == "path" else as_config(item) for key, item in value.items()
        }
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [as_config(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def _named(code: Any) -> Any:
    """A new name each time. No digest sees all that such code reads, so its runs are not reused."""
    if isinstance(code, str) and code.startswith("__main__"):
        code = locate(code)
    if not callable(code):
        return as_config(code)
    module = ModuleType(f"notebook_{uuid.uuid4().hex}")
    name = getattr(code, "__name__", "").strip("<>") or "code"
    setattr(module, name, code)
    sys.modules[module.__name__] = module
    return f"{module.__name__}:{name}"


@contextmanager
def fresh_imports() -> Iterator[None]:
    """Import the user's modules anew, or old code would be saved under a new digest."""
    importlib.invalidate_caches()
    earlier = {name: sys.modules.pop(name) for name in _users_modules()}
    try:
        yield
    finally:
        sys.modules.update(earlier)


def _users_modules() -> list[str]:
    forget()
    packages: dict[str, bool] = {}
    for name, module in list(sys.modules.items()):
        # Compiled code cannot be imported twice.
        file = str(getattr(module, "__dict__", {}).get("__file__") or ".py")
        top = name.partition(".")[0]
        packages[top] = packages.get(top, True) and file.endswith(".py")
    own = {top for top, plain in packages.items() if plain and is_users(top)}
    return [name for name in sys.modules if name.partition(".")[0] in own]
