import pickle
import signal
import subprocess
import sys

import joblib
import numpy as np
import pytest
from distributed import Client, get_task_stream
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_wine, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from linfuse import NegativeCorrelationClassifier, gamma_path
from linfuse.nc.path import fit_settings

LOSSES = ["pairwise", "squared", "cross_entropy"]
X, y = load_wine(return_X_y=True)
X = scale(X)
SMALL = NegativeCorrelationClassifier(
    n_members=3, hidden_units=4, max_epochs=10, random_state=0
)


def small(**changes):
    return clone(SMALL).set_params(**changes)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        NegativeCorrelationClassifier(n_members=2),
        *(NegativeCorrelationClassifier(loss=loss, max_epochs=30) for loss in LOSSES),
    ],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "repeating a row changes the order"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("n_members", "n_classes"), [(1, 2), (40, 2), (1, 20), (40, 20)])
def test_the_defaults_learn_at_any_size(loss, n_members, n_classes):
    X, y = make_blobs(600, 8, centers=n_classes, random_state=0)
    X = scale(X)
    model = NegativeCorrelationClassifier(n_members=n_members, loss=loss, random_state=0)
    assert model.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.9


def test_frames_strings_pipelines_searches_and_pickles():
    frame, codes = load_wine(return_X_y=True, as_frame=True)
    labels = codes.map({0: "c", 1: "a", 2: "b"})
    grid = {"negativecorrelationclassifier__gamma": [0, 1]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SMALL), grid).fit(frame, labels)
    assert np.mean(pickle.loads(pickle.dumps(search)).predict(frame) == labels) > 0.95


def test_two_class_probabilities_keep_the_trained_difference():
    model = small().fit(X, y == 1)
    difference = model.member_outputs(X).mean(axis=0) @ [-1, 1]
    assert_allclose(model.predict_proba(X)[:, 1], (1 + difference) / 2)


def test_sample_weights_set_the_class_probabilities():
    noise, labels = np.random.default_rng(0).normal(size=(400, 1)), np.arange(400) % 2
    model = small(max_epochs=50, learning_rate=0.02).fit(noise, labels, 1 + 2 * labels)
    assert model.predict_proba(noise)[:, 1].mean() == pytest.approx(0.75, abs=0.03)


def test_a_weight_of_zero_drops_the_row():
    kept = np.arange(len(y)) % 3 > 0
    weighted, dropped = small().fit(X, y, 5.0 * kept), small().fit(X[kept], y[kept])
    assert_array_equal(weighted.predict_proba(X), dropped.predict_proba(X))


@pytest.mark.parametrize("loss", LOSSES)
def test_the_learning_curve_is_the_error_of_shorter_fits(loss):
    model = small(loss=loss, eval_every=4, learning_rate=0.03)
    curve = model.fit(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2]).learning_curve_
    assert list(curve.index) == [4, 8, 10]
    for epoch, error in curve.items():
        shorter = clone(model).set_params(max_epochs=epoch).fit(X[::2], y[::2])
        assert error == pytest.approx(1 - shorter.score(X[1::2], y[1::2]))


def test_a_path_equals_its_single_fits():
    gammas = np.linspace(0, 1, 19)
    for gamma, fitted in zip(gammas, gamma_path(SMALL, X, y, gammas), strict=True):
        assert_array_equal(
            fitted.member_outputs(X), small(gamma=gamma).fit(X, y).member_outputs(X)
        )


def test_mixed_losses_come_back_in_order():
    settings = [{"loss": loss, "learning_rate": 0.1} for loss in LOSSES[::-1]]
    for setting, fitted in zip(settings, fit_settings(SMALL, X, y, settings), strict=True):
        assert_array_equal(fitted.predict_proba(X), small(**setting).fit(X, y).predict_proba(X))


def test_an_unseeded_path_shares_its_start():
    path = gamma_path(small(random_state=None), X, y, [0.5] * 17)
    assert_array_equal(path[0].predict_proba(X), path[-1].predict_proba(X))


def path_outputs(n_jobs):
    path = gamma_path(SMALL, X, y, np.linspace(0, 1, 40), n_jobs=n_jobs)
    return [model.member_outputs(X) for model in path]


@pytest.mark.slow
def test_workers_do_not_change_the_result():
    assert_array_equal(path_outputs(1), path_outputs(2))


@pytest.mark.slow
def test_the_same_code_runs_on_a_dask_cluster():
    with (
        Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None),
        joblib.parallel_config(backend="dask"),
        get_task_stream() as tasks,
    ):
        on_dask = path_outputs(-1)
    assert tasks.data
    assert_array_equal(on_dask, path_outputs(1))


@pytest.mark.parametrize(
    "change",
    [
        {"gamma": 1.1},
        {"gamma": -0.1},
        {"gamma": np.nan},
        {"loss": "hinge"},
        {"n_members": 0},
        {"learning_rate": 0},
        {"max_epochs": 0},
        {"standardize": "no"},
    ],
)
def test_a_bad_parameter_is_named(change):
    with pytest.raises(ValueError, match=f"^{next(iter(change))}"):
        small(**change).fit(X, y)


