"""What a notebook uses to hand in evidence and to show figures and tables.

Each output is readable as it stands, in JupyterLab, and also carries a record from which
the build makes the book's page.
"""

import ast
import base64
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure

from linfuse import datasets
from linfuse.companion import markup, style, tables
from linfuse.companion.evidence import Evidence, Interval
from linfuse.companion.ledger import NOT_RUN, Claim, read_ledger, rule
from linfuse.companion.records import Estimate, Line, Ruling
from linfuse.companion.sources import RECORD, check_settings
from linfuse.store.jobs import Experiment


class Chapter:
    """The object through which a notebook runs its experiments and shows its results.

    `scale` multiplies the sizes of the experiments. If `scale` is below 1, the experiments get
    no verdicts.
    """

    def __init__(self, seed: int, scale: float) -> None:
        check_settings(seed, scale)
        self._seed, self._scale = seed, scale
        self._claims = read_ledger()
        self._rulings: dict[str, Ruling] = {}
        style.use()

    def data_sets(self, *names: str) -> dict[str, tuple[Any, Any]]:
        """Load data sets that come with linfuse, as a dict of (features, labels) by name."""
        return {name: datasets.load(name.lower()) for name in names}

    def refuse_unknown_parameters(self) -> None:
        """Raise ValueError if the notebook was run with an unknown parameter.

        Notebooks are run by the tool papermill. Each parameter that is passed to papermill must
        be defined in the notebook's parameters cell.
        """
        cells = getattr(get_ipython(), "user_ns", {}).get("In", [])
        for before, cell in zip(cells, cells[1:]):
            if cell.startswith("# Parameters\n"):
                known, given = (
                    [
                        ast.unparse(line.targets[0])
                        for line in ast.parse(code).body
                        if isinstance(line, ast.Assign)
                    ]
                    for code in (before, cell)
                )
                if unknown := set(given) - set(known):
                    raise ValueError(
                        f"There is no parameter {min(unknown)!r}, only {', '.join(known)}."
                    )

    def size(self, full: int, least: int = 3) -> int:
        """Multiply a number of runs, draws or epochs by the chapter's `scale`."""
        return max(least, round(full * self._scale))

    def compute(
        self, function: Callable[..., Any], jobs: Iterable[Any], tolerance: float = 1e-6
    ) -> pd.DataFrame:
        """Call ``function(*job)`` for each job, and return all the results as one table.

        Your function must take numbers or text as its arguments. It must return a table, a list
        of dicts or one dict, whose cells are numbers, text or arrays. The combined table has an
        extra column for each of your function's arguments.

        Results that earlier runs stored are reused. As a check, a sample of the stored jobs is
        run again. The argument `tolerance` limits how far a new result may differ from the
        stored one. For example, 0.02 allows the numbers in each column to change by 2% on
        average. A job's result is stored only if all its code comes from the notebook, from
        linfuse or from installed libraries.
        """
        table, account = Experiment(function, jobs, self._seed, self._scale).results(tolerance)
        text = f"`{function.__name__}`: {markup.runs(account)}"
        record = {"kind": "runs", "markdown": text, **account}
        display({"text/markdown": text, RECORD: record}, raw=True)
        return table

    def printed(self, claim: str) -> dict[str, Any]:
        """Return the values that the paper prints for a claim."""
        return self._claim(claim).printed

    def check(
        self,
        claim: str,
        *evidence: Evidence,
        repair: Sequence[Evidence] = (),
        pin: Sequence[pd.DataFrame | Mapping[str, Interval]] = (),
    ) -> None:
        """Compute and show a verdict.

        Pass the claim's id, and then the checks of the claim as it was stated. If the claim is
        wrong, also pass the checks of a corrected statement, as a list in ``repair=``.

        Each check of an experiment has a confidence interval. The build records these
        intervals, and fails if they later change. To record other intervals too, pass a list in
        ``pin=``. Each item can be a table, which is only recorded. It can also be a dict of
        intervals, which is both recorded and shown under the verdict.
        """
        if not evidence or not all(isinstance(item, Evidence) for item in (*evidence, *repair)):
            raise TypeError(f"Claim {claim} needs evidence from linfuse.companion.evidence.")
        computed = rule(evidence, repair)
        if self._scale < 1 and computed != "failed" and any(e.experimental for e in evidence):
            computed, evidence, pin = NOT_RUN, (), ()
        lines = []
        for item in (*evidence, *repair):
            lines.append(Line(summary=item.summary, holds=item.holds, repair=item in repair))
            lines[-1]["symbolic"] = item.symbolic
            if item.controls:
                lines[-1]["controls"] = item.controls
        named = [(item.label, item.estimate) for item in evidence if item.estimate]
        beside = []
        for more in pin:
            if isinstance(more, pd.DataFrame):
                named += tables.intervals_in(more).items()
            else:
                named += more.items()
                beside += [f"{label}: {interval}" for label, interval in more.items()]
        if len(dict(named)) < len(named):
            raise ValueError(f"Claim {claim} has two estimates with one label.")
        estimates = [
            Estimate(label=label, mean=at.mean, low=at.low, high=at.high, n=at.n)
            for label, at in named
        ]
        self._announce(claim, computed, lines, estimates, beside)

    def verdict(self, claim: str) -> str:
        """Return a claim's verdict in this run, marked "(fragile)" if other seeds disagree."""
        recorded, computed = self._claim(claim), self._rulings[claim]["computed"]
        shown = recorded.shown(computed)
        return f"{shown} (fragile)" if recorded.is_fragile(computed) else shown

    def define(self, *claims: str) -> None:
        """Give these claims the verdict "definition", which means that they need no check."""
        for claim in claims:
            self._announce(claim, "definition")

    def figure(
        self, figure: Figure, name: str, caption: str, alt: str, redraws: str = ""
    ) -> None:
        """Show a figure.

        If it redraws a figure from a paper, set `redraws` to that figure's id in
        ``book/claims.toml``.
        """
        if not any(ax.has_data() for ax in figure.axes):
            raise ValueError(f"Figure {name} is empty.")
        svg = io.StringIO()
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
        plt.close(figure)
        data = base64.b64encode(svg.getvalue().encode()).decode()
        html = (
            f'<figure><img src="data:image/svg+xml;base64,{data}" alt="{escape(alt)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )
        record = {"name": name, "caption": caption, "alt": alt, "file": svg.getvalue()}
        display({"text/html": html, RECORD: {"kind": "figure", **record}}, raw=True)
        if redraws:
            self._announce(redraws, "redrawn")

    def table(
        self, table: pd.DataFrame, name: str, caption: str, digits: int | None = 2
    ) -> None:
        """Show a table, whose cells may be numbers, text or intervals.

        With `digits=None`, each interval is rounded as it is in a verdict or a finding.
        """
        markdown = tables.as_markdown(table, digits)
        text = f"{markdown}\n\n*{caption}*"
        record = {
            "name": name,
            "caption": caption,
            "markdown": markdown,
            "keys": table.index.nlevels,
            "file": tables.as_csv(table, digits),
        }
        display({"text/markdown": text, RECORD: {"kind": "table", **record}}, raw=True)

    def download(self, table: pd.DataFrame, name: str, caption: str) -> None:
        """Offer a table that is too long to show. In a notebook, only its caption appears."""
        file = table.to_csv(index=False, lineterminator="\n")
        record = {"kind": "download", "name": name, "caption": caption, "file": file}
        display({"text/markdown": caption, RECORD: record}, raw=True)

    def read_out(self, text: str, /, *conditions: Any, **named: Any) -> None:
        """Show a sentence about the results, which is true only if all the conditions hold.

        Name each condition after the statement that it checks, as in
        ``read_out("The error falls.", error_falls=after < before)``. If a condition fails, a
        note after the sentence names it, and the book's own build fails.
        """
        record = {"kind": "sentence", **_guarded(text, conditions, named)}
        display({"text/markdown": record["markdown"], RECORD: record}, raw=True)

    def finding(
        self,
        name: str,
        text: str,
        *conditions: Any,
        headline: str = "",
        claims: Sequence[str] = (),
        **named: Any,
    ) -> None:
        """Show a conclusion that other pages can quote.

        For example, if `name` is "finding-gain", a page quotes the conclusion by writing
        ``{{ finding-gain }}``.

        List the ids of the supporting claims in the argument `claims`. Every quotation then
        links to their verdicts. The order of the links is chosen automatically.

        Also pass the conditions that must hold for `text` to be true. Give each one as a
        keyword argument, such as ``error_falls=after < before``.
        """
        if unruled := [claim for claim in claims if claim not in self._rulings]:
            raise ValueError(f"Finding {name} rests on {unruled[0]}, which has no verdict yet.")
        grounds = sorted(
            (self._rulings[claim] for claim in claims), key=lambda r: _lacks(r, text)
        )
        record = {
            "kind": "finding",
            "name": name,
            "headline": headline,
            **_guarded(text, conditions, named),
            # A list, because saving a notebook sorts the keys of a dict.
            "claims": [[ruling["id"], ruling["computed"]] for ruling in grounds],
        }
        display(
            {"text/markdown": markup.finding(record, self._claims), RECORD: record}, raw=True
        )

    def _claim(self, name: str) -> Claim:
        if name not in self._claims:
            raise KeyError(f"Claim {name} is not in the ledger.")
        return self._claims[name]

    def _announce(
        self,
        name: str,
        computed: str,
        evidence: Sequence[Line] = (),
        estimates: Sequence[Estimate] = (),
        beside: Sequence[str] = (),
    ) -> None:
        ruling = self._rulings[name] = Ruling(
            id=name,
            computed=computed,
            evidence=[*evidence],
            estimates=[*estimates],
            beside=[*beside],
        )
        text = markup.verdict(self._claim(name), ruling, separator=" · ")
        quoted = "\n".join(f"> {line}" for line in text.splitlines())
        display({"text/markdown": quoted, RECORD: {"kind": "claim", **ruling}}, raw=True)


def _lacks(ruling: Ruling, text: str) -> list[bool]:
    """Say, for each number in the text, whether the verdict leaves it out."""
    lines = [*(item["summary"] for item in ruling["evidence"]), *ruling["beside"]]
    shown = _numbers(" ".join(lines))
    return [number not in shown for number in _numbers(text)]


def _numbers(text: str) -> list[str]:
    """Return the digits of each decimal, percentage and interval's end. 62% matches 0.62."""
    found = re.findall(r"\d+\.\d+|\d+(?=%(?! interval)| to |\))", text)
    return [number.replace(".", "").lstrip("0") for number in found]


def _guarded(text: str, unnamed: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """Return a sentence as it is to be shown, with the names of its conditions that fail."""
    conditions = {f"condition {at}": holds for at, holds in enumerate(unnamed, 1)}
    conditions |= {f"“{name.replace('_', ' ')}”": holds for name, holds in named.items()}
    failed = [name for name, holds in conditions.items() if not np.all(holds)]
    if failed:
        text += (
            f" *(This text describes the book's run. In this run, {failed[0]} does not hold.)*"
        )
    return {"markdown": text, "failed": failed}
