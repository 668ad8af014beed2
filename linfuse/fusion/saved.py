"""What a comparison fitted, in a form that can be applied, saved and loaded."""

import json
import os
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linfuse._checks import non_negative
from linfuse._writing import write_whole
from linfuse.fusion.inputs import check_probabilities
from linfuse.fusion.recipes import SIMPLE, WEIGHTED, Recipe
from linfuse.reading.layout import PROBABILITIES, SCALES, Layout, Reading
from linfuse.reading.members import Finder
from linfuse.reading.objects import gather

FORMAT = 3


@dataclass(frozen=True)
class Blend:
    """Fitted ways of combining some members. `load` returns one.

    Attributes
    ----------
    weights : dict
        The fitted weight of each member, by name.
    classes_ : ndarray
        The classes as `y` gave them, in the order of the columns.
    classes : list of str
        The same as text.
    recommendation : str
        The method that `predict_proba` applies unless told otherwise.
    """

    weights: dict[str, float]
    classes: list[str]
    metric: str
    verdict: str
    # How the command line read the members' files.
    options: dict[str, Any] = field(default_factory=dict)
    recommendation: str = WEIGHTED
    methods: dict[str, Recipe] = field(default_factory=dict)
    # The classes, where y gave them as numbers or truth values and not as text.
    labels: list[Any] | None = None
    readings: dict[str, Reading] = field(default_factory=dict)
    label_column: str | None = None
    # Whether `predict_proba` applies the `options` too, as it does if `compare` was given them.
    raw: bool = False

    def finder(self, given: Layout) -> Finder:
        """Return how to read new tables: as before, unless an option now says otherwise."""
        old = Layout.of({k: v for k, v in self.options.items() if k != "label_column"})
        new = {
            k: v for k, v in vars(Layout.of(vars(given))).items() if v and v != getattr(old, k)
        }
        stand = new.keys() <= {"id", "label", "group", "ignore"}
        new |= {"ignore": (*old.ignore, *given.ignore), "positive": new.get("positive")}
        readings = dict.fromkeys(self.weights) | (self.readings if stand else {})
        return Finder(replace(old, **new), self.classes, readings, old.positive)

    @property
    def classes_(self) -> NDArray[Any]:
        return np.array(self.labels or self.classes)

    def recipe(self, use: str) -> Recipe:
        """Return the method of that name, which may be "recommended"."""
        known = {SIMPLE: Recipe([1.0] * len(self.weights))} | self.methods
        known[WEIGHTED] = Recipe(list(self.weights.values()))
        spelt = {name.replace("-", " "): name for name in known}
        name = spelt.get(str(use).replace("_", " ").replace("-", " "))
        name = self.recommendation if use == "recommended" else name
        if name not in known:
            raise ValueError(f"use must be 'recommended' or one of {list(known)}, got {use!r}.")
        return known[name]

    def predict_proba(
        self, probabilities: Any, *, use: str = "recommended", as_frame: bool = False
    ) -> Any:
        """Combine the same members' predictions on new rows.

        Parameters
        ----------
        probabilities : array-like of shape (members, rows, classes), or dict
            As for `fit_weights`. A dict is matched by name, and anything else by position.
        use : str, default="recommended"
            Or the name of another method: a row of the comparison's table.
        as_frame : bool, default=False
            Return a DataFrame, with the rows' index and a column for each class.

        Returns
        -------
        ndarray of shape (rows, classes), or DataFrame
            Probabilities, in the order of `classes_` and of the first member's rows.
        """
        recipe, finder = self.recipe(use), self.finder(Layout())
        if not self.raw:
            plain = {n: r for n, r in self.readings.items() if r.scale == PROBABILITIES}
            finder = Finder(Layout(), self.classes, dict.fromkeys(self.weights) | plain)
        if not isinstance(probabilities, Mapping | pd.DataFrame):
            finder.saved = {f"member {m}": old for m, old in enumerate(finder.saved.values())}
        given = gather(probabilities, finder)
        p = check_probabilities(given.probabilities)
        names = given.names or list(self.weights)
        if len(p) != len(self.weights) or set(names) != self.weights.keys():
            raise ValueError(
                f"probabilities must hold {list(self.weights)}, got {given.names or len(p)}."
            )
        combined = recipe.apply(
            p[[names.index(name) for name in self.weights]] if given.names else p
        )
        if as_frame:
            return pd.DataFrame(combined, given.rows, self.classes_)
        if isinstance(probabilities, Mapping) and any(
            isinstance(member, pd.Series | pd.DataFrame) and not member.index.equals(given.rows)
            for member in probabilities.values()
        ):
            warnings.warn(
                "The members list their rows in different orders, and the array follows the "
                "first member's. Pass as_frame=True to get the rows' index with it.",
                stacklevel=2,
            )
        return combined

    def predict(
        self, probabilities: Any, *, use: str = "recommended", as_frame: bool = False
    ) -> Any:
        """Classify new rows. The arguments are those of `predict_proba`.

        Returns
        -------
        ndarray of shape (rows,), or Series
            The most probable of `classes_`.
        """
        combined = self.predict_proba(probabilities, use=use, as_frame=as_frame)
        labels = self.classes_[np.asarray(combined).argmax(axis=1)]
        return pd.Series(labels, combined.index) if as_frame else labels

    def to_json(self) -> str:
        """Return the contents of a weights file."""
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a weights file. It replaces no file of another kind."""
        if Path(path).exists() and Path(path).stat().st_size:
            load(path)
        write_whole({Path(path): self.to_json().encode()})


def load(path: str | os.PathLike[str]) -> Blend:
    """Read what `Comparison.save` or `linfuse compare --save` wrote.

    Parameters
    ----------
    path : str or path
        A weights file of any format. Format 1 holds only the weights, and so recommends them.

    Returns
    -------
    Blend
        The fitted methods, with `predict_proba` and `predict`.
    """
    try:
        fields = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        if (found := fields.pop("format", None)) not in range(1, FORMAT + 1):
            raise ValueError(f"its format is {found}, and this linfuse reads 1 to {FORMAT}")
        methods = {name: Recipe(**parts) for name, parts in fields.get("methods", {}).items()}
        readings = {
            name: Reading(**parts) for name, parts in fields.get("readings", {}).items()
        }
        saved = Blend(**fields | {"methods": methods, "readings": readings})
        for reading in readings.values():
            own, every = set(reading.columns), set(saved.classes)
            lone = len(own) == 1 and len(every) == 2 and own < every
            if reading.scale not in SCALES or not (lone or own == every):
                raise ValueError("a reading has an unknown scale or class")
        if abs(non_negative(list(saved.weights.values()), "weights", 1).sum() - 1) > 1e-3:
            raise ValueError("the weights do not sum to one")
        names = [*saved.classes, *saved.finder(Layout()).layout.ignore]
        if len(set(saved.classes)) < 2 or not all(isinstance(name, str) for name in names):
            raise ValueError("the classes and the columns must be names")
        if saved.classes_.shape != (len(saved.classes),):
            raise ValueError("there must be one label for each class")
        # A damaged method shows when it is tried on one row.
        trial = np.full((len(saved.weights), 1, len(saved.classes)), 1 / len(saved.classes))
        for use in ("recommended", *methods):
            non_negative(saved.recipe(use).weights, use, 1)
            check_probabilities(saved.recipe(use).apply(trial).reshape(trial[:1].shape))
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"{path}: not weights from `compare --save`: {error}") from error
    return saved
