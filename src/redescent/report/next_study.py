"""What to run next on a table, as a whole config."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
import yaml

from redescent.report.section import Section
from redescent.report.sentences.accuracy import Accuracy
from redescent.report.sentences.cautions import Caution
from redescent.report.sentences.descent import curve_rows

SMALL_SHARE = 0.5
"""Of the rows that can train. Advice from fewer may not hold for the table."""
MOST_DRAWS = 1024


@dataclass(frozen=True)
class NextStudy:
    why: str
    config: str


def next_study(
    section: Section,
    accuracy: Accuracy,
    cautions: list[Caution],
    peak: tuple[Section, xr.Dataset] | None,
) -> NextStudy:
    """The first of these that applies. `section` is the study that `accuracy` is of."""
    most, best = int(accuracy.result.attrs["max_n"]), accuracy.best
    if fix := next((caution for caution in cautions if caution.settings), None):
        why = f"Repeat the comparison with the setting that the caution suggests ({fix.kind})."
        return _changed(section, why, data=fix.settings, cap_sample_sizes=True)
    if accuracy.n < SMALL_SHARE * most or "more_rows" not in accuracy.result:
        why = "Compare the models on up to all the rows, since the best one can change with them."
        return _changed(section, why, sample_sizes=sorted({most // 4 or 1, most // 2, most}))
    if len(accuracy.growing()) and accuracy.difference(*accuracy.last_growth())[1] > 0:
        largest = accuracy.growing()[-1]
        family, key = accuracy.of(largest, "family"), accuracy.of(largest, "size_label").lower()
        model, size = section.config["models"][family], round(float(accuracy.of(largest, "size")))
        if key == "width" or model["kind"] == "random_features":
            key = "sizes" if "size_argument" in model else key
            larger = {family: model | {key: [size, 2 * size, 4 * size]}}
            why = "Try larger models, since the largest was the best of its kind."
            return _changed(section, why, models=larger, sample_sizes=[most // 2, most])
    if peak and (draws := _draws_to_settle(peak[1])):
        return _changed(peak[0], "Add draws, to settle whether there is a peak.", draws=draws)
    models = section.config["models"]
    if any(model["kind"] == "sklearn" for model in models.values()):
        draws = 2 * int(accuracy.result.attrs["draws"])
        return _changed(section, "Add draws, to narrow the intervals.", draws=draws)
    family = accuracy.of(best, "family")
    kept = {family: models[family]} if family in models else {}
    why = "Set the best model beside an ensemble of trees, which often does well on a table."
    return _changed(section, why, models=kept | {"trees": _trees(section, accuracy)})


def _draws_to_settle(descent: xr.Dataset) -> int:
    """Zero if a peak is found, or more draws would not help."""
    rows = [row for row in curve_rows(descent) if row["axis"] == row["main_axis"]]
    needed = [row["draws_needed"] for row in rows if row["draws_needed"] <= MOST_DRAWS]
    return 0 if any(row["peaks"] for row in rows) else int(np.max(needed, initial=0))


def _trees(section: Section, accuracy: Accuracy) -> dict[str, Any]:
    (table,) = section.config["data"].values()
    name = "HistGradientBoostingRegressor"
    if accuracy.result.attrs.get("classes"):
        name = "HistGradientBoostingClassifier"
    elif isinstance(table["target"], list):  # boosting predicts one target only
        name = "ExtraTreesRegressor"
    return {"kind": "sklearn", "path": f"sklearn.ensemble:{name}"}


def _changed(
    section: Section,
    why: str,
    data: dict[str, Any] | None = None,
    models: dict[str, Any] | None = None,
    **changes: Any,
) -> NextStudy:
    """It has its own results folder, so that it leaves this report as it is."""
    old = section.config
    ((name, table),) = old["data"].items()
    study = {
        k: v for k, v in old["studies"][section.name].items() if k not in ("beside", "figures")
    }
    models = models or old["models"]
    analyses = ["descent"] if "draws" in changes and "descent" in study.get("analyses", ()) else []
    study |= {"models": list(models), "analyses": analyses or ["accuracy"], **changes}
    labels = section.labels.models
    models = {
        key: {"kind": model["kind"]} | model | ({"label": labels[key]} if key in labels else {})
        for key, model in models.items()
    }
    config = {"run": ["next"], "results": "results/next"} | old
    config |= {
        "data": {name: table | (data or {})},
        "models": models,
        "studies": {"next": study},
    }
    text = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return NextStudy(why, text)
