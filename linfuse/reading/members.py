"""Finding each member in the tables: by its saved reading, or else by names and options."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from linfuse._checks import InputError
from linfuse.reading import columns, names, roles
from linfuse.reading.layout import COUNTS, LOGITS, PROBABILITIES, Layout, Reading
from linfuse.reading.scores import read_lone
from linfuse.reading.table import Table

MAX_MEMBERS = 200
Members = dict[str, tuple[Table, Reading]]


@dataclass
class Finder:
    """`classes` and `saved` are given for new rows, which need no labels.

    `usual` is the class of a lone score that nothing else names. With scikit-learn's
    `conventions` that is the later class, and columns without names are the classes in order.
    """

    layout: Layout
    classes: list[str] = field(default_factory=list)
    saved: Mapping[str, Reading | None] = field(default_factory=dict)
    usual: str | None = None
    conventions: bool = False

    def find(self, tables: Mapping[str, Table], known: list[str]) -> tuple[list[str], Members]:
        """Settle the classes, starting from those `known`, and read each member."""
        # The first member with a column for each class says what the classes are.
        self.tables, self.counted, found = tables, self.classes, {}
        for key in sorted(tables, key=lambda key: not tables[key].has_header):
            found[key] = self._as_saved(key) or self._by_class(key, self.counted or known)
        classes, members = self.classes or self._ordered(known), Members()
        for key, table in tables.items():
            for name, reading in (found[key] or self._lone_scores(key, classes)).items():
                if name in members:
                    raise table.fault(f"another member is also called {name!r}. Rename one.")
                members[name] = table, reading
                table.free = [column for column in table.free if column not in reading.used()]
        if len(members) > MAX_MEMBERS and not self.conventions:
            raise InputError(f"The limit is {MAX_MEMBERS} members.")
        strangers = set(self.layout.logits_in) - {*members, *tables, *self.saved}
        if strangers and not any(self.saved.values()):
            raise InputError(f"--logits-in {min(strangers)}: the members are {list(members)}.")
        return classes, members

    def _as_saved(self, key: str) -> dict[str, Reading]:
        table, earlier = self.tables[key], names.paired(key, self.saved, self.tables)
        olds = self.saved if self.layout.wide else {key: self.saved.get(earlier)}
        alike = {name: old for name, old in olds.items() if old and old.width == table.width}
        fit = {name: old for name, old in alike.items() if old.used() <= set(table.cells)}
        return fit if len(fit) == len(olds) else {}

    def _by_class(self, key: str, known: list[str]) -> dict[str, Reading]:
        """Return a table's members, if they have a column for each class."""
        table, layout = self.tables[key], self.layout
        places = list(map(str, range(len(free := roles.chosen_columns(table)))))
        if len(free) < 2 or (layout.wide and not table.has_header):
            return {}
        if table.has_header and not (self.conventions and free == places and not layout.wide):
            sets = columns.by_name(table, known, self._start(key, key).scale)
        else:
            # Labels that do not count the columns may still name them, in a settled order.
            settled = known if self.conventions else names.conventional_pair(known) or places
            naming = len(settled) == len(free) and set(settled) != set(places)
            order = layout.classes or (settled if naming else places)
            sets = [columns.by_position(table, free, [names.spelling(c, known) for c in order])]
        for found in sets:
            self.counted = self.counted or list(found)
            if found.keys() != set(self.counted):
                remedy = " Name them with --classes." * (not table.has_header)
                raise table.fault(f"the classes are {[*found]}, not {self.counted}.{remedy}")
        own = names.stems([found[min(found)] for found in sets]) if len(sets) > 1 else [key]
        return {n: Reading(s, self._start(key, n, own).scale) for n, s in zip(own, sets)}

    def _lone_scores(self, key: str, classes: list[str]) -> dict[str, Reading]:
        table, found, pair = self.tables[key], {}, names.conventional_pair(classes) or [""]
        # With none that could be, reading the last column will name the cell at fault.
        last = [column for column in table.free if not names.ID_NAME.search(column)][-1:]
        if not (scores := roles.possible_scores(table) or last):
            raise table.fault("there is no column of probabilities.")
        if len(classes) != 2:
            problem = f"one score a row cannot give probabilities for {classes[:10]}, even if "
            remedy = "Save a column for each class. If there is a row for each class, pivot it."
            raise table.fault(f"{problem}it is the predicted class's. {remedy}")
        usual = self.usual or (classes if self.conventions else pair)[-1]
        for name, column in zip(scores if self.layout.wide else [key], scores):
            old = self._start(key, name, scores)
            own = min(old.columns) if len(old.columns) == 1 else usual
            found[name] = read_lone(table, column, classes, old, own)
        return found

    def _start(self, key: str, name: str, in_table: Collection[str] = ()) -> Reading:
        """Return a member's saved reading, or else a blank one on the options' scale."""
        earlier = names.paired(name, self.saved, in_table if self.layout.wide else self.tables)
        only = set(self.layout.logits_in)
        logits = {name, key, earlier} & only if only else self.layout.logits
        scale = LOGITS if logits else COUNTS if self.layout.normalize else PROBABILITIES
        # In Python, a member whose columns have changed is read by the conventions alone.
        return (None if self.conventions else self.saved.get(earlier)) or Reading({}, scale)

    def _ordered(self, known: list[str]) -> list[str]:
        """Order the classes by name, so that no file's order matters: the positive last."""
        given, classes = self.layout.positive, self.counted
        if not classes:
            known = [*{c.casefold(): c for c in known}.values()] if len(known) > 2 else known
            more = [names.spelling(given, known)] if given else []
            classes = names.conventional_pair(known) or list(dict.fromkeys(known + more))
        if (positive := given and names.spelling(given, classes)) and positive not in classes:
            raise InputError(f"--positive {given} is not one of the classes {classes}.")
        by_name = names.conventional_pair(classes) or names.in_order(classes)
        return classes if self.conventions else sorted(by_name, key=lambda c: c == positive)
