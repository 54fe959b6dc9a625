"""The steps of a grid study: its runs, analyses and figures."""

from collections.abc import Mapping

from redescent.analysis import catalogue
from redescent.analysis.catalogue import ANALYSES, COMPARISONS, CURVES, EXTRA_FIGURES
from redescent.analysis.declaration import Figure
from redescent.config.expand import Variant, grid_study, variants
from redescent.errors import InputError
from redescent.plan.results import GridResults
from redescent.plan.steps import Plan


def plan_grid(plan: Plan, name: str) -> list[str]:
    study = grid_study(plan.config, name, "run")
    parts = [plan_variant(plan, variant) for variant in variants(plan.config, name, study)]
    targets = [path for part in parts for path in part.files.values()]
    if study.ladder or study.sweep:
        targets += _compare(GridResults(plan, parts[0].variant, name), parts)
    else:
        for analysis in study.analyses:
            parts[0].require(not ANALYSES[analysis].compares, f"`{analysis}` needs a sweep")
        targets += _draw_plain(parts[0])
    rows_before = None
    for part in parts:
        for what in part.study.figures:
            part.check(f"the `{what}` figure", EXTRA_FIGURES[what])
            targets.append(part.draw(f"{part.name}_{what}", EXTRA_FIGURES[what]))
        grid = part.grid
        rows = grid.data, grid.draws, grid.test_size, max(grid.sample_sizes)
        if rows != rows_before and (data := part.data()) and "data" in part.study.keep:
            targets.append(data)
        rows_before = rows
    return targets


def plain_study(plan: Plan, name: str, where: str) -> GridResults:
    study = grid_study(plan.config, name, where)
    if study.ladder or study.sweep:
        raise InputError(f"{where}: `{name}` is a ladder or a sweep, and a plain study is needed")
    return plan_variant(plan, *variants(plan.config, name, study))


def plan_variant(plan: Plan, variant: Variant) -> GridResults:
    results = GridResults(plan, variant)
    results.files["history"] = results.runs.join("history", "history")
    results.find("predictions")  # built only if an analysis or the user asks
    results.analyse("summary", catalogue.SUMMARY)

    def analyse(name: str) -> None:
        if name not in results.files and not ANALYSES[name].compares:
            for implied in ANALYSES[name].implies:
                analyse(implied)
            results.analyse(name, ANALYSES[name])

    for name in results.analyses:
        analyse(name)
    if results.prepared():
        results.analyse("baselines", catalogue.BASELINES)
        analyse("accuracy")
    _borrow_panels(results, [results])
    return results


def _draw_plain(results: GridResults) -> list[str]:
    """The main figure is that of the first analysis, where it has one, or else the error curves."""
    study, panels = results.study, [results]
    if study.beside:
        panels.append(plain_study(results.plan, study.beside, f"studies.{results.name}.beside"))
        results.borrowed |= {f"beside_{name}": path for name, path in panels[1].files.items()}
        _borrow_panels(results, panels)
    figures: dict[str, Figure] = {}
    for name in results.analyses:
        figures |= _possible(results, ANALYSES[name].figures)
    first = next(iter(study.analyses), "")
    if first not in figures or "descent" in study.analyses:
        figures["curves"] = CURVES
    others = [path for panel in panels[1:] for path in panel.files.values()]
    return others + _draw(results, figures, first if first in figures else "curves")


def _borrow_panels(results: GridResults, panels: list[GridResults]) -> None:
    """What the error curves read, which have a row for each of these studies."""
    results.borrowed["panel_summaries"] = [panel.files["summary"] for panel in panels]
    for name in "descent", "loss_descent":
        verdicts = {panel.name: panel.files[name] for panel in panels if name in panel.files}
        results.borrowed[f"panel_{name}s"] = verdicts


def _compare(whole: GridResults, parts: list[GridResults]) -> list[str]:
    """A ladder's or a sweep's own results, which set its variants side by side."""
    for name in dict.fromkeys(name for part in parts for name in part.files):
        each = {part.variant.label: part.files[name] for part in parts if name in part.files}
        if len(each) == len(parts) or name in catalogue.VERDICTS:
            whole.borrowed[f"each_{name}"] = each
    whole.borrowed |= {f"first_{name}": path for name, path in parts[0].files.items()}
    asked = {name: ANALYSES[name] for name in whole.study.analyses if ANALYSES[name].compares}
    figures: dict[str, Figure] = {}
    for name, analysis in (COMPARISONS | asked).items():
        if any(read.startswith("each_") and whole.find(read) for read in analysis.inputs.values()):
            whole.analyse(name, analysis)
            figures |= _possible(whole, analysis.figures)
    main = "descent" if "descent" in figures else next(iter(asked), "descent")
    if main == "descent":  # drawn even without verdicts
        figures |= COMPARISONS["descent"].figures
    return [*whole.files.values(), *_draw(whole, figures, main)]


def _possible(results: GridResults, figures: Mapping[str, Figure]) -> dict[str, Figure]:
    return {
        k: one for k, one in figures.items() if all(holds(results) for holds, _ in one.requires)
    }


def _draw(results: GridResults, figures: dict[str, Figure], main: str) -> list[str]:
    others = {f"{results.name}_{end}": figure for end, figure in figures.items() if end != main}
    return [results.draw(*named) for named in ({results.name: figures[main]} | others).items()]
