"""However the predictions are ordered and packed, every entry point reads the same ones."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator

from linfuse import WeightedAverageClassifier, compare, explain, fit_weights, load
from linfuse.cli import main

pytestmark = pytest.mark.filterwarnings("error")
NAMES, N_ROWS = ["boost", "forest", "net"], 120
CLASSES = [["fraud", "legit"], ["Yes", "no"], [0, 1], ["cat", "dog", "eel"], [2, 10, 30]]
CONTAINERS = ["array", "dict", "frames", "wide", "files", "scores", "named scores"]


class Case:
    """Known predictions, whose classes are in scikit-learn's order, and ways to pack them."""

    def __init__(self, members, seed, container, folder):
        self.rng, self.container, self.folder = np.random.default_rng(seed), container, folder
        self.classes = np.array(CLASSES[seed % (3 if "scores" in container else 5)])
        self.p, codes = members([0.5, 1, 2], N_ROWS, len(self.classes), seed)
        self.y, self.positive = self.classes[codes], self.rng.integers(2)
        self.errors = dict(zip(NAMES, (self.p.argmax(axis=2) != codes).mean(axis=1)))
        self.weights = dict(zip(NAMES, fit_weights(self.p, codes, metric="brier")))
        self.names, self.rows = list(self.rng.permutation(NAMES)), self.rng.permutation(N_ROWS)
        stated = container == "scores"
        self.options = {"options": {"positive": self.classes[self.positive]}} if stated else {}

    def frame(self, name, prefix="p_"):
        """Return a member's table, with its rows and its classes in an order of its own."""
        table = pd.DataFrame(self.p[NAMES.index(name)], columns=self.classes)
        table = table.iloc[self.rng.permutation(N_ROWS), self.rng.permutation(table.shape[1])]
        return table.add_prefix(prefix)

    def packed(self):
        """Return the predictions. Their first member's rows are in the order of `rows`."""
        arrays = {name: self.p[NAMES.index(name), self.rows] for name in self.names}
        frames = {name: self.frame(name) for name in self.names}
        frames[self.names[0]] = frames[self.names[0]].loc[self.rows]
        positive = f"p_{self.classes[self.positive]}"
        match self.container:
            case "array":
                return np.array(list(arrays.values()))
            case "dict":
                return arrays
            case "frames":
                return frames
            case "wide":
                parts = [self.frame(name, f"{name}_") for name in self.names]
                return pd.concat(parts, axis="columns").loc[self.rows]
            case "scores":
                return {name: array[:, self.positive] for name, array in arrays.items()}
            case "named scores":
                return {name: frame[positive] for name, frame in frames.items()}
        for name, frame in frames.items():
            frame = frame.assign(target=self.y[frame.index])
            frame.to_csv(self.folder / f"{name}.csv", index_label="id")
        return [str(self.folder / f"{name}.csv") for name in frames]

    def labels(self):
        if self.container == "files":
            return None
        return pd.Series(self.y[self.rows], self.rows)

    def assert_is_the_average(self, found, classes):
        found = pd.DataFrame(np.asarray(found), columns=map(str, classes))
        expected = self.p.mean(axis=0)[self.rows]
        assert_allclose(found[list(map(str, self.classes))], expected, atol=1e-6)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("seed", range(5))
def test_every_entry_point_reads_the_same_predictions(members, seed, container, tmp_path):
    case = Case(members, seed, container, tmp_path)
    given, y = case.packed(), case.labels()
    naming = {"names": case.names} if container == "array" else {}
    result = compare(given, y, metric="brier", **naming, **case.options)
    assert result.blend.weights == pytest.approx(case.weights, abs=1e-5)
    found = explain(given, y, **naming, **case.options)
    assert found.members.error.to_dict() == pytest.approx(case.errors)
    if not case.options:
        assert_allclose(fit_weights(given, y, metric="brier"), result.weights, atol=1e-6)

    # New rows are read as the labelled ones were, even if they are shuffled anew.
    result.save(tmp_path / "w.json")
    for fitted, new in (result, given), (load(tmp_path / "w.json"), case.packed()):
        blended = fitted.predict_proba(new, use="simple average", as_frame=True)
        case.assert_is_the_average(blended, blended.columns)


@pytest.mark.parametrize("seed", range(5))
def test_both_commands_read_the_same_predictions(members, seed, tmp_path, capsys):
    case, saved, out = (
        Case(members, seed, "files", tmp_path),
        tmp_path / "w.json",
        tmp_path / "o.csv",
    )
    assert main(["compare", *case.packed(), "--metric=brier", "--json", f"--save={saved}"]) == 0
    assert json.loads(capsys.readouterr().out)["weights"] == pytest.approx(
        case.weights, abs=1e-5
    )
    assert main(["blend", str(saved), *case.packed(), "--use=simple-average", f"-o{out}"]) == 0
    blended = pd.read_csv(out, index_col="id")
    assert list(blended.index) == list(case.rows) and "warning" not in capsys.readouterr().err
    case.assert_is_the_average(blended, blended.columns)


@pytest.mark.parametrize("labelled", ["frames", "wide", "files", "named scores"])
@pytest.mark.parametrize("seed", range(4))
def test_bare_arrays_are_in_sorted_order_or_are_refused(members, seed, labelled, tmp_path):
    case = Case(members, seed, labelled, tmp_path)
    result = compare(case.packed(), case.labels())
    case.container = "dict"
    is_sorted = list(map(str, result.classes_)) == list(map(str, case.classes))
    if is_sorted:
        blended = result.predict_proba(case.packed(), use="simple average")
        case.assert_is_the_average(blended, result.classes_)
    else:
        with pytest.raises(ValueError, match="could be in the order"):
            result.predict_proba(case.packed())


class Recorded(ClassifierMixin, BaseEstimator):
    """A member that looks its predictions up, with its classes in any order."""

    def fit(self, table, y=None):
        self.table_, self.classes_ = table, table.columns.to_numpy()
        return self

    def predict_proba(self, X):
        return self.table_.loc[X[:, 0]].to_numpy()


@pytest.mark.parametrize("seed", range(5))
def test_the_estimator_reads_the_same_predictions(members, seed, tmp_path):
    case, named = Case(members, seed, "frames", tmp_path), []
    labels = dict(zip(map(str, case.classes), case.classes))
    for name in case.names:
        table = case.frame(name, prefix="").rename(columns=labels)
        named.append((name, FrozenEstimator(Recorded().fit(table))))
    model = WeightedAverageClassifier(named, metric="brier")
    model.fit(case.rows[:, None], case.y[case.rows])
    assert dict(zip(case.names, model.weights_)) == pytest.approx(case.weights, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_kept_members_may_be_listed_in_the_order_that_is_printed(members, seed):
    p, y = members([2, 4, 1.5, 1], 600, seed=seed)
    given = dict(zip(["net", "poor", "forest", "boost"], p))
    result = compare(given, y, max_members=2, metric="brier")
    printed = re.search(r"keep 2 of the 4: (.*?)\.", repr(result))[1].split(", ")
    assert printed == list(result.kept) and len(printed) == 2
    assert_allclose(
        result.predict_proba([given[n] for n in printed]), result.predict_proba(given)
    )
