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


def as_config(value: Any) -> Any:
    """Plain settings: arrays become lists, and a class or function under `path` gets a name."""
    if isinstance(value, Mapping):
        return {
            key: _named(item) if key == "path" and callable(item) else as_config(item)
            for key, item in value.items()
        }
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [as_config(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def _named(code: Any) -> str:
    """A new name each time. No digest sees all that such code reads, so its runs are not reused."""
    module = ModuleType(f"notebook_{uuid.uuid4().hex}")
    name = getattr(code, "__name__", "").strip("<>") or "code"
    setattr(module, name, code)
    sys.modules[module.__name__] = module
    return f"{module.__name__}:{name}"


@contextmanager
def fresh_imports() -> Iterator[None]:
    """Import the working folder's modules anew, or old code would be saved under a new digest."""
    importlib.invalidate_caches()
    earlier = {name: sys.modules.pop(name) for name in _local_modules()}
    try:
        yield
    finally:
        sys.modules.update(earlier)


def _local_modules() -> list[str]:
    here = Path.cwd()

    def is_local(name: str, module: ModuleType) -> bool:
        top, file = name.partition(".")[0], str(getattr(module, "__dict__", {}).get("__file__"))
        is_here = file.startswith((f"{here / top}.py", f"{here / top}/"))
        return is_here and file.endswith(".py") and top not in ("redescent", "__main__")

    return [name for name, module in list(sys.modules.items()) if is_local(name, module)]
