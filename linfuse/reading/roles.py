"""Which column holds the labels, and which hold the ids. Options and names decide."""

from collections.abc import Iterable, Sequence

from linfuse.reading import names
from linfuse.reading.columns import has_fractions, numeric_columns
from linfuse.reading.layout import Options, Request
from linfuse.reading.table import INDEX, Table


def find_label(table: Table, member: str, request: Request, has_labels_apart: bool) -> Table:
    """Find the labels in a member's table. In new rows they are only set aside."""
    table = _without_stated_columns(table, request.options)
    label, saved = request.options.label, request.saved(member)
    found = _named_as_labels(table, label)
    if saved and saved.width == table.width:
        found = [column for column in found if column not in saved.used()]
    if label and label.isdecimal() and _is_all_scores(table, request, has_labels_apart):
        found = []

    # A submission to a competition has its score under the label's name.
    others = numeric_columns(table, [name for name in table.free if name not in found])
    has_no_other_score = all(map(names.is_bookkeeping, others))
    if len(found) == 1 and has_no_other_score and (has_labels_apart or request.fitted):
        return table
    if request.fitted:
        return table.taking(found)
    return table.with_label(_the_one_label(table, found))


def _is_all_scores(table: Table, request: Request, has_labels_apart: bool) -> bool:
    """Say whether a position such as --label 1 must be meant for some other file than this."""
    if request.fitted:
        return table.has_header or table.width in (1, len(request.fitted.classes))
    return has_labels_apart


def of_label_file(table: Table, options: Options) -> Table:
    """Find the labels and the ids in a file of labels. With no header, the ids come first."""
    table = _without_stated_columns(table, options)
    table = table.with_label(_the_one_label(table, _named_as_labels(table, options.label)))
    table = find_keys(table, options)
    if not (table.has_header or table.keys) and table.width != 1 and "1" in table.free:
        table = table.with_keys(["1"])
    if table.label:
        return table
    if len(table.free) != 1 or (options.label and table.has_header):
        raise no_labels(table)
    return table.with_label(table.free[0])


def find_keys(table: Table, options: Options) -> Table:
    """Find the ids: as stated, in the one column that is named so, or in a saved index."""
    if options.id:
        keys = _stated_keys(table, options)
        if not keys and table.has_header:
            raise table.fault(f"there is no column {options.id!r}, only {list(table.cells)}.")
        return table.with_keys(keys)
    exact = [name for name in table.free if name.casefold() == "id"]
    named = exact or list(filter(names.ID_NAME.search, table.free))
    if len(named) > 1:
        commands = [("--id", key) for key in [*named, ",".join(named)]]
        raise table.fault(f"{named} could each be the id. Say which with --id.", fixes=commands)
    if not named and INDEX in table.cells and INDEX not in map(table.find, options.ignore):
        return table.with_keys([INDEX], are_named=False)
    return table.with_keys(named)


def no_labels(table: Table) -> Exception:
    """Return the error for a table in which no column is the label."""
    return table.fault(
        f"there is no label column among {list(table.cells)[:10]}. Name it with --label, or "
        "give a file of labels with --labels.",
        fixes=label_fixes(table),
    )


def label_fixes(table: Table) -> list[tuple[str, ...]]:
    """Return a --label for each free column that repeats its values, as labels do."""
    free = [name for name in table.free if not names.is_reserved(name)]
    counts = table.cells[free].nunique()
    return [("--label", name) for name in counts[counts.between(2, len(table.cells) - 1)].index]


def id_fixes(tables: Iterable[Table]) -> list[tuple[str, ...]]:
    """Return an --id for the columns that look like keys: each table's first, and then all.

    A key that has an unusual name is behind many refusals, whatever they say.
    """
    every = [
        [name for name in table.free if _looks_like_a_key(table, name)] for table in tables
    ]
    firsts = dict.fromkeys(own[0] for own in every if own)
    together = dict.fromkeys(name for own in every for name in own)
    if all(map(names.ID_NAME.search, together)):
        return []
    return [("--id", ",".join(keys)) for keys in (firsts, together)]


def _looks_like_a_key(table: Table, name: str) -> bool:
    if names.ID_NAME.search(name):
        return True
    if names.is_reserved(name) or names.LABEL_NAME.fullmatch(name) or not table.has_header:
        return False
    # Two different numbers are more likely a flag, or a column of decisions.
    least = 3 if numeric_columns(table, [name]) else 2
    return table.cells[name].nunique() >= least and not has_fractions(table, name)


def _without_stated_columns(table: Table, options: Options) -> Table:
    """Take the columns that the options give another role, or tell us to skip."""
    stated = map(table.find, [options.group, options.predicted, *options.ignore])
    return table.taking([*stated, *_stated_keys(table, options)])


def _stated_keys(table: Table, options: Options) -> list[str]:
    if whole := table.find(options.id):
        return [whole]
    return list(filter(None, map(table.find, options.id_names)))


def _named_as_labels(table: Table, label: str | None) -> list[str]:
    if label:
        return [name for name in table.free if name == table.find(label)]
    # Beside a column N, the column Y is a class.
    return [
        n
        for n in table.free
        if names.LABEL_NAME.fullmatch(n) and not (n == "Y" and "N" in table.free)
    ]


def _the_one_label(table: Table, found: Sequence[str]) -> str | None:
    if len(found) > 1:
        raise table.fault(
            f"{found} could each be the label. Say which with --label.",
            fixes=[("--label", name) for name in found],
        )
    return found[0] if found else None
