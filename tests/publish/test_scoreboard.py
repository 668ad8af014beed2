"""Asking the scoreboard questions, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from linfuse.companion.ledger import read_ledger
from linfuse.publish.pages import anchor

pytestmark = pytest.mark.slow
CLAIMS = read_ledger()
FAILED = ("corrected", "not reproduced")


def listed(page):
    return page.locator(".scoreboard tbody tr:visible td:first-child a code").all_inner_texts()


def test_one_click_leads_to_all_that_did_not_hold(page, site, report):
    page.goto(f"{site}book/index.html")
    page.locator("article").get_by_role("link", name="what did not hold").first.click()
    section = page.locator("section#what-did-not-hold")
    expect(section.locator("h2")).to_be_in_viewport()
    links = section.locator("li a[href*='#claim-']").evaluate_all("all => all.map(a => a.hash)")
    assert sorted(links) == sorted(
        f"#claim-{claim['id'].replace('.', '-')}"
        for claim in report["claims"]
        if claim["verdict"] in FAILED
    )


def test_a_miss_gives_its_numbers_and_its_fragility_wherever_it_is_listed(page, site, report):
    missed = [
        c for c in report["claims"] if c["verdict"] == "not reproduced" and c["id"][:3] != "lf."
    ]
    assert missed
    for name in ("report", "scoreboard"):
        page.goto(f"{site}book/{name}.html")
        for claim in missed:
            link = f"a[href$='#{anchor(claim['id'])}']"
            item = page.locator(f"li:has({link}):not(:has(.grounds))").first.inner_text()
            said = next(e["summary"] for e in claim["evidence"] if e["holds"] is False)
            assert all(number in item for number in re.findall(r"\d+\.\d+", said))
            assert ("fragile" in item) == claim["fragile"]


def test_each_headline_links_to_its_verdicts_in_plain_words(page, site, report):
    page.goto(f"{site}book/index.html")
    assert re.findall(r"\b(?:fr|zb|lf)\.[a-z]\S*", page.locator("article").inner_text()) == []
    findings = {tuple(map(anchor, f["claims"])): f for f in report["findings"].values()}
    claims = {claim["id"]: claim for claim in report["claims"]}
    shown = page.locator("article small.grounds").all()
    assert shown
    for grounds in shown:
        links = grounds.locator("a").evaluate_all("links => links.map(a => a.hash.slice(1))")
        rests_on = [claims[name] for name in findings[tuple(links)]["claims"]]
        text = grounds.inner_text()
        assert text.count("fragile") == sum(claim.get("fragile", 0) for claim in rests_on)
        assert text.count("inconclusive") == sum(
            c["verdict"] == "inconclusive" for c in rests_on
        )


def test_the_filters_combine(page, site, report):
    page.goto(f"{site}book/scoreboard.html")
    page.select_option("select[name=verdict]", label="did not hold")
    failed = [c["id"] for c in report["claims"] if c["verdict"] in FAILED]
    assert any(name.startswith("lf.") for name in failed)
    assert sorted(listed(page)) == sorted(failed)
    page.select_option("select[name=paper]", label="Zanda et al.")
    assert sorted(listed(page)) == sorted(name for name in failed if name.startswith("zb."))
    page.fill("input[name=words]", "ZB.TABLE2.wine 16.2")
    assert listed(page) == ["zb.table2.wine"]
    expect(page.locator(".filters output")).to_contain_text(f"1 of {len(CLAIMS)} entries")
    gain = read_ledger()["zb.table2.wine"].printed["M = 10, H = 3"]["gain"]
    expect(page.locator("tbody tr:visible")).to_contain_text(f", {gain},")


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("zb.table2.wine", "zb.table2.wine"),
        ("Wine Table 2", "zb.table2.wine"),
        ("lf.census.eq9", "lf.census.eq9"),
        *((words, "fr.eq9") for words in ("Eq.9", "Eq. (9)", "FR9", "fr-9", "eqn 9")),
    ],
)
def test_the_claim_that_was_asked_for_comes_first(page, site, words, first):
    page.goto(f"{site}book/scoreboard.html")
    page.fill("input[name=words]", words)
    assert listed(page)[0] == first
    page.fill("input[name=words]", "")
    assert listed(page) == sorted(CLAIMS, key=lambda name: ("fr", "zb", "lf").index(name[:2]))


@pytest.mark.parametrize("width", [360, 1400])
def test_a_link_in_the_contents_works_under_a_filter(page, site, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{site}book/scoreboard.html?words=boldness")
    if width == 360:
        page.locator("button.secondary-toggle:visible").first.click()
    page.locator("a.nav-link[href='#undecided']:visible").click()
    expect(page.locator("#undecided h2")).to_be_in_viewport()
    assert page.url.endswith("scoreboard.html#undecided")


def test_without_scripts_every_row_is_there_with_its_link(browser, site):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site}book/scoreboard.html#row-fr-eq9")
        assert sorted(listed(page)) == sorted(CLAIMS)
        assert page.locator(".scoreboard .row-link[id]").count() == len(CLAIMS)
        expect(page.locator("tr:has(:target)")).to_contain_text("fr.eq9")
        expect(page.locator(".filters")).to_be_hidden()


def test_on_a_phone_a_verdict_heads_its_own_claim(page, site):
    page.goto(f"{site}book/scoreboard.html")
    row = page.locator("tr:has(#row-fr-eq9)")
    badge, name = (row.locator(part).first.bounding_box() for part in (".verdict", "a code"))
    assert abs(badge["y"] - name["y"]) < badge["height"]
    assert row.evaluate("row => parseFloat(getComputedStyle(row).borderTopWidth)") > 0


def test_the_papers_tally_leaves_out_our_own_claims(page, site):
    page.goto(f"{site}book/index.html")
    count = sum(
        not name.startswith("lf.") and claim.verdict not in ("definition", "redrawn")
        for name, claim in CLAIMS.items()
    )
    expect(page.locator("article")).to_contain_text(f"We checked {count} claims")
    explained = f"{len(CLAIMS)} entries: the {count} claims of the two papers"
    expect(page.locator("article")).to_contain_text(explained)


def test_the_map_gives_each_row_of_table_2(page, site, report):
    page.goto(f"{site}book/map.html")
    row = page.locator("tr:has(a[href$='#claim-zb-table2'])")
    for name in ("Phoneme", "Wine", "Heart"):
        claim = CLAIMS[f"zb.table2.{name.lower()}"]
        expect(row).to_contain_text(f"{name}: {claim.shown(claim.verdict)}")


def test_the_least_stable_verdicts_come_first(page, site):
    page.goto(f"{site}book/checks.html")
    counts = page.locator("#other-seeds td:last-child").all_inner_texts()
    shares = [int(same) / int(count) for same, _, count in map(str.split, counts)]
    assert len(set(shares)) > 1 and shares == sorted(shares)


def test_a_changed_test_is_flagged_in_its_row_and_explained_in_the_fold(page, site):
    page.goto(f"{site}book/scoreboard.html")
    flagged = page.locator(".scoreboard tr:has(summary:has-text('changed after'))")
    ids = flagged.locator("td:first-child a code").all_inner_texts()
    assert sorted(ids) == sorted(name for name, claim in CLAIMS.items() if claim.revised)
    row = flagged.first
    assert "Changed after we saw" not in row.inner_text()
    row.locator("summary").click()
    assert "Changed after we saw" in row.inner_text()


def test_every_check_is_on_the_scoreboard_and_one_click_shows_them_all(page, site, report):
    page.goto(f"{site}book/scoreboard.html")
    row = page.locator("tr:has(#row-zb-table2-wine)")
    assert "16.2" not in row.inner_text()
    page.get_by_label("Open all the details").check()
    assert "16.2" in row.inner_text()
    shown = page.locator(".scoreboard").all_inner_texts()
    marks = sum(len(re.findall(r"^[✓✗?≈] (?!Further)", text, re.MULTILINE)) for text in shown)
    assert marks == sum(len(claim["evidence"]) for claim in report["claims"])


def test_a_link_to_a_row_opens_its_evidence(page, site):
    page.goto(f"{site}book/scoreboard.html#row-zb-table2-wine")
    expect(page.locator(".scoreboard details[open]")).to_have_count(1)
    expect(page.locator("tr:has(:target) details[open]")).to_contain_text("16.2")
