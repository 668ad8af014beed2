"""What a comparison fitted, in a form that can be applied, saved and loaded."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linfuse._checks import Floats, InputError, non_negative
from linfuse._writing import write_whole
from linfuse.fusion.recipes import LOG_LINEAR, SIMPLE, WEIGHTED, Recipe
from linfuse.fusion.shares import offset_changes, stated_shares
from linfuse.reading.files import are_paths
from linfuse.reading.layout import PROBABILITIES, SCALES, Description, Options, Reading
from linfuse.reading.pipeline import read_predictions
from linfuse.reading.predictions import Predictions
from linfuse.results.migrations import with_defaults

FORMAT = 4
_TABLES = ".csv .tsv .npy .npz .parquet .pq .xlsx .gz .zip .bz2 .xz"


@dataclass(frozen=True)
class Blend:
    """The result of `load`: fitted methods for combining the members of one ensemble.

    Attributes
    ----------
    weights : dict
        The plain weight of each member, by name. If you pass new predictions without names, put
        the members in this order.
    classes_ : ndarray
        The class of each output column. The classes have the same type as your labels.
    classes : list of str
        The entries of `classes_`, converted to strings.
    recommendation : str
        The method that `predict_proba` applies unless told otherwise.
    class_shares : list of float or None
        The share of each class that the fitted methods expect in new data. It is None for files
        in earlier formats.
    """

    weights: dict[str, float]
    classes: list[str]
    metric: str
    verdict: str
    # The options by which the members were read.
    options: dict[str, Any] = field(default_factory=dict)
    recommendation: str = WEIGHTED
    methods: dict[str, Recipe] = field(default_factory=dict)
    # The classes, where y gave them as numbers or truth values and not as text.
    labels: list[Any] | None = None
    readings: dict[str, Reading] = field(default_factory=dict)
    label_column: str | None = None
    # Whether the `options` apply to arrays and tables too, as they do if Python gave them.
    raw: bool = False
    class_shares: list[float] | None = None
    # The members that the recommendation needs, in the order of `weights`.
    kept: list[str] | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_defaults(Blend, state))

    def description(self, of_files: bool = True) -> Description:
        """Return how the labelled rows were read, as far as that applies to new ones."""
        stated = {name: value for name, value in self.options.items() if name != "label_column"}
        options, readings = Options.of(stated), self.readings
        label_column = self.label_column or self.options.get("label_column")
        saved = Description(
            list(self.weights), self.classes, readings, options, label_column, self.kept
        )
        if of_files or self.raw:
            return saved
        # Whatever a command's files held, Python's tables hold probabilities, and their
        # unnamed columns are the classes in sorted order.
        readings = {
            name: replace(reading, scale=PROBABILITIES)
            for name, reading in readings.items()
            if reading.is_lone or reading.width is None
        }
        plain = Options(positive=options.positive)
        return replace(
            saved, readings=readings, options=plain, other_order=options.classes or ()
        )

    @property
    def classes_(self) -> NDArray[Any]:
        return np.array(self.labels or self.classes)

    def method(self, use: str) -> str:
        """Return the name of the method that `use` spells, which may be "recommended"."""
        known = [*dict.fromkeys([SIMPLE, *self.methods, WEIGHTED])]
        spelt = {name.replace("-", " "): name for name in known}
        name = spelt.get(str(use).replace("_", " ").replace("-", " "))
        name = self.recommendation if use == "recommended" else name
        if name not in known:
            raise ValueError(f"use must be 'recommended' or one of {known}, got {use!r}.")
        return name

    def recipe(self, use: str, class_shares: Any = None) -> Recipe:
        """Return the method of that name, for new rows with these shares if any are given."""
        known = {SIMPLE: Recipe([1.0] * len(self.weights))} | self.methods
        known[WEIGHTED] = Recipe(list(self.weights.values()))
        recipe = known[name := self.method(use)]
        if class_shares is None:
            return recipe
        shares = stated_shares(class_shares, self.classes, self.labels)
        if recipe.constant:
            return replace(recipe, constant=shares.tolist())
        if not recipe.offsets:
            raise ValueError(
                f"class_shares moves a method's offsets, and the {name} has none. Use the "
                f"{LOG_LINEAR}, or give the shares to `compare`."
            )
        if self.class_shares is None:
            raise ValueError("These weights were saved without class shares. Compare again.")
        changes = offset_changes(np.array(self.class_shares), shares)
        return replace(recipe, offsets=(recipe.offsets + changes).tolist())

    def needed(self, use: str) -> list[str]:
        """Return the members that have any effect on a method."""
        return list(compress(self.weights, self.recipe(use).needs()))

    def combine(self, found: Predictions, use: str, class_shares: Any = None) -> Floats:
        """Apply a method to new rows, which need only the members that it uses."""
        p, names = found.probabilities, found.description.members
        if missing := [name for name in self.needed(use) if name not in names]:
            raise InputError(
                f"The members {missing} are missing; got {names}. A member is named by its "
                "key, its file or, in a wide table, its column."
            )
        # Any member can stand in for one that has no effect.
        order = [names.index(name) if name in names else 0 for name in self.weights]
        in_order = p if order == list(range(len(p))) else p[order]
        return self.recipe(use, class_shares).apply(in_order)

    def predict_proba(
        self,
        probabilities: Any,
        *,
        use: str = "recommended",
        class_shares: Any = None,
        as_frame: bool = False,
    ) -> Any:
        """Combine the same members' predictions on new rows.

        Parameters
        ----------
        probabilities : array-like of shape (members, rows, classes), dict, or list of paths
            As for `fit_weights`. A dict's members are matched by name. Members without names
            must be in the same order as in `Blend.weights`. If `compare` dropped some members,
            you need to give only those in `Comparison.kept`.
        use : str, default="recommended"
            The method to apply: "recommended", or the name of any method in `Comparison.table`.
        class_shares : dict or array-like, optional
            The share of each class that you expect in new data. Give this if the labelled rows
            had different shares. The method is then adjusted by Bayes' rule. Only three methods
            can be adjusted: "log-linear pool", "pool and weights" and "constant guess". Any
            other method raises an error. The shares are never estimated from the new rows.
        as_frame : bool, default=False
            Return a DataFrame, with the rows' index and a column for each class.

        Returns
        -------
        ndarray of shape (rows, classes), or DataFrame
            The probabilities. The columns follow the order of `classes_`, and the rows follow
            the order of the first member's rows.
        """
        fitted = self.description(of_files=are_paths(probabilities))
        found = read_predictions(probabilities, fitted=fitted)
        combined = self.combine(found, use, class_shares)
        if as_frame:
            return pd.DataFrame(combined, found.index, self.classes_ if self.classes else None)
        if isinstance(probabilities, Mapping) and any(
            isinstance(member, pd.Series | pd.DataFrame)
            and not member.index.equals(found.index)
            for member in probabilities.values()
        ):
            warnings.warn(
                "The members list their rows in different orders, and the array follows the "
                "first member's. Pass as_frame=True to get the rows' index with it.",
                stacklevel=2,
            )
        return combined

    def predict(
        self,
        probabilities: Any,
        *,
        use: str = "recommended",
        class_shares: Any = None,
        as_frame: bool = False,
    ) -> Any:
        """Classify new rows. The arguments are those of `predict_proba`.

        Returns
        -------
        ndarray of shape (rows,), or Series
            The most probable class for each row.
        """
        combined = self.predict_proba(
            probabilities, use=use, class_shares=class_shares, as_frame=as_frame
        )
        labels = np.asarray(combined).argmax(axis=1)
        if self.classes:
            labels = self.classes_[labels]
        return pd.Series(labels, combined.index) if as_frame else labels

    def to_json(self) -> str:
        """Return the contents of a weights file."""
        if not self.classes:
            raise ValueError("Version 1.0 did not keep the classes. Compare again to save.")
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a weights file. It replaces no file of another kind."""
        check_name(Path(path))
        if Path(path).exists() and Path(path).stat().st_size:
            load(path)
        write_whole({Path(path): self.to_json().encode()})


