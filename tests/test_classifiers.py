"""Classes and several targets, for the models without a training loop."""

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from scipy.special import erf, softmax
from sklearn import ensemble, linear_model, svm
from sklearn.metrics import log_loss
from studies import DATA, build

from redescent.analysis.descent import baselines
from redescent.config.models import Model
from redescent.config.training import Training
from redescent.errors import InputError
from redescent.models import classical
from redescent.report.sentences.accuracy import Accuracy

RANDOM = np.random.default_rng(0)
X, AT = RANDOM.normal(size=(40, 6)), RANDOM.normal(size=(25, 6))
TARGETS = X @ RANDOM.normal(size=(6, 3)) + RANDOM.normal(size=(40, 3)) + [0, 1, 0.5]
LABELS = TARGETS.argmax(1)
model = TypeAdapter(Model).validate_python


def fit(y, x=X, classes=False, rate=0.05, **settings):
    training, epochs = Training(learning_rate=rate), np.array([1, 7])
    return classical.fit(model(settings), x, y, 0, training, epochs, classes=classes)


def scores(labels, x=X, at=AT, classes=3, **settings):
    return fit(np.eye(classes)[labels], x, True, **settings).predict(at)[..., 0]


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "mean"},
        {"kind": "least_squares"},
        {"kind": "ridge", "penalty": 3, "intercept": False},
        {"kind": "lasso", "penalty": 0.7},
        {"kind": "polynomial", "degree": 3},
        {"kind": "random_features", "features": 90, "activation": "gelu"},
        {"kind": "gradient_descent"},
        {"kind": "sklearn", "path": "sklearn.svm:SVR"},
        {"kind": "sklearn", "path": "sklearn.neighbors:KNeighborsRegressor"},
    ],
)
def test_several_targets_are_fitted_as_each_would_be_alone(settings):
    """A mean over three outputs has a third of the slope."""
    joint, alone = fit(TARGETS, rate=0.15, **settings), [fit(y, **settings) for y in TARGETS.T]
    expected = np.stack([one.predict(AT) for one in alone], 1)
    np.testing.assert_allclose(joint.predict(AT), expected, atol=1e-9)
    counts = [[one.degrees_of_freedom, one.effective_parameters(AT)] for one in (joint, *alone)]
    np.testing.assert_allclose(counts[0], np.mean(counts[1:], 0))


def test_several_targets_share_the_ridge_penalty_of_least_leave_one_out_error():
    penalties = np.logspace(-6, 3, 46) * len(X) * X.var(0).mean()
    expected = linear_model.RidgeCV(penalties).fit(X, TARGETS).predict(AT)
    np.testing.assert_allclose(fit(TARGETS, kind="ridge").predict(AT)[..., 0], expected)


def test_the_mean_of_labels_is_the_classes_shares():
    assert (scores(LABELS, kind="mean") == np.bincount(LABELS) / 40).all()


def test_a_forest_gives_a_classifiers_probabilities():
    """Large nodes of this tree have no two splits of equal merit, which rounding would decide."""
    x = np.random.default_rng(1).normal(size=(500, 6))
    labels = (x[:, :3] + x[:, 3:]).argmax(1)
    trees = ensemble.RandomForestClassifier(1, max_leaf_nodes=6, bootstrap=False, random_state=0)
    expected = trees.fit(x, labels).predict_proba(AT)
    np.testing.assert_allclose(scores(labels, x, kind="forest", leaves=6), expected)


@pytest.mark.parametrize("seed", range(12))
def test_logistic_regression_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    rows, inputs, classes = random.integers(12, 90), random.integers(1, 30), 2 + seed % 4
    x = random.normal(size=(rows, inputs)) * 10 ** random.uniform(-1, 1, inputs) + 3
    labels = np.append(classes - 1, random.integers(classes - (seed > 6), size=rows - 1))
    penalty = 10 ** random.uniform(-2, 2)
    reference = linear_model.LogisticRegression(alpha=penalty, solver="newton-cholesky", tol=1e-12)
    expected = reference.fit(x, labels).predict_proba(x + 0.3)
    found = scores(labels, x, x + 0.3, classes, kind="logistic", penalty=penalty)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("penalty", [1e-5, 1e-2, 10])
@pytest.mark.parametrize("separable", [False, True])
def test_logistic_regression_meets_its_conditions(penalty, separable):
    """The residuals sum to zero, and their products with the inputs balance the penalty."""
    labels = X[:, :3].argmax(1) if separable else LABELS
    found = scores(labels, at=X, kind="logistic", penalty=penalty)
    probes = np.log(scores(labels, at=np.eye(7, 6), kind="logistic", penalty=penalty))
    weights, residuals = probes[:6] - probes[6], np.eye(3)[labels] - found
    np.testing.assert_allclose(residuals.sum(0), 0, atol=1e-6)
    balanced = penalty * (weights - weights.mean(1, keepdims=True))
    np.testing.assert_allclose(X.T @ residuals, balanced, atol=1e-6)


