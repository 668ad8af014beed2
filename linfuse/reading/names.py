"""What a name stands for: a role, a class or a member. An exact name beats a loose one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from os.path import commonprefix

LABEL_NAME = re.compile(r"target|labels?|y|y_true|true_label|truth|class", re.IGNORECASE)
ID_NAME = re.compile(r"(?i:^id|[_ ]id)$|[a-z]I[dD]$")
INDEX_NAME = re.compile(r"|index|unnamed: \d+(\.\d+)?|__index_level_\d__", re.IGNORECASE)
DECISION_NAME = re.compile(
    r"\.?(y_?)?(pred|predict|predicted|prediction|guess|hat|decision)([_. ](label|class))?",
    re.IGNORECASE,
)
CONFIDENCE = re.compile(r"conf(idence)?|certainty|prediction[_ ]score", re.IGNORECASE)
_BOOKKEEPING = {"fold", "kfold", "split", "seed", "repeat", "weight", "threshold"}
# Negative first.
_BINARY_CLASSES = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))
_MARKS_A_PROBABILITY = r"(?:probability|probs|proba|prob|score|pr|p)"
_MARKS_A_CLASS = rf"(?:{_MARKS_A_PROBABILITY}|pred|class)"
# Words that tell one model's files apart, and not one model from another.
_STAGES = re.compile(
    r"oof|cv|val(id(ation)?)?|holdout|train|test|new|sub(mission)?|pred(iction)?s?|probs?|probas?|p"
)
_MINUS = re.compile(r"(?<![^\W_])-(?=\d)")
_TRUTH = re.compile(r"(?<![^\W_])(true|yes|false|no)(?![^\W_])", re.IGNORECASE)
_CUTS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)")


def is_bookkeeping(column: str) -> bool:
    """Say whether a column is named as an id, or is called fold, seed or the like."""
    return column.casefold() in _BOOKKEEPING or bool(ID_NAME.search(column))


def is_reserved(column: str) -> bool:
    """Say whether a column's name gives it another role than that of a class or a key."""
    is_an_output = DECISION_NAME.fullmatch(column) or CONFIDENCE.fullmatch(column)
    return is_bookkeeping(column) or bool(is_an_output)


def is_a_score(column: str) -> bool:
    """Say whether a column is named as a probability, a score or a confidence."""
    marks = (re.fullmatch(_MARKS_A_PROBABILITY, word) for word in _words(column))
    return any(marks) or bool(CONFIDENCE.fullmatch(column))


def spelling(name: str, classes: Collection[str]) -> str:
    """Return the class that `name` spells, give or take case and punctuation, or `name`."""
    for simplified in (str, str.casefold, _bare):
        alike = [known for known in classes if simplified(known) == simplified(name)]
        if len(alike) == 1:
            return alike[0]
    return name


def covers(classes: Collection[str], labels: Iterable[str]) -> bool:
    """Say whether each label spells one of the classes."""
    return all(spelling(label, classes) in classes for label in labels)


def class_sets(columns: Sequence[str], classes: Collection[str]) -> list[dict[str, str]]:
    """Return the sets of columns that name some classes under one prefix and suffix.

    Each maps a class to its column, and also holds the other columns with those affixes. The
    sets that spell the classes most exactly come first, and then those that end in the class.
    """
    sets = []
    for simplified in (str, str.casefold, _bare):
        known = {simplified(name): name for name in classes}
        if len(known) < len(classes):
            continue  # Case or punctuation tells two classes apart, as in C and C++.
        texts = {column: simplified(column) for column in columns}
        affixes = _affixes(texts.values(), list(known)[:3])
        for prefix, suffix in sorted(affixes, key=lambda pair: (len(pair[1]), pair)):
            found = {}
            for column, text in texts.items():
                if middle := _between(prefix, text, suffix):
                    found[known.get(middle) or _respelt(middle, column)] = column
            sets.append(found)
    return sets


def _affixes(texts: Iterable[str], middles: Sequence[str]) -> set[tuple[str, str]]:
    """Return what stands before and after any of the `middles`, wherever a text has one."""
    found = set()
    for text, middle in product(texts, filter(None, middles)):
        for at in range(len(text)):
            if text.startswith(middle, at):
                found.add((text[:at], text[at + len(middle) :]))
    return found


def _between(prefix: str, text: str, suffix: str) -> str:
    if not (text.startswith(prefix) and text.endswith(suffix)):
        return ""
    return text[len(prefix) : len(text) - len(suffix)]


