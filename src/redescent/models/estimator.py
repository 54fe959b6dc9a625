"""Any estimator with scikit-learn's interface."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

from redescent.config.models import Regressor
from redescent.errors import InputError
from redescent.models.classical import Fit, Problem
from redescent.runtime.imports import locate

Predict = Callable[[np.ndarray], np.ndarray]


def classifies(made: Any) -> bool:
    """An estimator need not inherit from scikit-learn's, and then has no tags."""
    return (
        is_classifier(made) if hasattr(made, "__sklearn_tags__") else hasattr(made, "predict_proba")
    )


def estimator(model: Regressor, problem: Problem) -> Fit:
    def make() -> Any:
        made = locate(model.path)(**model.keywords)
        random_states = [name for name in made.get_params() if name.endswith("random_state")]
        made.set_params(**dict.fromkeys(random_states, problem.key % 2**32))
        return made

    x, y = problem.x, problem.y
    failure = f"{model.path} {model.keywords} fails on {len(y)} rows"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        try:
            fit = _classify if problem.classes and classifies(make()) else _regress
            predict = fit(make, x, y)
            predict(x[:1])
        except ValueError as error:  # such as more neighbours than rows
            raise InputError(f"{failure}: {error}") from error
    for warning in caught:
        if not issubclass(warning.category, ConvergenceWarning):
            warnings.warn(warning.message, stacklevel=1)
        elif model.must_converge:
            raise InputError(
                f"{failure}: {' '.join(str(warning.message).split())} Change its `arguments`, such"
                " as `max_iter`, or set `must_converge: false` if it is meant to stop early."
            )
    count = model.size if isinstance(model.size, int) else 0  # a real size counts nothing
    return Fit(lambda at: np.reshape(predict(at), (len(at), *y.shape[1:], 1)), count)


def _regress(make: Callable[[], Any], x: np.ndarray, y: np.ndarray) -> Predict:
    """A regressor that takes one target is fitted to each."""
    made = make()
    takes_several = hasattr(made, "__sklearn_tags__") and get_tags(made).target_tags.multi_output
    if y.ndim == 1 or takes_several:
        made.fit(x, y)
        return made.predict
    each = [_regress(make, x, target) for target in y.T]
    return lambda at: np.column_stack([predict(at) for predict in each])


def _classify(make: Callable[[], Any], x: np.ndarray, one_hot: np.ndarray) -> Predict:
    """Its probabilities or, without any, 1 for the class that it chooses. Absent classes get 0."""
    present, labels = np.unique(one_hot.argmax(1), return_inverse=True)
    scores = np.eye(one_hot.shape[1])[present]
    if len(present) == 1:  # which most classifiers refuse
        return lambda at: scores.repeat(len(at), 0)
    made = make()
    made.fit(x, labels)
    if hasattr(made, "predict_proba"):
        return lambda at: made.predict_proba(at) @ scores
    return lambda at: scores[np.ravel(made.predict(at)).astype(int)]
