"""Find code by name, and import the user's own as it is now."""

import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from redescent.errors import InputError

SOURCE = Path(__file__).parents[2]
NOTEBOOK = "notebook__"
"""How the names of the modules begin that hold a notebook's classes and functions."""


def split_path(path: str) -> tuple[str, str]:
    """The module and the name in `module:name` or `module.name`."""
    module, _, name = path.replace(":", ".").rpartition(".")
    return module, name


def as_written(path: str) -> str:
    """For a message. The user has never seen the module of a notebook's object."""
    return split_path(path)[1] if path.startswith(NOTEBOOK) else path


def locate(path: str) -> Any:
    """What `module:name` names, installed or in the working folder."""
    module, name = split_path(path)
    if not module.startswith("redescent."):
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        if _FromSource not in sys.meta_path:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), _FromSource)
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot import {path}: {error}") from error


class _FromSource(SourceFileLoader):
    """Python trusts cached bytecode if the source has the same size and second. So an edit in a
    loop would run the old code under the new digest. The user's modules bypass that cache.
    """

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, _: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if is_users(name) else None
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = cls(name, spec.origin)
        return spec

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@cache
def source_file(module: str) -> Path | None:
    """Of a module that is ours or the user's, and so is covered by digests."""
    top, dot, _ = module.partition(".")
    if top == "redescent":
        roots = [str(SOURCE)] if dot else []
    else:
        roots = [".", *(folder or "." for folder in sys.path if not is_installed(folder))]
    for root in roots:
        stem = f"{root}/{module.replace('.', '/')}"
        for file in filter(os.path.isfile, [f"{stem}/__init__.py", f"{stem}.py"]):
            return Path(file).absolute()
    return None


def is_installed(path: str) -> bool:
    """Whether a file or folder belongs to Python or to an installed library."""
    prefixes = (f"{prefix}/lib" for prefix in (sys.prefix, sys.base_prefix))
    return path.startswith(tuple(prefixes)) or "site-packages" in path or "dist-packages" in path


def is_users(module: str) -> bool:
    return module.partition(".")[0] not in ("__main__", "redescent") and bool(source_file(module))


@contextmanager
def fresh_imports() -> Iterator[None]:
    """Import the user's modules anew, or old code would be saved under a new digest."""
    importlib.invalidate_caches()
    source_file.cache_clear()
    earlier = {name: sys.modules.pop(name) for name in _users_modules()}
    try:
        yield
    finally:
        sys.modules.update(earlier)


def _users_modules() -> list[str]:
    is_plain: dict[str, bool] = {}
    for name, module in list(sys.modules.items()):
        # Compiled code cannot be imported twice.
        file = str(getattr(module, "__dict__", {}).get("__file__") or ".py")
        top = name.partition(".")[0]
        is_plain[top] = is_plain.get(top, True) and file.endswith(".py")
    own = {top for top, plain in is_plain.items() if plain and is_users(top)}
    return [name for name in sys.modules if name.partition(".")[0] in own]