def test_divergence_is_reported():
    with pytest.raises(ValueError, match="diverged.*learning_rate"):
        small(learning_rate=1e7).fit(X, y)
    with pytest.warns(ConvergenceWarning, match="leave standardize on"):
        small(standardize=False).fit(load_wine().data * 10, y)


def test_the_features_scale_makes_no_difference():
    raw = X * np.geomspace(1e-3, 1e4, 13) + 50
    usual, from_raw = (small().fit(rows, y, X_val=rows, y_val=y) for rows in (X, raw))
    assert_allclose(from_raw.predict_proba(raw), usual.predict_proba(X), atol=1e-4)
    assert from_raw.learning_curve_.equals(usual.learning_curve_)
    as_given = small(standardize=False).fit(X, y)
    assert_allclose(as_given.predict_proba(X), usual.predict_proba(X), atol=1e-4)


def test_by_default_it_stops_before_it_overfits():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=3150)
    rows = rng.normal(size=(3150, 20)) + 0.5 * labels[:, None]
    chosen, long = (
        NegativeCorrelationClassifier(max_epochs=epochs, random_state=0).fit(
            rows[:150], labels[:150]
        )
        for epochs in (None, 320)
    )
    assert chosen.n_epochs_ < 50 and long.n_epochs_ == 320
    assert chosen.score(rows[150:], labels[150:]) > long.score(rows[150:], labels[150:]) + 0.01
    spelt_out = (
        clone(chosen).set_params(max_epochs=chosen.n_epochs_).fit(rows[:150], labels[:150])
    )
    assert_array_equal(spelt_out.predict_proba(rows), chosen.predict_proba(rows))


def test_each_gamma_of_a_path_chooses_as_it_would_alone():
    path = gamma_path(small(max_epochs=None), X[:, :2], y, [0, 1])
    for fitted in path:
        alone = clone(fitted).fit(X[:, :2], y)
        assert_array_equal(fitted.member_outputs(X[:, :2]), alone.member_outputs(X[:, :2]))


@pytest.mark.filterwarnings("error")
def test_a_good_fit_to_weighted_rows_draws_no_warning():
    labels = 1 * (np.arange(600) < 25)
    rows = np.random.default_rng(0).normal(size=(600, 2)) + 1.2 * labels[:, None]
    model = small().fit(rows, labels, np.where(labels, 23, 1))
    assert model.predict(rows[labels == 1]).mean() > 0.6


def test_only_verbose_prints(capsys):
    small().fit(X, y)
    assert capsys.readouterr() == ("", "")
    small(verbose=True).fit(X, y)
    assert "10/10" in capsys.readouterr().err


ENDLESS = """
import signal, numpy as np
from linfuse import NegativeCorrelationClassifier
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).normal(size=(1000, 5))
NegativeCorrelationClassifier(max_epochs=10**8, verbose=True).fit(X, X[:, 0] > 0)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.slow
def test_ctrl_c_stops_a_fit():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stderr=subprocess.PIPE) as fit:
        try:
            fit.stderr.read(500)  # The progress bar has moved, so training is under way.
            fit.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in fit.communicate(timeout=60)[1]
        finally:
            fit.kill()


def test_setting_the_loss_does_not_change_a_fitted_model():
    X, y = [[-1.0], [1.0]] * 10, [0, 1] * 10
    model = NegativeCorrelationClassifier(random_state=0).fit(X, y)
    before = model.predict_proba(X)
    assert (model.set_params(loss="cross_entropy").predict_proba(X) == before).all()


def test_the_defaults_learn_from_a_few_flags_and_from_two_rows():
    bits = np.random.default_rng(0).integers(2, size=(600, 5))
    for rows, labels in ((bits, bits[:, :4].all(axis=1)), ([[0], [1]], [0, 1])):
        assert (
            NegativeCorrelationClassifier(random_state=0).fit(rows, labels).score(rows, labels)
            == 1
        )


def test_a_subjects_rows_are_held_out_together_when_the_epochs_are_chosen():
    """Near copies of a training row reward memorising it, and so training for too long."""
    rng = np.random.default_rng(0)
    subjects = rng.normal(size=(60, 4))
    labels = 1 * (subjects[:, 0] + 1.5 * rng.normal(size=60) > 0)
    groups = np.arange(60).repeat(5)
    X, y = subjects[groups] + rng.normal(0, 0.02, (300, 4)), labels[groups]
    model = NegativeCorrelationClassifier(random_state=0)
    assert model.fit(X, y).n_epochs_ >= 130
    assert model.fit(X, y, groups=groups).n_epochs_ <= 20
    assert gamma_path(model, X, y, [0.5], groups=groups)[0].n_epochs_ == model.n_epochs_
    with pytest.raises(ValueError, match=r"groups must have shape \(300,\)"):
        model.fit(X, y, groups=groups[1:])