@pytest.mark.parametrize("strength", [0, 0.3, 3])
def test_the_chosen_logistic_penalty_is_nearly_the_best(strength):
    random = np.random.default_rng(0)
    x = random.normal(size=(3200, 20))
    labels = (strength * x @ random.normal(size=(20, 3)) + random.gumbel(size=(3200, 3))).argmax(1)
    losses = [
        log_loss(labels[200:], scores(labels[:200], x[:200], x[200:], kind="logistic", penalty=one))
        for one in (None, *np.logspace(-2, 4, 7))
    ]
    assert losses[0] < 1.1 * min(losses[1:]) < max(losses[1:])


CLASSIFIERS = [
    {"kind": "logistic"},
    {"kind": "logistic", "penalty": 1e-6},
    {"kind": "forest", "leaves": 80},
    {"kind": "sklearn", "path": "sklearn.svm:SVC"},
    {"kind": "sklearn", "path": "sklearn.linear_model:LogisticRegression"},
]


@pytest.mark.parametrize("settings", CLASSIFIERS)
@pytest.mark.parametrize("labels", [[2] * 9, [3, 1], [1] * 8 + [3], [0, 3, 1, 1, 3, 3]])
def test_classes_may_be_absent_or_have_one_row(settings, labels):
    """Inputs far from the training rows give logits in the millions."""
    found = scores(labels, X[: len(labels)], np.vstack([AT, 1e6 * AT]), 4, **settings)
    np.testing.assert_allclose(found.sum(1), 1)
    assert set(np.flatnonzero(found.any(0))) <= set(labels)


def test_logistic_regression_on_constant_inputs_gives_the_shares():
    found = scores(LABELS, 0 * X + 0.1, kind="logistic")
    np.testing.assert_allclose(found, scores(LABELS, kind="mean"))


def test_a_classifiers_scores_keep_their_classes_when_one_is_absent():
    labels = np.array([0, 2, 3])[LABELS]
    found = scores(labels, classes=4, **CLASSIFIERS[-1])[:, [0, 2, 3]]
    logits = linear_model.LogisticRegression().fit(X, labels).decision_function(AT)
    np.testing.assert_allclose(found, softmax(logits, 1))
    chosen = svm.SVC().fit(X, labels).predict(AT)
    assert (scores(labels, classes=4, **CLASSIFIERS[-2]) == np.eye(4)[chosen]).all()


@pytest.mark.parametrize(
    ("settings", "classes", "message"),
    [
        (CLASSIFIERS[0], None, "`kind: logistic` predicts classes, but this target is a number"),
        (CLASSIFIERS[-1], None, "LogisticRegression predicts classes"),
        ({"kind": "gradient_descent"}, 2, "loss: squared_error"),
    ],
)
def test_a_model_that_cannot_do_the_task_is_refused_first(tmp_path, settings, classes, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, data=DATA | {"classes": classes}, models={"m": settings})
    assert not list(tmp_path.glob("runs/*"))


def test_a_classification_stands_beside_the_majority_and_logistic_regression(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 2))
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(y=np.where(x[:, 0] > 0.5, "few", "many"))
    frame.to_csv(tmp_path / "t.csv", index=False)
    data = {"kind": "table", "file": str(tmp_path / "t.csv"), "target": "y"}
    study = {"models": {"svm": CLASSIFIERS[-2]}, "sample_sizes": [60], "draws": 8}
    result = build(tmp_path, "baselines", data | {"task": "classification"}, **study)
    rows = baselines.table(result).set_index("against")
    assert rows["outcome"]["majority"] == "better"
    majority, logistic = rows["reference_error_rate"][["majority", "logistic"]]
    assert majority == pytest.approx((x[:, 0] > 0.5).mean(), abs=0.06)
    assert logistic < 0.05
    scores = build(tmp_path, "accuracy", data | {"task": "classification"}, **study)
    assert "with an error rate of" in Accuracy(scores).winner()


@pytest.mark.parametrize(
    ("activation", "function"),
    [
        ("relu", lambda z: 2**0.5 * z.clip(0)),
        ("gelu", lambda z: z * (1 + erf(z / 2**0.5)) / 2**0.5),
        ("tanh", np.tanh),
        ("linear", lambda z: z),
    ],
)
@pytest.mark.parametrize("bias", [True, False])
def test_random_features_are_ridge_on_their_layer(activation, function, bias):
    normals = np.random.default_rng(0).standard_normal((50, 8))
    x, at = (function(u @ normals[:, :6].T / 6**0.5 + bias * normals[:, 7]) for u in (X, AT))
    expected = linear_model.Ridge(0.1).fit(x / 50**0.5, TARGETS).predict(at / 50**0.5)
    layer = {"kind": "random_features", "features": 50, "activation": activation, "bias": bias}
    np.testing.assert_allclose(fit(TARGETS, ridge=0.1, **layer).predict(AT)[..., 0], expected)
