"""Refuse, before anything runs, what cannot finish."""

from redescent.config.config import Config
from redescent.errors import InputError

MAX_RUNS, MAX_MEGABYTES = 1_000_000, 64_000


def check_memory(what: str, megabytes: float) -> None:
    if megabytes > MAX_MEGABYTES:
        raise InputError(
            f"{what} needs about {megabytes / 1000:,.0f} GB of memory, and the limit is"
            f" {MAX_MEGABYTES // 1000} GB"
        )


def check_budget(config: Config, what: str, seconds: float, disk_megabytes: float = 0) -> None:
    for amount, unit, key in (
        (seconds / 3600, "core-hours", "max_core_hours"),
        (disk_megabytes / 1000, "GB of disk", "max_gigabytes"),
    ):
        if amount > getattr(config, key):
            raise InputError(
                f"{what} needs about {amount:,.0f} {unit}, and `{key}` is"
                f" {getattr(config, key):g}; raise it, or make the study smaller"
            )