def of_sets(sets: Sequence[Mapping[str, str]], otherwise: str) -> list[str]:
    """Name each set of columns by the words that its columns share, and the others lack."""
    shared = []
    for columns in sets:
        first, *others = map(_words, columns.values())
        shared.append([word for word in first if all(word in words for words in others)])
    common = set.intersection(*map(set, shared)) if len(sets) > 1 else set()
    return ["_".join(w for w in words if w not in common) or otherwise for words in shared]


def without_affixes(columns: Sequence[str]) -> list[str]:
    """Return the names without the prefix and suffix that they share, as in P(cat), P(dog)."""
    start = re.sub(r"[^\W_]*$", "", commonprefix(list(columns)))
    end = re.sub(r"[^\W_]*$", "", commonprefix([column[::-1] for column in columns]))[::-1]
    return [_between(start, column, end) or column for column in columns]


def sorted_classes(classes: Collection[str]) -> list[str]:
    """Sort the classes, as numbers if all of them are."""
    try:
        return sorted(classes, key=float)
    except ValueError:
        return sorted(classes)


def are_sorted(classes: Sequence[str]) -> bool:
    """Say whether the classes are in order, as text or as numbers."""
    return list(classes) in (sorted(classes), sorted_classes(classes))


def conventional_pair(classes: Collection[str]) -> list[str] | None:
    """Return the negative and the positive class, if the names say which is which."""
    for pair in _BINARY_CLASSES:
        if {name.casefold() for name in classes} <= set(pair):
            return [spelling(name, classes) for name in pair]
    return None


def class_in_name(column: str, classes: Sequence[str]) -> str | None:
    """Return the one of two classes that a column names, as `P(cat)` and `not_dog` do."""
    if named := _named_class(column, classes):
        return named
    words = _words(column)
    affirmed = [word for word in words if word not in ("not", "non", "no")]
    denied = affirmed != words and _named_class("_".join(affirmed), classes)
    return classes[1 - classes.index(denied)] if denied else None


def _named_class(column: str, classes: Collection[str]) -> str | None:
    if (whole := spelling(column, classes)) in classes:
        return whole
    text, ranks = _phrase(column, classes), {}
    for name in classes:
        if re.search(_naming(name, classes), text):
            # The longer name wins, and then the one whose punctuation is there too.
            is_spelt_out = name.casefold() in column.casefold()
            ranks[name] = len(" ".join(_words(name))), len(name) if is_spelt_out else 0
    top = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    return top[0] if len(top) == 1 else None


def _phrase(name: str, classes: Collection[str]) -> str:
    return " ".join(_words(_as_digits(name) if conventional_pair(classes) else name))


def _naming(name: str, classes: Collection[str]) -> str:
    """Return a pattern for the words of a column that names this class."""
    own = re.escape(_phrase(name, classes))
    is_a_letter = len(_bare(name)) < 2 and not name.isdecimal()
    if not (is_a_letter or name.isdecimal() or conventional_pair(classes)):
        return rf"(?<!not )(?<!non )(?<!no )\b{own}\b"
    # Short names turn up by accident, as in model_0 or y_pred, and so need a marker.
    after = _MARKS_A_PROBABILITY if is_a_letter else _MARKS_A_CLASS
    return rf"\b{_MARKS_A_CLASS} {own}\b(?! \d)|^{own} {after}$"


def paired(name: str, saved: Collection[str], given: Collection[str]) -> str:
    """Return the saved member that a new one is, as test_xgb is oof_xgb, or else `name`."""
    if name in saved or not saved:
        return name
    old = [n for n in saved if n not in given and _model(n) == _model(name)]
    new = [n for n in given if n not in saved and _model(n) == _model(name)]
    return old[0] if len(old) == len(new) == 1 else name


def _model(name: str) -> list[str]:
    return [word for word in _words(name) if not _STAGES.fullmatch(word)]


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _CUTS.split(_MINUS.sub(" minus ", name)) if word]


def _as_digits(name: str) -> str:
    """Write False or no as 0, and True or yes as 1. Labels and columns often differ so."""
    return _TRUTH.sub(lambda word: str(int(word[0].casefold() in ("true", "yes"))), name)


def _bare(name: str) -> str:
    """Drop case, punctuation and a decimal's last zeros, but not a number's sign."""
    signed = _MINUS.sub("minus", _as_digits(name).casefold())
    return re.sub(r"[\W_]+", "", re.sub(r"(\d\.\d*?)0+(?!\d)", r"\1", signed))


def _respelt(middle: str, column: str) -> str:
    """Recover the spelling of a class that no label has."""
    matches = re.findall(r"[\W_]*".join(map(re.escape, middle)), column, re.IGNORECASE)
    return matches[-1] if matches else middle
