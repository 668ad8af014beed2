"""Linking each mention of an equation or a publication to where the book states it."""

import re
from collections.abc import Iterable

from pybtex.database import parse_bytes

_TAGGED = re.compile(r"^\$\$\n(?:(?!\$\$).)*\\tag\{(FR|ZB) (\d+)", re.MULTILINE | re.DOTALL)
_NOT_PROSE = (
    r"(?s:```.*?```|\$\$.*?\$\$|<code>.*?</code>)|`[^`\n]*`|\$[^$\n]*\$|\[[^\]]*\]\([^)]*\)"
    r"|<[a-z][^>]*>|(?m:^(?:#|:\w+:).*)"
)
_EQUATION = r"\b(?P<paper>FR|ZB|Fumera and Roli(?=,)|Zanda et al\.)(?:, Eq\.)? (?P<eq>\d+)\b"
_CITATION = r"\b(?P<names>(?P<author>[A-Z]\w+)(?:(?:,\s\w+)* and\s\w+)?)\s\((?P<year>\d{4})\)"
_MENTION = re.compile(f"{_NOT_PROSE}|{_EQUATION}|{_CITATION}")


class Links:
    """The equations that the chapters tag, and the entries of some BibTeX files."""

    def __init__(self, chapters: Iterable[str], bibliographies: Iterable[bytes]) -> None:
        tags = (tag for text in chapters for tag in _TAGGED.findall(text))
        self._equations = {_equation(*tag) for tag in tags}
        self._keys = {}  # By the first surname, whether others follow it, and the year.
        for bibliography in bibliographies:
            for key, entry in parse_bytes(bibliography, "bibtex").entries.items():
                if people := entry.persons.get("author") or entry.persons.get("editor"):
                    surname = people[0].last_names[-1]
                    self._keys[surname, len(people) > 1, entry.fields.get("year")] = key

    def linked(self, markdown: str) -> str:
        """Return the text with its equations labelled, and its mentions made links."""

        def link(mention: re.Match[str]) -> str:
            several = mention["names"] != mention["author"]
            if key := self._keys.get((mention["author"], several, mention["year"])):
                return f"{mention['names']} ({{cite:year}}`{key}`)"
            label = _equation(mention["paper"], mention["eq"]) if mention["paper"] else ""
            return f"[{mention[0]}](#{label})" if label in self._equations else mention[0]

        linked = _MENTION.sub(link, markdown)
        return _TAGGED.sub(lambda tag: f"({_equation(*tag.groups())})=\n{tag[0]}", linked)


def _equation(paper: str, number: str) -> str:
    return f"eq-{'fr' if paper[0] == 'F' else 'zb'}-{number}"
