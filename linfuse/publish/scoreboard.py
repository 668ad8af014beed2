"""The scoreboard, the map and the report's lists, made from the ledger and this build."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from linfuse.companion import markup
from linfuse.companion.ledger import (
    CORRECTIONS,
    NOT_RUN,
    OWN_VERDICTS,
    UNTESTABLE,
    VERDICTS,
    Claim,
    seed_verdicts,
)
from linfuse.companion.records import Entry
from linfuse.publish.pages import anchor
from linfuse.publish.templating import render

_NUMBERED = re.compile(r"^..\.(eq|fig|table)(\d+)")
_ORDER = (
    "confirmed",
    "consistent",
    *CORRECTIONS.values(),
    *OWN_VERDICTS.values(),
    *VERDICTS[3:],
    UNTESTABLE,
    NOT_RUN,
)
_NOTHING_TO_CHECK = ("definition", "redrawn")
_YEARS = {"fr": "2002", "zb": "2007"}


def tally(claims: Mapping[str, Claim], entries: Sequence[Entry]) -> str:
    """Return a count of the verdicts, in the words that the pages use."""
    counts = Counter(claims[entry["id"]].shown(entry["verdict"]) for entry in entries)
    parts = (f"{count} {verdict}" for verdict, count in counts.most_common())
    return f"{len(entries)} claims: {', '.join(parts)}"


def in_words(entries: Sequence[Entry]) -> str:
    """Say how many claims had each outcome."""
    entries = [entry for entry in entries if entry["recorded"][0] not in _NOTHING_TO_CHECK]
    counts = Counter(entry["correction"] or entry["verdict"] for entry in entries)
    held = {
        "held": counts["confirmed"] + counts["consistent"],
        "held after we corrected a misprint": counts["misprint"] + counts["transcription"],
    }
    failed = {
        "failed only in an edge case": counts["edge"],
        "needed a correction that changes the result": counts["result"],
        "did not replicate in our experiments": counts["not reproduced"],
    }
    undecided = {
        "remained undecided": counts["inconclusive"],
        "could not be tested on the paper's data": counts["untestable"],
        "had no verdict in this partial build": counts[NOT_RUN],
    }
    sentences = [markup.counted(sum((held | failed | undecided).values()), "claim")]
    openings = iter(["Of these,", "Another", "Finally,"])
    for fates in (held, failed, undecided):
        if parts := [f"{count} {fate}" for fate, count in fates.items() if count]:
            listed = ", and ".join(", ".join(parts).rsplit(", ", 1))
            sentences.append(f"{next(openings)} {listed}")
    return ". ".join(sentences)


def count_entries(claims: Collection[Claim]) -> str:
    """Say why the scoreboard has more entries than the papers have claims."""
    of_papers = [claim for claim in claims if claim.paper != "lf"]
    unchecked = sum(claim.verdict in _NOTHING_TO_CHECK for claim in of_papers)
    return (
        f"The scoreboard has {len(claims)} entries: the {len(of_papers) - unchecked} claims of "
        f"the two papers, {unchecked} definitions and figures from the papers that need no "
        f"check, and {len(claims) - len(of_papers)} claims from our own further studies."
    )


def kinds_of_check(entry: Entry) -> set[str]:
    """Say whether a claim, or its repair, passed symbolic checks, numerical ones or both."""
    passed = (item for item in entry["evidence"] if item["holds"])
    return {"symbolic" if item.get("symbolic") else "numerical" for item in passed}


def count_changes(claims: Iterable[Claim]) -> str:
    """Say how many experiments changed after a first result, and how many had other seeds."""
    experiments = [claim for claim in claims if claim.experimental]
    revised = sum(bool(claim.revised) for claim in experiments)
    extended = sum(bool(claim.extended) and not claim.revised for claim in experiments)
    reseeded = sum(claim.seeds()[1] > 1 for claim in experiments)
    return (
        f"In the whole book, we test {len(experiments)} claims by experiment. Some of these "
        f"claims come from the papers, and the rest are our own. For {revised} of them, we "
        f"changed the criterion or the protocol after we had seen a first result. For another "
        f"{extended}, we kept the criterion but added runs or data sets. "
        "A separate weakness is that a whole experiment can depend on its random seed. "
        f"We tried other seeds for only {reseeded} of the {len(experiments)} claims."
    )


class Scoreboard:
    """The MyST for the pages that list claims."""

    def __init__(self, claims: Mapping[str, Claim], built: Mapping[str, Any]) -> None:
        self._claims = claims
        self._entries: dict[str, Entry] = {entry["id"]: entry for entry in built["claims"]}

    def snippets(self) -> dict[str, str]:
        """Return each `{{ name }}` that a page may quote."""
        of_papers = [claim for claim in self._claims.values() if claim.paper != "lf"]
        found = {
            "tally": in_words([self._entries[c.id] for c in of_papers]),
            "entries": count_entries(self._claims.values()),
            "seeds": self._seeds(),
            "changes": count_changes(self._claims.values()),
        }
        for paper in ("fr", "zb", "lf"):
            claims = [claim for claim in self._claims.values() if claim.paper == paper]
            found[f"tally-{paper}"] = in_words([self._entries[claim.id] for claim in claims])
            found[f"bar-{paper}"] = self._bar(claims)
            found[f"scoreboard-{paper}"] = self._table(claims, paper)
            found[f"map-{paper}"] = self._map(claims)
        lists = {
            "results": ["result corrected"],
            "edges": [CORRECTIONS["edge"]],
            "misprints": [CORRECTIONS["misprint"], CORRECTIONS["transcription"]],
            "not-reproduced": ["not reproduced"],
            "undecided": ["inconclusive", UNTESTABLE],
        }
        for name, verdicts in lists.items():
            claims = [claim for claim in of_papers if self._shown(claim) in verdicts]
            found[f"list-{name}"] = self._list(claims)
        rejected = [c for c in self._claims.values() if self._shown(c) == "rejected"]
        return found | {"list-rejected": self._list(rejected)}

    def search_index(self) -> list[dict[str, str]]:
        """Return what the site's search needs to find a claim."""
        return [
            {
                "id": c.id,
                "source": c.source,
                "year": _YEARS.get(c.paper, ""),
                "statement": c.statement,
                "verdict": self._shown(c),
                "row": _row(c),
            }
            for c in self._claims.values()
        ]

    def _shown(self, claim: Claim) -> str:
        return claim.shown(self._entries[claim.id]["verdict"])

    def _standing(self, claim: Claim) -> str:
        return markup.standing(claim, self._entries[claim.id]["verdict"])

    def _place(self, claim: Claim) -> str:
        link = f"[{claim.source}]({self._target(claim)})"
        return markup.marked_if_fragile(link, claim, self._entries[claim.id]["verdict"])

    def _target(self, claim: Claim) -> str:
        ruled = self._entries[claim.id]["verdict"] != NOT_RUN
        return f"#{anchor(claim.id)}" if ruled else f"../notebooks/{claim.chapter}.ipynb"

    def _list(self, claims: Sequence[Claim]) -> str:
        return "\n".join(map(self._item, claims)) or "None in this build."

    def _item(self, claim: Claim) -> str:
        lines = [f"- {self._place(claim)}: {claim.short or claim.statement}"]
        if claim.note:
            lines.append(f"*We find:* {claim.note}")
        # Where we contradict a paper's experiment, we give the figure as well as the note.
        if self._shown(claim) == "not reproduced" or not claim.note:
            (deciding,) = markup.deciding(self._entries[claim.id]["evidence"])
            lines.append(f"*Evidence:* {deciding['summary']}.")
        if claim.to_settle:
            lines.append(f"*What would settle the question:* {claim.to_settle}")
        return "<br>".join(lines)

    def _bar(self, claims: Sequence[Claim]) -> str:
        counts = Counter(map(self._shown, claims))
        return render("bar", counts={v: counts[v] for v in _ORDER if counts[v]})

    def _line(self, claim: Claim) -> dict[str, Any]:
        """Return all that a template shows of a claim."""
        return {
            "claim": claim,
            "anchor": _row(claim),
            "standing": self._standing(claim),
            "target": self._target(claim),
            "details": _details(claim, self._entries[claim.id]),
            "checks": kinds_of_check(self._entries[claim.id]),
        }

    def _table(self, claims: Sequence[Claim], paper: str) -> str:
        return render("scoreboard", paper=paper, rows=map(self._line, claims))

    def _map(self, claims: Sequence[Claim]) -> str:
        numbered = [claim for claim in claims if _NUMBERED.match(claim.id)]
        places: list[tuple[dict[str, Any], list[dict[str, Any]]]] = []
        for claim in sorted(numbered, key=lambda claim: (_place_in_paper(claim), claim.id)):
            # A table's parts go in its own row.
            if places and claim.id.startswith(f"{places[-1][0]['claim'].id}."):
                places[-1][1].append(self._line(claim))
            else:
                places.append((self._line(claim), []))
        return render("map", places=places)

    def _seeds(self) -> str:
        """Draw a mark for each seed of each experiment, the least stable first."""
        verdicts = {
            name: [self._claims[name].verdict, *others]
            for name, others in seed_verdicts().items()
            if name in self._claims and others
        }

        def stability(name: str) -> tuple[float, str]:
            own = verdicts[name]
            return own.count(own[0]) / len(own), name

        ranked = [(name, verdicts[name]) for name in sorted(verdicts, key=stability)]
        return render("seeds", experiments=ranked)


def _place_in_paper(claim: Claim) -> tuple[str, int]:
    kind, number = _NUMBERED.findall(claim.id)[0]
    return kind, int(number)


def _row(claim: Claim) -> str:
    return f"row-{claim.id.replace('.', '-')}"


def _details(claim: Claim, entry: Entry) -> list[str]:
    """Return the lines in the fold of a claim's row."""
    lines = [f"*The exact claim:* {claim.statement}"] if claim.short else []
    if claim.note:
        lines.append(f"*Our note:* {claim.note}")
    lines += markup.outcome(claim, entry)
    lines += markup.details(claim, entry)[1]
    if claim.printed:
        lines.append("*Values in the paper*")
    return lines + [f"{name}: {_values(value)}" for name, value in claim.printed.items()]


def _values(printed: object) -> str:
    if isinstance(printed, dict):
        return "; ".join(
            f"{key} ({_values(value)})"
            if isinstance(value, dict)
            else f"{key}: {_values(value)}"
            for key, value in printed.items()
        )
    return ", ".join(map(_values, printed)) if isinstance(printed, list) else str(printed)
