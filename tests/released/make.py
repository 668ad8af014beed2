"""Pickle each public class of the linfuse on the path, with what it gives. Run it at a release.

python tests/released/make.py tests/released/VERSION.pickle
"""

import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import linfuse
from linfuse.cli import main

draw = np.random.default_rng(0)
logits = 2 * draw.normal(size=(120, 3))
y = (logits + draw.gumbel(size=logits.shape)).argmax(axis=1)
p = np.array([softmax(logits + draw.normal(0, s, logits.shape), axis=1) for s in (0.5, 2, 4)])
X = logits + 1  # Not standardised, so that a scaler which crept in would show.

members = [("linear", LogisticRegression()), ("bayes", GaussianNB())]
models = [
    linfuse.NegativeCorrelationClassifier(n_members=2, hidden_units=3, random_state=0),
    linfuse.WeightedAverageClassifier(members),
]
if "use" in models[1].get_params():
    models.append(linfuse.WeightedAverageClassifier(members, use="recommended"))
comparison = linfuse.compare(p, y)
stored = {
    "X": X[:10],
    "p": p[:, :10],
    "models": [(model.fit(X, y), model.predict_proba(X[:10])) for model in models],
    "comparison": comparison,
    "facts": (comparison.sentence, comparison.verdict, comparison.gain, comparison.interval),
    "advised": np.tensordot(comparison.weights, p[:, :10], 1),
}
if hasattr(linfuse, "load"):
    with TemporaryDirectory() as folder:
        comparison.save(path := Path(folder, "weights.json"))
        stored["json"], stored["blend"] = path.read_text(), linfuse.load(path)
    stored["advised"] = comparison.predict_proba(p[:, :10])
if hasattr(linfuse, "explain"):
    found, fewer = linfuse.explain(p, y), linfuse.compare(p, y, max_members=2)
    stored["explanation"] = found, found.sentences, found.predicted_error()
    stored["fewer"] = fewer, fewer.blend.kept, fewer.predict_proba(p[:, :10])
target = Path(sys.argv[1])
target.write_bytes(pickle.dumps(stored))

# The commands' files: the weights that this release saves, and the blend that they give.
files = target.parent / "files"
for part, rows in {"labelled": slice(40), "new": slice(40, 45)}.items():
    (files / part).mkdir(parents=True, exist_ok=True)
    for name, member in zip("ab", p):
        table = pd.DataFrame(member.round(3), columns=["p_cat", "p_dog", "p_eel"])
        if part == "labelled":
            table["target"] = np.array(["cat", "dog", "eel"])[y]
        table[rows].to_csv(files / part / f"{name}.csv", index_label="id")
weights, blend = (str(files / f"{target.stem}{suffix}") for suffix in (".json", ".csv"))
labelled, new = (sorted(map(str, (files / part).iterdir())) for part in ("labelled", "new"))
main(["compare", *labelled, "--save", weights])
# Version 1.0 had only the plain weights.
use = ["--use", "weighted-average"] if hasattr(linfuse, "load") else []
main(["blend", weights, *new, "-o", blend, *use])
