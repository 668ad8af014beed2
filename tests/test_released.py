"""What people stored with each release opens whole. `released/make.py` made the pickles."""

import io
import pickle
from html import escape
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from linfuse import load
from linfuse.cli import main

RELEASED = Path(__file__).parent / "released"
pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle")


@pytest.fixture(params=["1.0", "1.1", "1.2", "2.0", "3.0"])
def stored(request):
    return pickle.loads((RELEASED / f"{request.param}.pickle").read_bytes())


def test_estimators_predict_as_they_did(stored):
    for model, probabilities in stored["models"]:
        assert_allclose(model.predict_proba(stored["X"]), probabilities, atol=1e-12)
        assert type(model).__name__ in repr(model)


@pytest.mark.parametrize("stored", ["1.0", "1.1", "1.2"], indirect=True)
def test_a_network_keeps_the_settings_that_it_was_trained_with(stored):
    again = clone(stored["models"][0][0])
    assert (again.max_epochs, again.standardize) == (200, False)


def test_a_comparison_keeps_its_findings_and_shows_them(stored):
    result = pickle.loads(pickle.dumps(stored["comparison"]))
    assert (result.sentence, result.verdict, result.gain, result.interval) == stored["facts"]
    assert result.sentence.split()[0] in repr(result) and result.kept
    for shown in (result.details(), result._repr_html_()):
        assert f"{result.weights[0]:.4f}" in shown and "nan" not in shown
    errors = result.table.error
    gain = errors["simple average"] - errors[result.recommendation]
    assert result.gains.gain["simple average"] == pytest.approx(gain)
    result.plot().savefig(io.BytesIO())


def test_a_comparison_advises_as_it_did(stored):
    result, p = stored["comparison"], stored["p"]
    assert_allclose(result.predict_proba(p), stored["advised"], atol=1e-12)
    assert_array_equal(result.predict(p).astype(int), stored["advised"].argmax(axis=1))


def test_an_explanation_and_a_choice_of_members_keep_their_findings():
    stored = pickle.loads((RELEASED / "2.0.pickle").read_bytes())
    found, sentences, error = stored["explanation"]
    assert (found.sentences, found.predicted_error()) == (sentences, pytest.approx(error))
    assert all(sentence in found._repr_html_() for sentence in map(escape, sentences))
    result, kept, advised = stored["fewer"]
    assert set(result.kept) == set(kept) and "members" in result.details()
    members = [stored["p"][int(name[-1])] for name in result.kept]
    assert_allclose(result.predict_proba(members), advised, atol=1e-12)


@pytest.mark.parametrize("release", ["1.0", "1.1", "1.2", "2.0", "3.0"])
def test_weights_that_the_command_saved_blend_new_files_as_they_did(release, tmp_path):
    folder, output = RELEASED / "files", tmp_path / "blend.csv"
    command = ["blend", folder / f"{release}.json", folder / "new" / "*.csv", "-o", output]
    assert main([*map(str, command), "--use", "weighted-average"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(output), pd.read_csv(folder / f"{release}.csv"))


def test_saved_weights_and_blends_advise_as_they_did(stored, tmp_path):
    if "json" not in stored:
        with pytest.raises(ValueError, match="did not keep the classes"):
            stored["comparison"].save(tmp_path / "w.json")
        return
    (tmp_path / "old.json").write_text(stored["json"])
    stored["comparison"].save(tmp_path / "again.json")
    for blend in (stored["blend"], load(tmp_path / "old.json"), load(tmp_path / "again.json")):
        assert_allclose(blend.predict_proba(stored["p"]), stored["advised"], atol=1e-12)
