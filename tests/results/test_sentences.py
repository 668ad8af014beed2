"""Every number and every name in the printed sentences, against a plain calculation."""

import re
from itertools import combinations

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score

from linfuse import compare, explain

pytestmark = pytest.mark.filterwarnings("ignore")
NAMES, CLASSES = np.array(["boost", "forest", "net", "twin"]), np.array(["cat", "dog"])
SCORES = {
    "error": lambda y, q: np.mean(q.argmax(axis=1) != y),
    "balanced_error": lambda y, q: 1 - balanced_accuracy_score(y, q.argmax(axis=1)),
    "brier": lambda y, q: ((q - np.eye(2)[y]) ** 2).sum(axis=1).mean(),
    "log_loss": log_loss,
    "auc": lambda y, q: roc_auc_score(y, q[:, 1]),
}
NUMBER = r"-?\d+(?:\.\d+)?"


@pytest.fixture(params=range(10))
def case(request, members):
    """Members with random noise, temperatures and biases. The last copies the first."""
    rng, metric = np.random.default_rng(request.param), list(SCORES)[request.param % 5]
    p, y = members(rng.uniform(0.3, 3, 3), rng.choice([150, 1500]), 2, request.param)
    logits = np.log(p) * rng.choice([1, 1, 4], (3, 1, 1)) + rng.choice([0, 0, 1.5], (3, 1, 2))
    twin = logits[0] + rng.normal(0, rng.choice([0.05, 3]), logits[0].shape)
    return softmax([*logits, twin], axis=2).clip(1e-9, 1 - 1e-9), y, metric


def numbers(text):
    """Return a text's numbers, apart from the intervals' level and the names of metrics."""
    return list(map(float, re.findall(NUMBER, text.replace("95% interval", ""))))


def named(text, start):
    """Return the names that follow the colon of the sentence that starts so."""
    (names,) = re.findall(rf"{start}[^:]*: ([^.]*)\.", text)
    return [] if names == "none" else names.split(", ")


@pytest.mark.parametrize("max_members", [None, 2])
def test_the_three_answers(case, max_members):
    p, y, metric = case
    result = compare(dict(zip(NAMES, p)), CLASSES[y], metric=metric, max_members=max_members)
    _, on_members, on_worth, *_ = result.paragraphs[0].splitlines()
    unit, sign = 100 if "error" in metric else 1, -1 if metric == "auc" else 1
    close = {"abs": 0.006 if unit == 100 else 6e-5}
    scores = unit * result.table[metric]
    simple = unit * SCORES[metric](y, p.mean(axis=0))
    advised, gains = scores[result.recommendation], unit * result.gains

    expected = [4] if len(result.kept) == 4 else [len(result.kept), 4]
    if " costs " in on_members:
        size = int(numbers(on_members)[3])
        cost = sign * unit * (result.sizes[metric][size] - result.sizes[metric][4])
        expected += [4, size, cost, *unit * result.sizes.loc[size, ["low", "high"]]]
    assert numbers(on_members) == pytest.approx(expected, **close)
    assert all((name in on_members) == (name in result.kept) for name in NAMES) or expected == [
        4
    ]

    said = numbers(on_worth)
    if result.recommendation == "simple average":
        assert said.pop(0) == pytest.approx(simple, **close)
    else:
        gain, low, high = sign * (simple - advised), *gains.loc["simple average"].iloc[1:]
        assert said[:6] == pytest.approx([advised, simple, 4, gain, low, high], **close)
        assert low <= gain <= high and ("trouble: yes" in on_worth) == (low > 0)
        said = said[6:]
    if "would be worthwhile" in on_worth:
        gain, low, high, least = said
        loss = 1 - simple if metric == "auc" else simple
        assert least == pytest.approx(max(0.05 * loss, 0.001 * unit), **close)
        assert low <= gain <= high <= least
    elif said:
        (kept,) = set(gains.index) - {"simple average", "best member"}
        expected = [sign * (scores[kept] - advised), *gains.loc[kept].iloc[1:]]
        assert said == pytest.approx(expected, **close)

    for name, member in zip(NAMES, p):
        (line,) = re.findall(rf"(?m)^{name} .*", repr(result))
        assert numbers(line) == pytest.approx([unit * SCORES[metric](y, member)], **close)
        assert line.endswith("yes") == (name in result.kept)


def test_the_findings_of_explain(case):
    p, y, metric = case
    found = explain(dict(zip(NAMES, p)), CLASSES[y], metric=metric)
    text, choices = " ".join(found.sentences), p.argmax(axis=2)

    scores = np.array([SCORES[metric](y, member) for member in p])
    losses = 1 - scores if metric == "auc" else scores
    assert named(text, "Best by") == list(NAMES[np.isclose(losses, losses.min())])
    assert named(text, r"Weak \(over 1.25 ") == list(NAMES[losses > 1.25 * losses.min()])

    gaps = abs(p[..., 1] - p[..., 0])[:, np.ptp(choices, axis=0) > 0].mean(axis=1)
    say = gaps / gaps.sum()
    assert named(text, r"Too much .*over 37.5%") == list(NAMES[say > 0.375])

    errors, differs = (choices != y).mean(axis=1), (choices[:, None] != choices).mean(axis=2)
    assert named(text, "Near copies") == [
        f"{NAMES[a]} and {NAMES[b]}"
        for a, b in combinations(range(4), 2)
        if differs[a, b] <= (errors[a] + errors[b]) / 8
    ]

    for at, name in enumerate(NAMES):
        (line,) = re.findall(rf"(?m)^{name} .*", repr(found))
        *_, shown_say, least, bias = numbers(line)
        assert shown_say == pytest.approx(100 * say[at], abs=0.06)
        assert least == pytest.approx(100 * np.delete(differs[at], at).min(), abs=0.06)
        is_named = f"{name} (class {line.split()[-1]})" in named(text, r"Biased .*over 0.5 ")
        assert is_named == (bias > 0.5) or bias == 0.5

    miss, noise = numbers(found.on_fit)
    assert miss == pytest.approx(
        100 * abs(found.trials.diff(axis=1).predicted).mean(), abs=0.006
    )
    assert noise == pytest.approx(100 * found.noise, abs=0.006)
    assert found.trials.measured[0] == pytest.approx(SCORES["error"](y, p.mean(axis=0)))
