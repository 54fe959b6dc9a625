"""Tell when code has changed."""

import ast
import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from redescent.errors import InputError
from redescent.runtime.imports import source_file

_THIS_CODE = Path(__file__).read_bytes()


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@cache
def code_digest(*modules: str) -> str:
    """A digest of the modules and of all they import from this package or the user's own code.

    Comments, docstrings and layout do not count. Call `forget` to see edits.
    """
    return digest({module: tree for module, tree in _imported(*modules).items() if tree})


def packages(*modules: str) -> set[str]:
    """Every top-level package that the code of that digest imports."""
    return {module.partition(".")[0] for module in _imported(*modules)}


@cache
def _imported(*modules: str) -> dict[str, str]:
    """Each name that is reached, with the digest of its source if it is ours or the user's."""
    trees: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in trees:
            file = source_file(module)
            trees[module], imported = _read(file, module) if file else ("", [])
            waiting += imported
    return trees


def forget() -> None:
    for cached in code_digest, _imported, source_file, _read:
        cached.cache_clear()


@cache
def _read(file: Path, module: str) -> tuple[str, list[str]]:
    return _recall(file.read_bytes(), file, module)


@cache
def _recall(text: bytes, file: Path, module: str) -> tuple[str, list[str]]:
    """Parsing the package takes longer than planning, so its outlines lie beside its bytecode."""
    if not module.startswith("redescent."):
        return _parse(text, file, module)
    saved = file.parent / "__pycache__" / f"{file.stem}.outline"
    source = hashlib.sha256(_THIS_CODE + text).hexdigest()
    with suppress(OSError, ValueError, KeyError):
        return tuple(json.loads(saved.read_bytes())[source])
    found = _parse(text, file, module)
    with suppress(OSError):  # a file that is cut off is no JSON, and is written again
        saved.parent.mkdir(exist_ok=True)
        saved.write_text(json.dumps({source: found}))
    return found


def _parse(text: bytes, file: Path, module: str) -> tuple[str, list[str]]:
    """A digest of a file's syntax tree, and the names that it imports."""
    try:
        tree = ast.parse(text, file)
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}") from error
    package = module.split(".")[: None if file.stem == "__init__" else -1]
    imported = [".".join(module.split(".")[:-1])] if "." in module else []

    def outline(node: Any) -> Any:
        if isinstance(node, ast.Name):  # the commonest node; whether it is read or set is implied
            return {"name": node.id}
        if isinstance(node, ast.Import):
            imported.extend(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            base = ".".join([*start, *([node.module] if node.module else [])])
            imported.extend([base, *(f"{base}.{alias.name}" for alias in node.names)])
        return _outline(node)

    written = json.dumps(tree, default=outline)  # which walks a tree faster than Python does
    return digest(written), [name for name in imported if name]


def _outline(node: Any) -> Any:
    """A node without its position in the file, and without docstrings."""
    if isinstance(node, ast.Constant | ast.MatchSingleton):
        return ascii(node.value)
    fields = {name: getattr(node, name, None) for name in node._fields}
    if isinstance(body := fields.get("body"), list):
        fields["body"] = [line for line in body if not _is_text(line)]
    return [type(node).__name__, *(field for field in fields.items() if field[1])]


def _is_text(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
