"""Remove the results that no study of a config needs."""

import re
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from redescent.errors import InputError
from redescent.plan.planner import make_plan
from redescent.plan.steps import Plan
from redescent.runtime.ledger import Ledger
from redescent.training.continuing import shorter_blocks

BY_DIGEST = "calibrations", "data/draws", "inputs", "looks", "prepared", "runs", "runs/gpu"
DIGEST_NAME = re.compile(r"(\w+-)*[0-9a-f]{16}\.(nc|txt|parquet|checkpoint)")
PARTIAL = re.compile(r"\.partial-[0-9a-f]{8}-.+")


def prune(own: Mapping[str, Any], dry_run: bool = False) -> dict[Path, int]:
    """The files that are removed, or would be, with their sizes in bytes."""
    plan = make_plan(own, foresees=True, every_study=True)
    ledger = Ledger(plan.results)
    if not plan.results.is_dir():
        return {}
    with nullcontext() if dry_run else ledger.alone():
        _plan_every_block(plan)
        files = {*_superseded(plan, ledger), *_unplanned(plan)}
        files |= {_log(file, plan) for file in files if file.suffix != ".checkpoint"}
        files |= {*_partial(plan.results)}
        sizes = {file: file.stat().st_size for file in sorted(files) if _is_inside(file, plan)}
        for file in () if dry_run else sizes:
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()  # if it is empty
    return sizes


def _plan_every_block(plan: Plan) -> None:
    for path in [*plan.unfinished]:
        with suppress(InputError):  # a shipped study that does not suit the user's settings
            plan.inputs(path)
    for path, step in plan.needed(plan.to_build()).items():
        if step.rule == "prepare_table" and not (plan.results / path).exists():
            raise InputError(
                f"which runs {step.settings['table'].file} needs is not known before it has been"
                " read with these settings. Run the config first."
            )


def _superseded(plan: Plan, ledger: Ledger) -> set[Path]:
    """Another config's report goes only with what it was made from. An edited file stays."""
    entries = ledger.entries().values()
    studies = {entry["study"] for entry in entries} - {"the report"}
    sizes = {plan.results / path: size for e in entries for path, size in e["sizes"].items()}
    files = (file for file in ledger.superseded(plan.steps, studies) if _is_inside(file, plan))
    return {file for file in files if file not in sizes or file.stat().st_size == sizes[file]}


def _unplanned(plan: Plan) -> Iterator[Path]:
    spare = {path for path, is_kept in plan.is_kept.items() if not is_kept}
    needed = {plan.results / path for path in plan.steps.keys() - spare}
    for path, step in plan.steps.items():
        if step.checkpoint and not (plan.results / path).exists():  # where its training may start
            needed.add(plan.results / step.checkpoint)
            needed.update(file for _, file in shorter_blocks(plan.results / path))
    tables = {Path(name).resolve() for step in plan.steps.values() for name in step.outside}
    for folder in BY_DIGEST:
        for file in plan.results.glob(f"{folder}/*"):
            is_ours = DIGEST_NAME.fullmatch(file.name)
            if is_ours and file not in needed and file.resolve() not in tables:
                yield file


def _partial(results: Path) -> Iterator[Path]:
    """What killed jobs left. A folder with a ledger is another config's, and may be in use."""
    for folder, inner, names in results.walk():
        inner[:] = [name for name in inner if not (folder / name / ".ledger").exists()]
        yield from (folder / name for name in names if PARTIAL.fullmatch(name))


def _log(file: Path, plan: Plan) -> Path:
    return plan.results / "logs" / file.relative_to(plan.results).with_suffix(".log")


def _is_inside(file: Path, plan: Plan) -> bool:
    """Not a link, nor reached through one or through a `..` in the ledger."""
    if not (file.is_file() and file.is_relative_to(plan.results)):
        return False
    return file.resolve() == plan.results.resolve() / file.relative_to(plan.results)
