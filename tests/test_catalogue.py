"""Whatever is declared gives its output."""

import re

import pytest
import yaml
from folders import config
from pictures import faults, words

import redescent
from redescent.analysis import catalogue
from redescent.analysis.declaration import Analysis, Figure
from redescent.config.config import SHIPPED
from redescent.config.files import read
from redescent.figures.style import StyledFigure
from redescent.plan.pages import TEMPLATES
from redescent.plan.planner import make_plan
from redescent.runtime import serial

NETWORKS = {
    "data": "bumps",
    "models": ["nets"],
    "sample_sizes": [6, 8, 12, 16, 24],
    "test_size": 20,
    "draws": 5,
    "training": {"epochs": 3},
}
NEED_OTHERS = "closed_form", "best_rate", "loss_descent"
ON_NETWORKS = [name for name in catalogue.ANALYSES if name not in NEED_OTHERS]
STUDIES = {
    "networks": NETWORKS | {"analyses": ON_NETWORKS, "figures": [*catalogue.EXTRA_FIGURES]},
    "control": {"extends": "optimal_ridge", "draws": 5, "sample_sizes": [5, 9, 20]},
    "classes": {
        "extends": "networks",
        "data": "signs",
        "sample_sizes": [8],
        "analyses": ["descent"],
        "ladder": {"one_hot": {"training.loss": "squared_error"}},
    },
    "rates": {
        "extends": "networks",
        "sample_sizes": [6, 8],
        "analyses": ["best_rate", "bias_variance", "descent", "bounded_descent", "stopped_descent"],
        "sweep": {"training.learning_rate": [0.01, 0.03, 0.1]},
    },
}


@pytest.mark.slow
def test_every_analysis_and_figure_gives_its_output_and_its_sentences(tmp_path, monkeypatch):
    models = {"nets": {"kind": "mlp", "width": [2, 4, 8]}}
    own = {"results": str(tmp_path), "run": [*STUDIES], "models": models, "studies": STUDIES}
    own["data"] = {"signs": {"kind": "friedman", "snr": 2, "classes": 2}}
    plan = make_plan(own | {"figures": {"width": 3.3}})
    steps = plan.needed(plan.to_build())
    drawings = {plan.captions[path]: path for path in steps if path in plan.captions}
    analyses = {**catalogue.ANALYSES, **catalogue.COMPARISONS}
    declared = [*catalogue.EXTRA_FIGURES.values(), catalogue.CURVES]
    declared += [figure for analysis in analyses.values() for figure in analysis.figures.values()]
    figures = [drawings[figure.caption] for figure in declared]
    save, unfit = StyledFigure.savefig, []

    def inspected(figure, path, **options):
        save(figure, path, **options)
        if path.suffix == ".png":
            names = [text for text in words(figure) if re.search(r"[_\[]|\bnets\b", text)]
            unfit.extend((path.name, fault) for fault in (*faults(figure), *names))
            assert figure.get_figwidth() == 3.3

    monkeypatch.setattr(StyledFigure, "savefig", inspected)
    serial.build(plan, figures)
    assert not unfit, "\n".join(map(str, unfit))
    for path in figures:
        assert (tmp_path / path).stat().st_size > 5000, path
    for name, results in redescent.run(own).items():
        assert results.findings, name
    for name in analyses:
        assert len(next(tmp_path.glob(f"studies/*/{name}.csv")).read_text().splitlines()) >= 1


def test_a_new_analysis_is_one_declaration(tmp_path, monkeypatch):
    """The closed form's module, figure and sentence stand in for the new files."""
    figure = Figure("closed_form:draw", "closed_form=again summary", caption="Again.")
    again = Analysis(
        "descent.closed_form",
        "summary",
        lambda study: {"grid": study.grid},
        rule="summarise_runs",
        figures={"again": figure},
        sentences="descent:closed_form",
    )
    monkeypatch.setitem(catalogue.ANALYSES, "again", again)
    own = config(analyses=["again"]) | {"results": str(tmp_path)}
    own["models"]["line"]["intercept"] = False
    results = redescent.run(own, report=True)["s"]
    assert "closed form" in results.findings[0]
    assert "Again." in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("page", [file.stem for file in TEMPLATES.glob("*.md")])
def test_a_page_declares_the_figures_that_it_shows(page):
    head, _, text = (TEMPLATES / f"{page}.md").read_text().partition("\n---\n")
    assert yaml.safe_load(head)["figures"] == re.findall(rf"\({page}/([\w-]+)\.png\)", text)


def shrunk(study):
    """Too small to mean anything, but of the same shape."""
    if study.get("kind") in catalogue.EXAMPLES:
        study["draws"] = 3
    elif "kind" not in study:
        study |= {"draws": 5, "test_size": 20}
        study["training"] = study.get("training", {}) | {"epochs": 4}
        for changes in study.get("ladder", {}).values():
            for key in "training", "draws", "draws.at_most", "test_size":
                changes.pop(key, None)
        for changes in study, *study.get("ladder", {}).values():
            if "sample_sizes" in changes:
                changes["sample_sizes"] = [min(n, 600) for n in changes["sample_sizes"][:6]]
    return study


@pytest.mark.slow
def test_the_findings_page_renders(tmp_path, monkeypatch):
    monkeypatch.setattr("redescent.data.simulated.CALIBRATION_ROWS", 50_000)
    own = read(SHIPPED) | {"results": str(tmp_path), "run": ["findings"]}
    own["studies"] = {name: shrunk(study) for name, study in own["studies"].items()}
    own["data"]["mnist1d"] = {"kind": "gaussian", "features": 4, "snr": 2, "classes": 3}  # quicker
    serial.build(make_plan(own), ["pages/findings.md"])
    page = (tmp_path / "pages/findings.md").read_text()
    assert page.startswith("# Findings")
    assert "{" not in page
    assert page.count("\n|") > 60
