"""What the user says about some tables, and how each member was then read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from linfuse.reading.names import ID_NAME, INDEX_NAME, LABEL_NAME

SCALES = "probabilities", "logits", "counts", "percentages"
PROBABILITIES, LOGITS, COUNTS, PERCENTAGES = SCALES


@dataclass(frozen=True)
class Layout:
    """What the user says about the tables; each field is the option of the same name."""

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
    columns: Sequence[str] = ()
    predicted: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Layout":
        """Take the options from a dict, in which a lone name may stand for a list of one."""
        given = {name.replace("-", "_"): value for name, value in options.items()}
        if unknown := given.keys() - vars(cls()).keys():
            raise ValueError(f"options has no {min(unknown)!r}, only {list(vars(cls()))}.")
        for name, value in given.items():
            if name in ("ignore", "classes", "logits_in", "columns") and value is not None:
                given[name] = tuple(map(str, [value] if isinstance(value, str) else value))
            elif name not in ("wide", "normalize", "logits") and value is not None:
                given[name] = str(value)
        return cls(**given)

    def is_text(self, name: str) -> bool:
        """Say whether a column of that name holds ids or classes, whatever they look like."""
        given = filter(None, (self.id, self.label, self.group, self.predicted))
        usual = ID_NAME.search(name) or LABEL_NAME.fullmatch(name) or INDEX_NAME.fullmatch(name)
        return bool(usual) or name.casefold() in map(str.casefold, given)


@dataclass
class Reading:
    """Which column holds each class, and on what scale. A lone score has one class."""

    columns: dict[str, str]
    scale: str = PROBABILITIES
    # A column of classes, if the lone score is instead that of each row's class there.
    predicted: str | None = None
    id: str | None = None
    label: str | None = None
    # Without a header, columns are known by their position among so many.
    width: int | None = None

    def used(self) -> set[str]:
        return {*self.columns.values(), *filter(None, [self.predicted])}
