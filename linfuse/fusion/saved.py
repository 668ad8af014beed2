"""What a comparison fitted, in a form that can be applied, saved and loaded."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linfuse._checks import Floats, InputError, non_negative
from linfuse._writing import write_whole
from linfuse.fusion.inputs import check_probabilities
from linfuse.fusion.migrations import with_defaults
from linfuse.fusion.recipes import LOG_LINEAR, SIMPLE, WEIGHTED, Recipe
from linfuse.fusion.shares import offset_changes, stated_shares
from linfuse.reading.layout import (
    PROBABILITIES,
    SCALES,
    Layout,
    Reading,
    Request,
    request_for_new_rows,
)
from linfuse.reading.objects import gather, is_table
from linfuse.reading.pipeline import Predictions

FORMAT = 4
_TABLES = ".csv .tsv .npy .npz .parquet .pq .xlsx .gz .zip .bz2 .xz"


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
    class_shares : list of float or None
        The share of new rows that its offsets assume for each class. Earlier formats lack it.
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
    class_shares: list[float] | None = None
    # The members that a limit on their number left, in the order of `weights`.
    kept: list[str] | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_defaults(Blend, state))

    def request(self, given: Layout) -> Request:
        """Return how to read new tables: as before, unless an option now says otherwise."""
        old = Layout.of({k: v for k, v in self.options.items() if k != "label_column"})
        saved = dict.fromkeys(self.weights) | self.readings
        return request_for_new_rows(old, given, self.classes, saved)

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

    def combine(self, recipe: Recipe, p: Floats, names: Sequence[str]) -> Floats:
        """Apply a recipe to the members of these names. It needs only those that it uses."""
        needed = list(compress(self.weights, recipe.needs()))
        if missing := [name for name in needed if name not in names]:
            raise InputError(
                f"The members {missing} are missing; got {list(names)}. A member is named by "
                "its key, its file's stem or, in a wide table, its column."
            )
        if extra := [name for name in names if name not in self.weights]:
            raise InputError(f"There is no saved weight for {extra}, only {[*self.weights]}.")
        # Any member can stand in for one that has no effect.
        order = [names.index(name) if name in names else 0 for name in self.weights]
        return recipe.apply(p if order == list(range(len(p))) else p[order])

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
        probabilities : array-like of shape (members, rows, classes), or dict
            As for `fit_weights`. A dict is matched by name, and anything else by position.
            After `max_members`, the members that were kept are enough.
        use : str, default="recommended"
            Or the name of another method: a row of the comparison's table.
        class_shares : dict or array-like, optional
            Each class's share of the rows to come, if not that of the labelled rows. It moves
            the offsets by Bayes' rule. The rows that are given never have a say in it.
        as_frame : bool, default=False
            Return a DataFrame, with the rows' index and a column for each class.

        Returns
        -------
        ndarray of shape (rows, classes), or DataFrame
            Probabilities, in the order of `classes_` and of the first member's rows.
        """
        recipe = self.recipe(use, class_shares)
        given = self._read(probabilities)
        combined = self.combine(recipe, check_probabilities(given.probabilities), given.names)
        if as_frame:
            return pd.DataFrame(combined, given.rows, self.classes_ if self.classes else None)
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
            The most probable of `classes_`.
        """
        combined = self.predict_proba(
            probabilities, use=use, class_shares=class_shares, as_frame=as_frame
        )
        labels = np.asarray(combined).argmax(axis=1)
        if self.classes:
            labels = self.classes_[labels]
        return pd.Series(labels, combined.index) if as_frame else labels

    def _read(self, probabilities: Any) -> Predictions:
        """Read new rows as the labelled ones were read, and name their members."""
        request = self.request(Layout())
        if not self.raw:
            plain = {n: r for n, r in self.readings.items() if r.scale == PROBABILITIES}
            request = Request(Layout(), self.classes, dict.fromkeys(self.weights) | plain)
        if isinstance(probabilities, Mapping | Predictions) or is_table(probabilities):
            return gather(probabilities, request)
        count = len(probabilities) if isinstance(probabilities, Sized) else None
        names = self.kept if self.kept and count == len(self.kept) else list(self.weights)
        by_place = {f"member {m}": request.saved[name] for m, name in enumerate(names)}
        given = gather(probabilities, replace(request, saved=by_place))
        if not given.names and len(given.probabilities) != len(names):
            raise ValueError(f"probabilities must hold {names}, got {count} members.")
        return replace(given, names=given.names or names)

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
        names = [*saved.classes, *saved.request(Layout()).layout.ignore]
        if len(set(saved.classes)) < 2 or not all(isinstance(name, str) for name in names):
            raise ValueError("the classes and the columns must be names")
        if saved.classes_.shape != (len(saved.classes),):
            raise ValueError("there must be one label for each class")
        if saved.class_shares is not None:
            shares = non_negative(saved.class_shares, "class_shares", 1)
            if len(shares) != len(saved.classes) or abs(shares.sum() - 1) > 1e-3:
                raise ValueError("the classes' shares must sum to one")
        if not set(saved.kept or ()) <= saved.weights.keys():
            raise ValueError("a member that is kept has no weight")
        # A damaged method shows when it is tried on one row.
        trial = np.full((len(saved.weights), 1, len(saved.classes)), 1 / len(saved.classes))
        for use in ("recommended", *methods):
            non_negative(saved.recipe(use).weights, use, 1)
            check_probabilities(saved.recipe(use).apply(trial).reshape(trial[:1].shape))
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"{path}: not weights from `compare --save`: {error}") from error
    return saved
