"""What the user says about some predictions, and how they were then read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from linfuse.reading.names import (
    ID_NAME,
    INDEX_NAME,
    LABEL_NAME,
    conventional_pair,
    spelling,
)

SCALES = "probabilities", "logits", "counts", "percentages"
PROBABILITIES, LOGITS, COUNTS, PERCENTAGES = SCALES

_LISTS = "ignore", "classes", "logits_in", "columns"
_SWITCHES = "wide", "normalize", "logits", "probabilities", "header"
_ON_SCALE = {"normalize", "logits", "logits_in", "probabilities"}
_ON_COLUMNS = {"classes", "positive", "wide", "columns", "predicted"}


@dataclass(frozen=True)
class Options:
    """What the user says about the tables. Each field is the option of the same name."""

    # One column, or several with commas between them.
    id: str | None = None
    label: str | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    classes: Sequence[str] | None = None
    positive: str | None = None
    wide: bool = False
    normalize: bool = False
    logits: bool = False
    logits_in: Sequence[str] = ()
    probabilities: bool = False
    columns: Sequence[str] = ()
    predicted: str | None = None
    header: bool | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Options":
        """Take the options from a dict, in which a lone name may stand for a list of one."""
        given = {name.replace("-", "_"): value for name, value in options.items()}
        known = [option.name for option in fields(cls)]
        if unknown := given.keys() - set(known):
            raise ValueError(f"options has no {min(unknown)!r}, only {known}.")
        return cls(**{name: _plain(name, value) for name, value in given.items()})

    @property
    def id_names(self) -> list[str]:
        """The names that `id` may mean: all of it, or each part between commas."""
        if not self.id:
            return []
        return list(dict.fromkeys([self.id, *map(str.strip, self.id.split(","))]))

    @property
    def states_a_scale(self) -> bool:
        return any(getattr(self, name) for name in _ON_SCALE)

    def scale_of(self, member: str, is_lone: bool) -> str:
        """Return the scale of a member's numbers. A lone score has no sum to divide by."""
        if member in self.logits_in or (self.logits and not self.logits_in):
            return LOGITS
        if self.normalize:
            return PERCENTAGES if is_lone else COUNTS
        return PROBABILITIES

    def is_text(self, name: str) -> bool:
        """Say whether a column of that name holds ids or classes, whatever they look like."""
        if ID_NAME.search(name) or LABEL_NAME.fullmatch(name) or INDEX_NAME.fullmatch(name):
            return True
        given = filter(None, [*self.id_names, self.label, self.group, self.predicted])
        return name.casefold() in map(str.casefold, given)


def _plain(name: str, value: Any) -> Any:
    """Return an option's value as text, a tuple of texts or a truth value."""
    if value is None or name in _SWITCHES:
        return value
    if name in _LISTS:
        return (value,) if isinstance(value, str) else tuple(map(str, value))
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@dataclass
class Reading:
    """Which of a member's columns holds each class, and on what scale.

    Pickles name this class, so it stays in this module.
    """

    columns: dict[str, str]
    scale: str = PROBABILITIES
    # A column of classes, if the lone score is that of the class that each row has there.
    predicted: str | None = None
    id: str | None = None
    label: str | None = None
    # Without a header, columns are known by their position among so many.
    width: int | None = None

    @property
    def is_lone(self) -> bool:
        return len(self.columns) == 1

    @property
    def lone_class(self) -> str | None:
        """The class of a lone score, if it is the same in every row."""
        return next(iter(self.columns)) if self.is_lone and not self.predicted else None

    def used(self) -> set[str]:
        """Return the columns that it reads."""
        return {*self.columns.values(), *filter(None, [self.predicted])}


@dataclass(frozen=True)
class Description:
    """The members and the classes, each in order, and how they were read.

    A fitted result keeps this, and reads new rows by it.
    """

    members: list[str]
    classes: list[str]
    # The oldest weights files have none.
    readings: Mapping[str, Reading]
    options: Options
    label_column: str | None = None
    # The members that new rows need, if not all.
    kept: list[str] | None = None
    # Another order that unnamed columns could have, beside that of the classes.
    other_order: Sequence[str] = ()

    @property
    def positive(self) -> str | None:
        """The positive one of two classes: as stated, by custom, or that of the lone scores."""
        if len(self.classes) != 2:
            return None
        if self.options.positive:
            return spelling(self.options.positive, self.classes)
        if pair := conventional_pair(self.classes):
            return pair[1]
        scored = {reading.lone_class for reading in self.readings.values()}
        return scored.pop() if len(scored) == 1 else None

    def names_for(self, count: int) -> list[str]:
        """Return the names of so many members that came without names."""
        for members in (self.members, self.kept or []):
            if len(members) == count:
                return members
        kept = f", or just {self.kept}" if self.kept else ""
        raise ValueError(
            f"probabilities must hold {self.members}{kept}, got {count} members with no names."
        )


@dataclass(frozen=True)
class Request:
    """All that is known of some predictions before they are opened."""

    options: Options = Options()
    # For new rows, which need no labels: how the labelled rows were read.
    fitted: Description | None = None
    # Whether the user vouches for the scale of these very rows.
    scale_is_stated: bool = False
    # True for tables and arrays, which follow scikit-learn's conventions: columns without names
    # are the classes in sorted order, and a lone score that names no class is the later one's.
    in_python: bool = False

    def saved(self, member: str) -> Reading | None:
        """Return how a member's labelled rows were read, if these are new ones."""
        return self.fitted.readings.get(member) if self.fitted else None


def request_for_new_rows(given: Options, fitted: Description, in_python: bool) -> Request:
    """Return how to read new rows: as the labelled ones were, unless an option now differs."""
    old, unset = fitted.options, Options()
    changed = {
        name: value
        for name, value in vars(given).items()
        if value not in (getattr(unset, name), getattr(old, name))
    }
    # The saved positive class is only a default, which gives way to a column's name.
    merged = vars(old) | {"positive": None} | changed | {"ignore": (*old.ignore, *given.ignore)}
    options, readings = Options.of(merged), fitted.readings
    if changed.keys() & _ON_SCALE:
        options = replace(options, **{name: getattr(given, name) for name in _ON_SCALE})
        readings = {
            member: replace(reading, scale=options.scale_of(member, reading.is_lone))
            for member, reading in readings.items()
        }
    if changed.keys() & _ON_COLUMNS:
        readings = {}
    fitted = replace(fitted, readings=readings)
    return Request(options, fitted, given.states_a_scale, in_python)
