"""The `redescent` command."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Any

import yaml

from redescent.config.config import ROOT
from redescent.config.files import check, parse, read
from redescent.errors import InputError
lazy from redescent.runtime import pruning
lazy from redescent.starter.account import account
lazy from redescent.starter.config import SIMULATED, starter

CONFIG = Path("redescent.yaml")


def main() -> None:
    try:
        if sys.argv[1:2] == ["run"]:  # all that follows is Snakemake's, --help too
            os.execv(
                sys.executable, [sys.executable, "-P", "-m", "snakemake", *launch(sys.argv[2:])]
            )
        options = _parser().parse_args()
        if options.command == "prune":
            prune(options.configfile, options.dry_run)
        else:
            init(_data(options.table, options.target, options.set))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("redescent", description="Look for double descent.")
    commands = parser.add_subparsers(required=True, dest="command", metavar="{init,run,prune}")
    about = f"write {CONFIG}, with a sweep across the interpolation threshold"
    start = commands.add_parser("init", help=about, description=about)
    start.add_argument(
        "table", nargs="?", help="a text, Excel or Parquet file; else simulated data"
    )
    start.add_argument("--target", metavar="NAME", help="the column to predict, or its position")
    start.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting of the table, such as encoding=cp1252 or 'drop=[id, notes]'",
    )
    commands.add_parser("run", help=f"run {CONFIG}; takes Snakemake's options and targets")
    about = "remove the results that no study of the config needs"
    tidy = commands.add_parser("prune", help=about, description=about)
    tidy.add_argument("--configfile", metavar="FILE", help=f"by default {CONFIG}")
    tidy.add_argument("--dry-run", "-n", action="store_true", help="only list the files")
    return parser


def _data(table: str | None, target: str | None, settings: list[str]) -> dict[str, Any]:
    if (table is None) != (target is None):
        raise InputError("give a table and its --target together: init wine.csv --target quality")
    data: dict[str, Any] = dict(SIMULATED)
    if target is not None:
        column = int(target) if re.fullmatch(r"-?[1-9]\d*", target) else target
        data = {"kind": "table", "file": table, "target": column}
    for setting in settings:
        key, _, text = setting.partition("=")
        try:
            value = parse(text, f"--set {key}")
        except yaml.YAMLError:
            value = text
        # A lone mark, such as a separator, means something else in YAML.
        data[key] = text if len(text) == 1 and not text.isdigit() else value
    return data


def init(data: dict[str, Any]) -> None:
    if os.path.lexists(CONFIG):
        raise InputError(f"{CONFIG} exists already. Edit it, or move it away to start again.")
    try:
        text, source = starter(data)
    except InputError as error:
        hint = "\nWith init, give a setting as --set KEY=VALUE." if ":`" in str(error) else ""
        raise InputError(f"{error}{hint}") from None
    said = account(yaml.safe_load(text), source, CONFIG)
    with CONFIG.open("x", encoding="utf-8") as file:
        file.write(text)
    print(said)


def prune(configfile: str | None, dry_run: bool) -> None:
    if not (configfile or CONFIG.exists() or Path().samefile(ROOT)):  # a checkout has its config
        raise InputError(f"there is no {CONFIG}. Give the config that stays as --configfile.")
    file = Path(_shipped(configfile)) if configfile else CONFIG
    sizes = pruning.prune(read(file) if configfile or file.exists() else {}, dry_run)
    for path in sizes if dry_run else ():
        print(path)
    done = "Would remove" if dry_run else "Removed"
    print(f"{done} {len(sizes):,} files, of {sum(sizes.values()) / 1e6:,.1f} MB in all.")


def launch(arguments: list[str]) -> list[str]:
    """Snakemake's arguments. Of two equal options it takes the last, which is the user's."""
    own = ["--snakefile", str(ROOT / "workflow" / "Snakefile")]
    own += ["--workflow-profile", str(ROOT / "profiles" / "default")]
    arguments = [*map(_shipped, arguments)]
    parser = argparse.ArgumentParser("redescent run", add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    parser.add_argument("--help", "-h", "--version", action="store_true")
    given = parser.parse_known_args(arguments)[0]
    if not (given.configfile or given.help):
        if not (file := given.directory / CONFIG).exists():
            raise InputError(f"there is no {file}. Run `redescent init`, or give --configfile.")
        given.configfile = [file.absolute()]
        own = ["--configfile", str(file.absolute()), *own]  # first, or it takes targets for files
    check(given.configfile)  # before Snakemake's own reader, which has no limits
    return [*own, *arguments]


def _shipped(argument: str) -> str:
    """`profiles/slurm` or `config/quick.yaml` means the shipped one, unless the user has one."""
    is_shipped = (
        re.fullmatch(r"(profiles|config)/[\w.]+/?", argument) and (ROOT / argument).exists()
    )
    return str(ROOT / argument) if is_shipped and not Path(argument).exists() else argument


if __name__ == "__main__":
    main()
