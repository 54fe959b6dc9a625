"""Which model is best, and what would help, in the target's own unit."""

import json
from dataclasses import dataclass

import numpy as np
import xarray as xr

from redescent.report.numbers import interval, listed, number, percent, percent_interval
from redescent.report.sentences.baselines import BASELINES
from redescent.report.sentences.descent import FEW, place

STOPPED = "stopped early"
SLIGHT = 0.05
"""A gain under this share of the error is called slight."""
SLIGHT_RATE = 0.02
"""Where only a bound is known, so is a fall of an error rate by less than this."""


def accuracy(result: xr.Dataset) -> list[str]:
    said = Accuracy(result)
    more = {"Would a larger model help?": said.larger(), "Would more rows?": said.more_rows()}
    return [said.winner(), *(f"{question} {text}" for question, text in more.items() if text)]


@dataclass(frozen=True)
class Accuracy:
    """A result of `accuracy` at its largest sample. A candidate is given by its position."""

    result: xr.Dataset

    @property
    def n(self) -> int:
        return int(self.result["n"][-1])

    @property
    def errors(self) -> np.ndarray:
        return self.result["error"].isel(n=-1, statistic=0).fillna(np.inf).values

    @property
    def best(self) -> int:
        return int(self.errors.argmin())

    @property
    def measure(self) -> str:
        return "error rate" if self.result.attrs.get("classes") else "RMSE"

    def of(self, candidate: int, what: str) -> str:
        return str(self.result[what].values[candidate])

    def name(self, candidate: int, what: str = "model") -> str:
        name, role = self.of(candidate, what), self.of(candidate, "role")
        if role == "baseline":
            return BASELINES[name]
        return f"`{name}` with early stopping" if role == STOPPED else f"`{name}`"

    def kin(self, candidate: int) -> np.ndarray:
        """The members of its sweep, from the smallest."""
        alike = [self.result[key].values == self.of(candidate, key) for key in ("family", "role")]
        members = np.flatnonzero(np.all(alike, axis=0))
        return members[self.result["size"].values[members].argsort()]

    def growing(self) -> np.ndarray:
        """The best sweep along which the model gains parameters. Empty if there is none."""
        for candidate in self.errors.argsort(kind="stable"):
            parameters = self.result["n_parameters"].values[members := self.kin(candidate)]
            grows = parameters[-1] > parameters[0]
            if self.of(candidate, "kind") == "sklearn":  # whose size may smooth, as neighbours do
                first, last = self.result["train_error"].values[members[[0, -1]]]
                grows = last < first
            if grows and np.isfinite(self.errors[members]).all():
                return members
        return np.empty(0, int)

    def difference(self, candidate: int, other: int) -> np.ndarray:
        return self.result["difference"].values[:, candidate, other]

    def last_growth(self) -> tuple[int, int]:
        """The best of the smaller models of `growing`, and its largest."""
        *smaller, largest = self.growing()
        return min(smaller, key=lambda candidate: self.errors[candidate]), largest

    def winner(self) -> str:
        best, error = self.best, self.result["error"].isel(n=-1, candidate=self.best).values
        score = f"an error rate of {percent_interval(*error)}"
        if "r2" in self.result:
            r2 = interval(*self.result["r2"].isel(n=-1, candidate=best).values.round(2))
            score = f"an RMSE of {interval(*error)}{self.unit} and an R² of {r2}"
        baselines = np.flatnonzero(self.result["role"].values == "baseline")[::-1]
        families: dict[str, int] = {}
        for candidate in self.errors.argsort(kind="stable"):
            if candidate not in baselines:
                families.setdefault(self.of(candidate, "family"), candidate)
        rivals = [i for i in (*[*families.values()][:FEW], *baselines) if i != best]
        return " ".join(
            [
                f"On {self.n:,} training rows, the best is {self.name(best)}, with {score}.",
                *map(self._against, rivals),
            ]
        )

    def scope(self) -> str:
        """How much of the table that is."""
        rows, most = self.result.attrs["rows"], self.result.attrs["max_n"]
        rest = f"Up to {most:,} can train, and with more rows another model may be best."
        if self.n == most:
            rest = (
                "That is all that can train: the others are kept to test and to compare models on."
            )
        return f"These are {percent(self.n / rows)} of the table's {rows:,} rows. {rest}"

    @property
    def unit(self) -> str:
        """To follow the measure, such as ` in price`."""
        if self.result.attrs.get("classes"):
            return ""
        names = json.loads(self.result.attrs.get("target_names", "[]"))
        if len(names) != 1:
            return f" over the {len(names)} targets" if names else ""
        forms = {"none": "{}", "log": "log({})", "log1p": "log(1 + {})"}
        return f" in {forms[self.result.attrs['transform']].format(names[0])}"

    def _against(self, rival: int) -> str:
        name, gap = self.name(rival), self.difference(rival, self.best)
        if not np.isfinite(self.errors[rival]):
            return f"Some runs of {name} diverged."
        has = f"{name[0].upper()}{name[1:]} has {self.error(rival)}"
        if gap[1] > 0:
            return f"{has}, which is worse by {self._size(*gap)}."
        if np.isnan(gap[1]):
            return f"{has}."
        return f"{has}: it may be as good, or worse by up to {self._size(gap[2])}."

    def error(self, candidate: int) -> str:
        return (number if "r2" in self.result else percent)(self.errors[candidate])

    def _size(self, estimate: float, lower: float = np.nan, upper: float = np.nan) -> str:
        """Of a difference."""
        if "r2" in self.result:
            return interval(estimate, lower, upper, digits=2)
        return f"{interval(100 * estimate, 100 * lower, 100 * upper, digits=2)} percentage points"

    def _gain(self, change: np.ndarray, error: float, step: str) -> str:
        """`step` names the change, and is the subject of a sentence."""
        estimate, lower, upper = change
        if np.isnan(lower):
            return f"Undecided. {step} was tried on too few draws."
        if upper < 0:
            size = self._size(-estimate, -upper, -lower)
            lead = "A little" if -estimate < SLIGHT * error else "Probably"
            return f"{lead}. {step} lowers the {self.measure} by {size}."
        if lower > 0:
            return f"No. {step} raises the {self.measure} by {self._size(*change)}."
        slight = max(SLIGHT * error, 0 if "r2" in self.result else SLIGHT_RATE)
        lead = "Not by much" if -lower < slight else "Undecided"
        return (
            f"{lead}. {step} lowers the {self.measure} by at most"
            f" {self._size(-lower)}, and may raise it by up to {self._size(upper)}."
        )

    def larger(self) -> str:
        """Empty if no model was tried in several sizes."""
        if not len(self.growing()):
            return ""
        smaller, largest = self.last_growth()
        along = self.of(largest, "size_label").lower()
        start, end = (place(along, float(self.of(one, "size"))) for one in (smaller, largest))
        step = (
            f"For {self.name(largest, 'family')}, going from {start} to {end}, the largest tried,"
        )
        return self._gain(self.difference(largest, smaller), self.errors[smaller], step)

    def more_rows(self) -> str:
        """Empty if only one sample size was tried."""
        if "more_rows" not in self.result:
            return ""
        fewer = int(self.result["n"][-2])
        # The first candidate is a constant, which has hardly anything to learn from more rows.
        learner = next(i for i in self.errors.argsort(kind="stable") if i != 0)
        step = f"For {self.name(learner)}, going from {fewer:,} to {self.n:,} rows"
        change = self.result["more_rows"].isel(candidate=learner).values
        so_far = "" if learner == self.best else f" No model beats {self.name(0)} yet."
        return self._gain(change, self.errors[learner], step) + so_far

    def certainty(self) -> str:
        attrs, best = self.result.attrs, self.best
        order = [i for i in self.errors.argsort() if i != best and np.isfinite(self.errors[i])]
        tied = [self.name(i) for i in order if not self.difference(i, best)[1] > 0]
        names = tied if len(tied) <= FEW else [*tied[: FEW - 1], f"{len(tied) - FEW + 1} more"]
        said = [
            f"The best model cannot be told from {listed(names)}."
            if tied
            else f"The best model is significantly better than all {len(order)} others.",
            f"Each number is a mean over {attrs['draws']} draws, and is measured on rows that the"
            f" model was not trained on. Brackets hold {percent(attrs['level'])} intervals, which"
            " allow for the luck of which rows the table holds. Those of differences also allow for"
            f" picking the best of {len(self.errors)} candidates, and so are wider among more.",
        ]
        if self.of(best, "role") == STOPPED:
            said.append(
                "Early stopping chose its epoch on one half of the test rows, and is scored on the"
                " other half."
            )
        return " ".join(said)
