"""`explain`, on members whose boldness, bias and twins are known."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from linfuse import added_error, compare, explain

BOLDNESS = np.array([1, 1, 4, 0.4])


def on_a_line(boldness, n_rows=60_000, twins=False):
    """Members that obey the model: a linear lead, seen through noise and then scaled."""
    rng = np.random.default_rng(0)
    lead, noise = rng.uniform(-1, 1, n_rows), rng.choice([-0.4, 0.4], (len(boldness), n_rows))
    if twins:
        noise[3] = np.where(rng.random(n_rows) < 0.9, noise[1], noise[3])
    scores = 0.5 + np.array(boldness)[:, None] * (lead + noise) / 12
    return scores, 1 * (rng.uniform(-1, 1, n_rows) < lead)


def error_of(weights, scores, y):
    return np.mean((weights @ scores > 0.5) != y)


def test_it_recovers_boldness_and_names_who_dominates():
    found = explain(*on_a_line(BOLDNESS), names=list("abcd"))
    assert_allclose(found.members.say, BOLDNESS / BOLDNESS.sum(), atol=0.005)
    assert "(effective weight over 37.5%): c." in found.sentences[1]
    assert "(effective weight over 50.0%): none." in repr(explain(*on_a_line([2, 2, 2], 2000)))


def test_it_predicts_the_error_of_any_weights_where_fr_9_does_not():
    scores, y = on_a_line(BOLDNESS)
    found = explain(scores, y)
    assert found.fits and found.sentences[-1].startswith("The book's equation describes")
    for weights in [np.full(4, 0.25), *np.random.default_rng(0).dirichlet(np.ones(4), 5)]:
        # The Bayes error is 1/4, and each member adds 0.4^2 / 4.
        exact = 0.25 + added_error([0.04] * 4, weights, boldness=BOLDNESS)
        assert found.predicted_error(weights) == pytest.approx(exact, abs=0.004)
        assert found.predicted_error(weights) == pytest.approx(
            error_of(weights, scores, y), abs=0.003
        )
    assert found.predicted_error() - (0.25 + added_error([0.04] * 4)) > 0.005


def test_a_hand_sized_case():
    # The members differ on rows 0 and 1, where their gaps are 0.8 and 0.4 against 0.1 and 0.3.
    found = explain({"a": [0.9, 0.3, 0.9, 0.1], "b": [0.45, 0.65, 0.6, 0.4]}, [1, 1, 1, 1])
    assert_allclose(found.members[["error", "boldness"]], [[0.5, 0.6], [0.5, 0.2]], atol=1e-6)
    assert_allclose(found.members.differs, 0.5)
    # With an equal say each wins the row on which it is right, and only the last is wrong.
    assert found.predicted_error([0.25, 0.75]) == pytest.approx(0.25)
    assert found.predicted_error({"a": 1}) == pytest.approx(0.5)


def test_it_finds_twins_and_no_others():
    found = explain(*on_a_line([1, 1, 1, 3], 5000, twins=True), names=list("abcd"))
    assert found.members.repeats[["b", "d"]].tolist() == ["d", "b"]
    (said,) = (sentence for sentence in found.sentences if "Near copies" in sentence)
    assert "b and d" in said and said.count(" and ") == 1
    assert "mean error): none." in repr(explain(*on_a_line([1, 1, 1], 5000)))


def test_it_tells_a_bias_from_a_temperature(members):
    p, y = members([0.3, 0.3, 3], 5000)
    p[0], p[1] = softmax(np.log(p[0]) + [0, 1.5, 0], axis=1), softmax(np.log(p[1]) / 3, axis=1)
    found = explain(p, np.array(["ant", "bee", "cow"])[y], names=["biased", "timid", "poor"])
    biases = found.members.filter(like="bias: ")
    assert_allclose(biases.loc[["biased", "timid"]], [[-0.5, 1, -0.5], [0, 0, 0]], atol=0.12)
    said = " ".join(found.sentences)
    assert "probability): biased (class bee)." in said and "error): biased, poor." in said
    shared = explain(softmax(np.log(p[:2]) + [0, 0, 2], axis=2), y)
    assert "All are biased towards 2" in " ".join(shared.sentences)


def test_how_well_the_equation_fits_is_among_the_details():
    """Votes have no slope at all: a weighted pair is just its heavier member."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4000)
    right = rng.random((5, 4000)) < 0.7
    found = explain(np.where(right == y, 0.9, 0.1), y)
    assert not found.fits and "does not describe this ensemble well" in found.details()
    assert "equation" not in repr(found)
    assert found.miss == pytest.approx(abs(found.trials.diff(axis=1).predicted).mean())


