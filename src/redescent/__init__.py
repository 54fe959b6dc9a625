"""Does double descent occur in neural regression? See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from redescent.api import InputError, Results, emc, history, plot, run, study, table, verdict

__all__ = ["InputError", "Results", "emc", "history", "plot", "run", "study", "table", "verdict"]


def __getattr__(name: str) -> Any:
    """Every job imports this package, so the API loads only on first use."""
    if name in __all__:
        return getattr(import_module("redescent.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
