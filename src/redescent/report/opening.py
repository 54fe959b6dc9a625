"""What the report opens with: the question, its answer, and for a table five more."""

import json
from dataclasses import dataclass, field
from pathlib import PurePath

import xarray as xr

from redescent.analysis.catalogue import VERDICTS
from redescent.report.findings import labelled, sentences
from redescent.report.next_study import NextStudy, next_study
from redescent.report.numbers import percent
from redescent.report.section import Section
from redescent.report.sentences import descent
from redescent.report.sentences.accuracy import Accuracy
from redescent.report.sentences.cautions import Caution, cautions

Results = dict[str, xr.Dataset]
"""By path."""
NOT_MEASURED = "That was not measured: {}."


@dataclass
class Opening:
    question: str
    answer: str
    study: str = ""
    figure: str = ""
    scope: str = ""
    """What the answer rests on."""
    cautions: list[Caution] = field(default_factory=list)
    answers: dict[str, list[str]] = field(default_factory=dict)
    """Paragraphs, by question."""
    answers_figure: str = ""
    next_study: NextStudy | None = None


def opening(sections: list[Section], results: Results, findings: dict[str, list[str]]) -> Opening:
    """The first study that has a verdict leads, or else the first."""
    if not sections:
        return Opening("Is there a double descent?", "The config's `run` names no study.")
    judged = [(section, path) for section in sections if (path := _verdict(section, results))]
    lead, path = judged[0] if judged else (sections[0], "")
    title, said = lead.labels.study(lead.name), findings[lead.name]
    found = Opening(lead.caption or title, said[0] if said else "", lead.name)
    found.figure = lead.figure_of(PurePath(path).stem)
    found.answer = found.answer or "This study has no analysis, so only its errors are shown."
    if path:
        found.question, found.scope = "Is there a double descent?", f"{title}. {lead.caption}"
        found.answer = labelled(descent.headline(results[path]), lead.labels)
    if lead.prepared:
        _add_table(found, lead, results.get(path), sections, results)
    return found


def _verdict(section: Section, results: Results) -> str:
    """The path of the study's first verdict that has a curve, if any."""
    own = {f"studies/{section.name}/{name}.nc" for name in VERDICTS}
    return next((p for p in section.results if p in own and results[p].sizes["curve"]), "")


def _add_table(
    found: Opening,
    lead: Section,
    verdict: xr.Dataset | None,
    sections: list[Section],
    results: Results,
) -> None:
    prepared = results[lead.prepared]
    account, rows = json.loads(prepared.attrs["account"]), int(prepared.attrs["rows"])
    task = f"{account['target']} from {PurePath(account['files'][0]['name']).name}"
    sizes = lead.config["studies"][lead.name]["sample_sizes"]
    found.question = f"How well can models predict {task}?"
    if verdict is not None:
        found.question = f"Is there a double descent in predicting {task}?"
    n, up_to = min(max(sizes), prepared.attrs["max_n"]), "up to " if len(sizes) > 1 else ""
    found.scope = (
        f"That is on {up_to}{n:,} training rows, {percent(n / rows)} of the table's {rows:,}."
    )
    found.cautions = cautions(prepared, n)

    compared = [
        (section, Accuracy(results[path]))
        for section in sections
        if section.prepared == lead.prepared
        if (path := f"studies/{section.name}/accuracy.nc") in results
    ]
    if not compared:
        return
    section, accuracy = max(compared, key=lambda one: (one[1].n, one[1].result.sizes["candidate"]))
    peak = [NOT_MEASURED.format("no study has `descent` among its `analyses`")]
    if verdict is not None:
        gains = sentences(results.get(f"studies/{lead.name}/baselines.nc", xr.Dataset()))
        peak = [labelled(text, lead.labels) for text in descent.peaks(verdict) + gains[:1]]
    answers = {
        "Which model is best?": [accuracy.winner(), accuracy.scope()],
        "Would a larger model help?": [
            accuracy.larger() or NOT_MEASURED.format("no model was tried in several sizes")
        ],
        "Would more rows help?": [
            accuracy.more_rows() or NOT_MEASURED.format("only one sample size was tried")
        ],
        "How sure is that?": [accuracy.certainty()],
    }
    found.answers = {"Is there a peak?": peak} | {
        question: [labelled(text, section.labels) for text in texts]
        for question, texts in answers.items()
    }
    if "more_rows" in accuracy.result and section.figure_of("accuracy") != found.figure:
        found.answers_figure = section.figure_of("accuracy")
    judged = None if verdict is None else (lead, verdict)
    found.next_study = next_study(section, accuracy, found.cautions, judged)