def test_with_a_rare_class_it_follows_the_metric_or_declines():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.01
    logits = {
        "noise": rng.normal(-9, 1, 4000),
        "a": rng.normal(2 * y - 4),
        "b": rng.normal(y - 4),
    }
    scores = {name: expit(own) for name, own in logits.items()}
    with pytest.warns(UserWarning, match="noise is at chance"):
        by_error, by_auc = (
            " ".join(explain(scores, y, metric=m).sentences) for m in ("error", "auc")
        )
    assert "cannot rank them" in by_error and "Best by" not in by_error
    assert "Always predicting the same class: noise (class 0)" in by_error
    assert "Best by AUC: a." in by_auc and "a and b" not in by_auc


def test_it_follows_the_class_shares(members):
    p, y = members([1, 1], 2000, n_classes=2)
    p[0] = softmax(np.log(p[0]) + [2, 0], axis=1)
    for shares, best in {(1, 1): "member 1", (4, 1): "member 0"}.items():
        assert f"Best by error: {best}." in repr(explain(p, y, class_shares=shares))


def test_row_weights_count_as_copies_and_groups_as_one():
    scores, y = on_a_line(BOLDNESS, 600)
    copies = 1 + np.arange(600) % 3
    rows = np.arange(600).repeat(copies)
    weighted = explain(scores, y, sample_weight=copies)
    repeated = explain(scores[:, rows], y[rows], groups=rows)
    assert_allclose(weighted.form, repeated.form)
    assert weighted.noise == pytest.approx(repeated.noise)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("boldness", [[1], [1, 1], [0, 1, 2]])
def test_odd_ensembles_are_shown_and_names_stay_text(boldness):
    names = ["<script>", r"$\bad$", "c"][: len(boldness)]
    found = explain(*on_a_line(boldness, 50), names=names)
    assert "<script>" in repr(found) and "<script>" not in found._repr_html_()
    assert 0 <= found.predicted_error() <= 1
    found.plot().savefig(io.BytesIO())


def test_tables_are_read_as_compare_reads_them():
    scores, y = on_a_line([1, 3], 200)
    table = pd.DataFrame({"id": range(200), "obs": y, "a": scores[0], "b": scores[1]})
    found = explain(table, options={"label": "obs"})
    assert_allclose(found.form, explain(scores, y).form)


@pytest.mark.parametrize(
    "change",
    [{"y": [0, 1]}, {"y": [0, 1, 7, 8]}, {"names": ["a"]}, {"groups": [1, 1, 1, 1]}]
    + [{"probabilities": [[[0.5, 0.7]] * 4]}],
)
def test_bad_input_gets_compares_errors(change):
    given = {"probabilities": np.full((2, 4), 0.4), "y": [0, 1, 0, 1]} | change
    messages = []
    for function in (compare, explain):
        with pytest.raises(ValueError) as error:
            function(**given)
        messages.append(str(error.value))
    assert messages[0] == messages[1]


@pytest.mark.parametrize("weights", [[1], [0.5, 0.6], [-1, 2], {"nobody": 1}])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="weights"):
        explain(*on_a_line([1, 2], 50)).predicted_error(weights)
