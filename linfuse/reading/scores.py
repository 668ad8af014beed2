"""A lone score for two classes: which column it is, and of which class."""

from collections.abc import Sequence

from linfuse.reading import names
from linfuse.reading.classes import unnamed_order
from linfuse.reading.columns import has_fractions
from linfuse.reading.layout import Reading, Request
from linfuse.reading.table import Table


def the_one_score(table: Table, columns: list[str]) -> str:
    """Return the score's column. A decision may stand beside one that is named as a score."""
    undecided = [name for name in columns if not names.DECISION_NAME.fullmatch(name)]
    if len(undecided) == 1 and names.is_a_score(undecided[0]):
        return undecided[0]
    if len(columns) == 1:
        return columns[0]

    def could_be_one(name: str) -> bool:
        are_votes = name not in undecided and not names.is_a_score(likely_first[0])
        return are_votes or has_fractions(table, name)

    is_of_a_decision = any(map(names.CONFIDENCE.fullmatch, columns))
    likely_first = sorted(columns, key=lambda name: not names.is_a_score(name))
    raise table.fault(
        f"cannot tell which of {columns[:20]} holds the probabilities. Name it with --columns, "
        "or use --wide if each column is a member.",
        fixes=[
            ("--wide",),
            *(("--predicted", name) for name in likely_first[1:] if is_of_a_decision),
            ("--columns", ",".join(columns)),
            *(("--columns", name) for name in likely_first if could_be_one(name)),
        ],
    )


def not_two_classes(table: Table, columns: list[str], classes: Sequence[str]) -> Exception:
    """Return the error for columns that are neither named after the classes nor lone scores."""
    if len(columns) == 1:
        return table.fault(
            f"one score a row cannot give probabilities for {list(classes)[:10]}, even if it "
            "is the predicted class's. Save a column for each class. If there is a row for "
            "each class, pivot the table."
        )
    return table.fault(
        f"cannot tell which of {columns[:20]} are the classes {list(classes)[:10]}. Name them "
        "with --columns, and their classes with --classes.",
        fixes=[("--columns", ",".join(columns))],
    )


def class_in_names(
    table: Table, columns: list[str], classes: list[str], wide: bool
) -> str | None:
    """Return the class that the scores' names give.

    In a wide table the names are the members', so they count only if several of them agree.
    """
    if not table.has_header or columns == ["0"] or (wide and len(columns) < 2):
        return None  # A 0 is pandas' name for any column.
    named = {names.class_in_name(column, classes) for column in columns}
    return named.pop() if len(named) == 1 else None


def read_lone(
    table: Table,
    member: str,
    column: str,
    named: str | None,
    classes: list[str],
    request: Request,
) -> Reading:
    """Read a column as the score of one class, or of the class that each row was given."""
    if decisions := _decisions_of(table, member, column, request):
        return Reading({classes[1]: column}, predicted=decisions)
    return Reading({_class_of(table, member, column, named, classes, request): column})


def _decisions_of(table: Table, member: str, column: str, request: Request) -> str | None:
    """Return the column of decisions, if the score is that of the decided class."""
    options, saved = request.options, request.saved(member)
    stated = options.predicted or (saved and column in saved.used() and saved.predicted)
    if stated:
        if not table.find(stated):
            raise table.fault(f"{column!r} needs its column of classes, {stated!r}.")
        return table.find(stated)
    if options.columns or options.wide or not names.CONFIDENCE.fullmatch(column):
        return None
    named = list(filter(names.DECISION_NAME.fullmatch, table.free))
    if len(named) != 1:
        raise own_or_decided(table, column, [name for name in table.free if name != column])
    return named[0]


def own_or_decided(table: Table, column: str, decisions: Sequence[str]) -> Exception:
    """Return the error for a score that could be one class's, or the decided class's."""
    return table.fault(
        "is this the score of one class, or of the class that was predicted? For the first, "
        "name it with --columns. For the second, name the predicted classes with --predicted.",
        column=column,
        fixes=[*(("--predicted", name) for name in decisions), ("--columns", column)],
    )


def _class_of(
    table: Table,
    member: str,
    column: str,
    named: str | None,
    classes: list[str],
    request: Request,
) -> str:
    """Return the class of a lone score: by --positive, by its name, or by custom."""
    options = request.options
    if options.positive:
        stated = names.spelling(options.positive, classes)
        if named not in (None, stated) and stated in classes and not options.columns:
            raise table.fault(
                f"the name says {named!r}, but --positive says {stated!r}. Drop --positive, or "
                f"if this really is the score of {stated!r}, name the column with --columns.",
                column=column,
            )
        return stated
    if named:
        return named

    saved = request.saved(member)
    possible = {_usual_class(table, classes, request), saved and saved.lone_class} - {None}
    if len(possible) != 1:
        raise table.fault(
            f"is this the probability of {classes[0]!r} or of {classes[1]!r}? Say which in "
            "the column's name, or with --positive.",
            column=column,
            fixes=[("--positive", name) for name in classes],
        )
    return str(possible.pop())


def _usual_class(table: Table, classes: list[str], request: Request) -> str | None:
    """Return the class of a lone score that nothing names, if there is a custom."""
    if request.fitted and request.fitted.options.positive:
        return request.fitted.positive
    if request.in_python:
        return unnamed_order(table, 2, classes, request)[1]
    pair = names.conventional_pair(classes)
    return pair[1] if pair else None
