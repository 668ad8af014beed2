import json

import numpy as np
import pytest
import sympy as sp

from linfuse.companion.chapter import Chapter
from linfuse.companion.evidence import (
    Below,
    Close,
    Identity,
    Interval,
    NonNegative,
    Replicates,
    Simulation,
    Within,
)
from linfuse.companion.ledger import Claim, audit, read_ledger, rule
from linfuse.companion.sources import BuildError, chapters

x = sp.Symbol("x", real=True)
TRUE, FALSE = Close("", 1, 1), Close("", 1, 1.001)
AGREES, UNCLEAR, DISAGREES = (Within("", Interval.around(m, 1), above=0) for m in (2, 0, -2))


@pytest.mark.parametrize(
    ("evidence", "holds"),
    [
        (Identity("", (x + 1) ** 2, x**2 + 2 * x + 1), True),
        (Identity("", sp.Matrix([x, x]), sp.Matrix([x, 1])), False),
        (NonNegative("", x**2 - 2 * x + 1), True),
        (NonNegative("", x**2 - 1), False),
        (Below("", [1, 2], 2), False),
        (Below("", [1, 2], 2, or_equal=True), True),
        (Simulation("", np.tile([0, 2], 5000), 1.04), True),
        (Simulation("", np.tile([0, 2], 5000), 1.06), False),
        (Replicates("", Interval.around(2, 1), Interval.around(3, 0.5)), True),
        (Replicates("", Interval.around(1, 2), Interval.around(3, 0.5)), None),
        (Replicates("", Interval.around(1, 1), Interval.around(3, 0.5)), False),
    ],
)
def test_evidence_can_fail(evidence, holds):
    assert evidence.holds is holds


@pytest.mark.parametrize("values", [[], [np.nan]])
def test_empty_or_nan_evidence_is_no_counterexample(values):
    with pytest.raises(ValueError):
        Close("", values, 1)


def test_an_interval_by_hand():
    assert Interval.of([1, 2, 3]) == pytest.approx((2, -0.484138, 4.484138))


@pytest.mark.parametrize(
    ("evidence", "repair", "verdict"),
    [
        ([TRUE], [], "confirmed"),
        ([TRUE, FALSE], [], "failed"),
        ([FALSE], [TRUE], "corrected"),
        ([FALSE], [FALSE], "failed"),
        ([TRUE], [TRUE], "confirmed"),
        ([AGREES], [], "consistent"),
        ([AGREES, UNCLEAR], [], "inconclusive"),
        ([UNCLEAR, DISAGREES], [], "not reproduced"),
        ([AGREES, FALSE], [], "failed"),
    ],
)
def test_verdicts(evidence, repair, verdict):
    assert rule(evidence, repair) == verdict


@pytest.mark.parametrize("evidence", [(), (True,), ("confirmed",)])
def test_a_chapter_cannot_hand_in_a_verdict(evidence):
    with pytest.raises(TypeError, match="fr.eq2"):
        Chapter(0, 1).check("fr.eq2", *evidence)


def audited(recorded, computed, own_settings):
    record = {"id": "lf.x", "computed": computed, "evidence": []}
    return audit("01", [record], {"lf.x": Claim("lf.x", "01", "", recorded)}, own_settings)


def test_an_experiment_is_enforced_only_at_the_default_settings():
    assert "lf.x" in audited("consistent", "not reproduced", own_settings=True)[0]
    assert audited(["consistent", "inconclusive"], "consistent", own_settings=False) == []
    for computed in ("not reproduced", "not run"):
        with pytest.raises(BuildError, match="01: claim lf.x"):
            audited("consistent", computed, own_settings=False)
    with pytest.raises(BuildError, match="01: claim lf.x"):
        audited("confirmed", "failed", own_settings=True)


def test_a_verdict_that_changes_with_the_seed_is_shown_as_inconclusive():
    assert (
        Claim("lf.x", "01", "", ["consistent", "inconclusive"]).shown("consistent")
        == "inconclusive"
    )


def test_the_ledger_covers_both_papers():
    counts = {"fr.eq": 12, "fr.fig": 5, "fr.table": 2, "zb.eq": 16, "zb.fig": 4, "zb.table": 2}
    wanted = {f"{kind}{n + 1}" for kind, count in counts.items() for n in range(count)}
    assert wanted <= read_ledger().keys()


@pytest.mark.parametrize("path", chapters().values(), ids=chapters())
def test_a_chapter_is_stored_clean_and_has_exercises(path):
    cells = json.loads(path.read_bytes())["cells"]
    tags = [tag for cell in cells for tag in cell["metadata"].get("tags", [])]
    assert not any(cell.get("outputs") for cell in cells)
    assert tags.count("parameters") == 1
    assert 2 <= tags.count("exercise") <= 3