def check_name(path: Path, tables: Iterable[Path] = ()) -> None:
    """Refuse to save weights under a table's name: a usual one, or one like these tables'."""
    endings = {*_TABLES.split(), *(table.suffix.lower() for table in tables)} - {"", ".json"}
    if path.suffix.lower() in endings:
        raise InputError(
            f"{path} is the name of a table. Weights are JSON: name them weights.json, say."
        )


def load(path: str | os.PathLike[str]) -> Blend:
    """Read a file that was written by `Comparison.save` or ``linfuse compare --save``.

    Parameters
    ----------
    path : str or path
        A weights file from this or any earlier version of linfuse. The oldest files (format 1)
        hold only plain weights. For such a file, the recommendation is "weighted average".

    Returns
    -------
    Blend
        The fitted methods, with `predict_proba` and `predict`.
    """
    try:
        fields = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        if (found := fields.pop("format", None)) not in range(1, FORMAT + 1):
            raise ValueError(f"its format is {found}, and this linfuse reads 1 to {FORMAT}")
        saved = _from_fields(fields)
        _check(saved)
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"{path}: not weights from `compare --save`: {error}") from error
    return saved


def _from_fields(fields: dict[str, Any]) -> Blend:
    methods = {name: Recipe(**parts) for name, parts in fields.get("methods", {}).items()}
    readings = {}
    for name, parts in fields.get("readings", {}).items():
        parts.pop("like_probabilities", None)  # Version 2.0 saved this, and nothing needs it.
        readings[name] = Reading(**parts)
    fields |= {"methods": methods, "readings": readings}
    return Blend(**fields)


def _check(saved: Blend) -> None:
    """Raise ValueError if a weights file was damaged or edited."""
    classes = set(saved.classes)
    for reading in saved.readings.values():
        is_lone = reading.is_lone and len(classes) == 2 and reading.columns.keys() < classes
        if reading.scale not in SCALES or not (is_lone or reading.columns.keys() == classes):
            raise ValueError("a reading has an unknown scale or class")
    names = [*saved.classes, *saved.description().options.ignore]
    if len(classes) < 2 or not all(isinstance(name, str) for name in names):
        raise ValueError("the classes and the columns must be names")
    if saved.classes_.shape != (len(saved.classes),):
        raise ValueError("there must be one label for each class")
    if not set(saved.kept or ()) <= saved.weights.keys():
        raise ValueError("a member that is kept has no weight")
    _check_shares(list(saved.weights.values()), len(saved.weights), "the weights")
    if saved.class_shares is not None:
        _check_shares(saved.class_shares, len(classes), "the classes' shares")
    # A damaged method shows when it is tried on one row.
    trial = np.full((len(saved.weights), 1, len(classes)), 1 / len(classes))
    for use in ("recommended", *saved.methods):
        non_negative(saved.recipe(use).weights, use, 1)
        _check_shares(saved.recipe(use).apply(trial)[0], len(classes), f"the outputs of {use}")


def _check_shares(values: Any, count: int, what: str) -> None:
    shares = non_negative(values, what, 1)
    if len(shares) != count or abs(shares.sum() - 1) > 1e-3:
        raise ValueError(f"{what} must be {count} numbers that sum to one")
