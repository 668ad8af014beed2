from contextlib import nullcontext

import numpy as np
import pytest
import sympy as sp

from linfuse._home import BuildError
from linfuse.companion.chapter import Chapter
from linfuse.companion.evidence import (
    Below,
    Close,
    Identity,
    Interval,
    NonNegative,
    Plausible,
    Simulation,
    Within,
)
from linfuse.companion.ledger import VERDICTS, Claim, audit, read_ledger, rule

x = sp.Symbol("x", real=True)
TRUE, FALSE = Close("", 1, 1), Close("", 1, 1.001)
AGREES, UNCLEAR, DISAGREES = (Within("", Interval.around(m, 1), above=0) for m in (2, 0, -2))


@pytest.mark.parametrize(
    ("evidence", "holds"),
    [
        (Identity("", (x + 1) ** 2, x**2 + 2 * x + 1), True),
        (Identity("", sp.Matrix([x, x]), sp.Matrix([x, 1])), None),
        (NonNegative("", x**2 - 2 * x + 1), True),
        (NonNegative("", x**2 - 1), None),
        (Below("", [1, 2], 2), False),
        (Below("", [1, 2], 2, or_equal=True), True),
        (Simulation("", np.tile([0, 2], 5000), 1.04), True),
        (Simulation("", np.tile([0, 2], 5000), 1.06), False),
        (Plausible("", 2.9, Interval.around(2, 1)), True),
        (Plausible("", 3.1, Interval.around(2, 1)), False),
    ],
)
def test_evidence_can_fail(evidence, holds):
    assert evidence.holds is holds


@pytest.mark.parametrize("values", [[], [np.nan]])
def test_empty_or_nan_evidence_is_no_counterexample(values):
    with pytest.raises(ValueError):
        Close("", values, 1)


@pytest.mark.parametrize(
    ("evidence", "repair", "verdict"),
    [
        ([TRUE], [], "confirmed"),
        ([TRUE, FALSE], [], "failed"),
        ([FALSE], [TRUE], "corrected"),
        ([FALSE], [FALSE], "failed"),
        ([Identity("", x, 1)], [TRUE], "failed"),
        ([NonNegative("", x), FALSE], [TRUE], "failed"),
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
    for computed in ("not reproduced", "not run"):
        with pytest.raises(BuildError, match="01: claim lf.x"):
            audited("consistent", computed, own_settings=False)
    with pytest.raises(BuildError, match="01: claim lf.x"):
        audited("confirmed", "failed", own_settings=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mean": 2.04}, None),
        ({"mean": 2.2}, r"lf.x moved[\s\S]*'Gain' is 2.2 .* the record has 2 "),
        ({"low": 0.5}, "'Gain' is 2 .0.5 to"),
        ({"n": 5}, "n = 5"),
        ({"label": "Loss"}, "'Loss' is not on record"),
    ],
)
def test_an_estimate_may_move_only_within_its_tolerance(change, message):
    pinned = {"label": "Gain", "mean": 2, "low": 1, "high": 3, "n": 10}
    record = {"id": "lf.x", "computed": "consistent", "estimates": [pinned | change]}
    facts = "01", [record], {"lf.x": Claim("lf.x", "01", "", "consistent", tolerance=0.05)}
    assert len(audit(*facts, True, {"lf.x": [pinned]})) == bool(message)
    with pytest.raises(BuildError, match=message) if message else nullcontext():
        audit(*facts, False, {"lf.x": [pinned]})


@pytest.fixture
def read_claim(tmp_path, monkeypatch):
    def read(fields):
        for folder in ("book", "notebooks"):
            (tmp_path / folder).mkdir()
        (tmp_path / "notebooks/01.ipynb").touch()
        entry = f'["lf.x"]\nchapter = "01"\nstatement = ""\n{fields}'
        (tmp_path / "book/claims.toml").write_text(entry)
        monkeypatch.setenv("LINFUSE_BOOK", str(tmp_path))
        return read_ledger()["lf.x"]

    return read


@pytest.mark.parametrize(
    ("fields", "allowed"),
    [
        ('verdict = "true"', "confirmed, .*supported, rejected"),
        ('verdict = ["consistent", "inconclusive"]', "confirmed, "),
        ('verdict = "corrected"', "result, edge"),
        ('verdict = "confirmed"\ncorrection = "misprint"', "result, edge"),
    ],
)
def test_a_refused_verdict_or_correction_gets_the_allowed_words(read_claim, fields, allowed):
    with pytest.raises(BuildError, match=f"claim lf.x: .*one of: {allowed}"):
        read_claim(fields)


@pytest.mark.parametrize(
    "word", ["supported", "rejected", "misprint corrected", "cannot be tested on these data"]
)
def test_the_ledger_accepts_the_words_that_readers_see(read_claim, word):
    claim = read_claim(f'verdict = "{word}"')
    assert claim.verdict in VERDICTS and claim.shown(claim.verdict) == word


def test_the_ledger_covers_both_papers():
    counts = {"fr.eq": 12, "fr.fig": 5, "fr.table": 2, "zb.eq": 16, "zb.fig": 4, "zb.table": 2}
    wanted = {f"{kind}{n + 1}" for kind, count in counts.items() for n in range(count)}
    assert wanted <= read_ledger().keys()
