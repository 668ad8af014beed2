"""Reading the site: its pages, search, explorers and keyboard."""

import io
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

pytestmark = pytest.mark.slow
REPOSITORY = Path(__file__).parents[2]
BUILD = REPOSITORY / "_build"
PAGES = re.findall(r"(?:root|file): (\S+)", (REPOSITORY / "_toc.yml").read_text())
EXPLORERS = [
    path.stem
    for path in sorted((REPOSITORY / "notebooks").glob("*.ipynb"))
    if b"explorer.show" in path.read_bytes()
]


@pytest.mark.parametrize("name", PAGES)
def test_a_page(page, site, name):
    page.goto(f"{site}{name}.html")
    page.evaluate("window.MathJax?.startup?.promise")
    page.evaluate("document.querySelectorAll('details.solution').forEach(d => d.open = true)")
    assert page.locator("article .math:not(:has(mjx-container)), mjx-merror").count() == 0
    assert page.locator("mjx-container [style*='color: red']").count() == 0
    prose = page.evaluate(
        """() => { const copy = document.querySelector('article').cloneNode(true);
                   copy.querySelectorAll('pre, code, script, .math, .sig, dt')
                       .forEach(e => e.remove());
                   return copy.textContent; }"""
    )
    assert re.findall(r".{0,20}(?:\$|\{\{|:::|\*\*).{0,20}", prose) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert (
        page.evaluate(
            "[...document.images].filter(i => !i.naturalWidth || !i.alt).map(i => i.src)"
        )
        == []
    )
    # A cell's stray figure, object or warning.
    assert page.locator(".cell_output img, .cell_output .stderr").count() == 0
    assert " at 0x" not in page.locator("article").inner_text()
    assert not re.search(r"(Fig\.|Table) \d+\s+(Figure|Table) \d", prose)
    expect(page.locator("footer").get_by_role("link", name="Cite, source")).to_have_count(1)
    assert page.evaluate("'Bokeh' in window") == (page.locator(".explorer").count() > 0)
    if name.startswith("notebooks") and "-on-your-data" not in name:
        assert (
            page.locator(".exercise").count() == page.locator("details.solution").count() >= 1
        )
    for link in set(page.evaluate("[...document.links].map(a => a.href)")):
        if link.startswith("http://127.0.0.1"):
            address = urlsplit(link)
            target = BUILD / unquote(address.path)[1:]
            assert link.startswith(site) and target.is_file(), link
            assert not address.fragment or f'id="{address.fragment}"' in target.read_text(), (
                link
            )


def test_the_phone_menu_leads_to_a_chapter(page, site):
    page.goto(site)
    page.locator("button.primary-toggle:visible").first.click()
    page.locator(".bd-sidebar-primary").get_by_role("link", name="Linear combiners").click()
    expect(page.locator("article h1")).to_contain_text("Linear combiners")


def test_search_finds_a_chapter(page, site):
    page.goto(f"{site}book/index.html")
    page.locator("button.search-button:visible").first.click()
    page.locator("input[type=search]:visible").fill("ambiguity")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results")).to_contain_text("Ambiguity and diversity")


@pytest.mark.parametrize("name", EXPLORERS)
def test_each_slider_changes_the_picture_and_the_text(page, site, name):
    page.goto(f"{site}notebooks/{name}.html")
    readout, picture = page.locator(".explorer .readout"), page.locator(".explorer > div").first
    expect(readout).not_to_be_empty()
    sliders = page.locator(".explorer input[type=range]").all()
    assert sliders
    for slider in sliders:
        text, pixels, start = readout.inner_text(), picture.screenshot(), slider.input_value()
        slider.press("Home" if start == slider.get_attribute("max") else "End")
        expect(readout).not_to_have_text(text)
        assert picture.screenshot() != pixels
        slider.fill(start)
        expect(readout).to_have_text(text)


def test_impossible_correlations_are_marked(page, site):
    page.goto(f"{site}notebooks/04-correlated-members.html")
    for name, position in (("r12", "4"), ("r13", "1"), ("r23", "4")):
        page.locator(f"input[name={name}]").fill(position)
    expect(page.locator(".readout")).to_contain_text("Impossible")


@pytest.mark.parametrize("name", EXPLORERS)
def test_going_back_leaves_an_explorer_in_step_with_its_sliders(page, site, name):
    page.goto(f"{site}notebooks/{name}.html")
    readout, slider = page.locator(".readout"), page.locator(".explorer input").first
    expect(readout).not_to_be_empty()
    texts = {slider.input_value(): readout.inner_text()}
    slider.press("Home" if slider.input_value() != "0" else "End")
    texts[slider.input_value()] = readout.inner_text()
    assert len(set(texts.values())) == 2
    page.locator("a.right-next").click()
    page.go_back()
    page.wait_for_timeout(500)
    expect(readout).to_have_text(texts[slider.input_value()])


@pytest.mark.parametrize(
    ("query", "claim"),
    [
        *((query, "fr.eq9") for query in ("Fumera Eq. 9", "fr.eq9", "equation 9", "FR 9")),
        *((query, "fr.eq9") for query in ("Eq.9", "Eq. (9)", "FR9")),
        ("Wine Table 2", "zb.table2.wine"),
    ],
)
def test_search_and_the_filter_find_a_claim(page, site, query, claim):
    page.goto(f"{site}search.html?q={quote(query)}")
    page.locator("#claim-results").get_by_role("link", name=f"({claim})").click()
    page.wait_for_url("**/scoreboard.html#*")
    expect(page.locator("tr:has(:target)")).to_contain_text(claim)
    page.fill("input[name=words]", query)
    page.reload()
    expect(page.locator(f"#row-{claim.replace('.', '-')}")).to_be_visible()
    expect(page.locator("#row-fr-eq12")).to_be_hidden()


@pytest.mark.parametrize(
    ("query", "status"),
    [("2002", "Search finished"), ("FR9", "Search finished"), ("fr.eq9", "finished|Only the")],
)
def test_search_never_lists_claims_and_says_that_nothing_matched(page, site, query, status):
    page.goto(f"{site}search.html?q={query}")
    expect(page.locator("#claim-results")).to_be_visible()
    summary = page.locator(".search-summary")
    expect(summary).to_contain_text(re.compile(status), timeout=30_000)


@pytest.mark.parametrize("query", ["citation", "bibtex"])
def test_search_finds_how_to_cite(page, site, query):
    page.goto(f"{site}search.html?q={query}")
    expect(page.locator("#search-results")).to_contain_text("Cite, reuse, download")


@pytest.mark.parametrize("width", [700, 1200])
def test_no_code_is_cut_off_on_a_small_screen(page, site, width):
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(f"{site}notebooks/05a-census.html")
    spare = page.locator(".cell_input pre:visible").evaluate_all(
        "cells => cells.map(cell => cell.clientWidth - cell.scrollWidth)"
    )
    assert min(spare) == 0


def test_a_wide_table_says_so_and_keeps_its_first_column_in_view(page, site):
    page.goto(f"{site}notebooks/05-weighting-experiment.html")
    box = page.locator(".pst-scrollable-table-container", has_text="Table 5.2.")
    cue = page.locator(".scroll-cue:has(+ .wide)").filter(
        has=page.locator("xpath=following-sibling::*[1][contains(., 'Table 5.2.')]")
    )
    assert 0 < box.bounding_box()["y"] - cue.bounding_box()["y"] < 60
    expect(box).to_have_css("border-right-style", "dotted")
    box.evaluate("box => box.scrollLeft = 1000")
    first, last = (box.locator("th").nth(at).bounding_box() for at in (0, -1))
    assert 0 <= first["x"] < last["x"] and last["x"] + last["width"] <= 360


def test_the_contents_drawer_closes_and_a_tapped_figure_grows(page, site):
    page.goto(f"{site}notebooks/01-added-error.html")
    page.locator("button.secondary-toggle:visible").first.click()
    page.locator("dialog[open]").get_by_role("link", name="The triangle").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    figure = page.locator("figure img").first
    width = figure.bounding_box()["width"]
    figure.click()
    assert figure.bounding_box()["width"] > 1.9 * width
    expect(page.locator("figure .scroll-cue")).to_be_visible()
    figure.click()
    expect(page.locator("figure .scroll-cue")).to_have_count(0)


def test_a_table_in_a_cells_output_says_when_it_is_cut_off(page, site):
    page.goto(f"{site}notebooks/12-your-own-ensemble.html")
    page.locator(".cell_output details").evaluate_all("all => all.forEach(d => d.open = true)")
    expect(page.locator(".cell_output .scroll-cue").first).to_be_visible()
    page.wait_for_function(
        """[...document.querySelectorAll('.cell_output table')].every(table =>
             table.getBoundingClientRect().right <= innerWidth || table.closest('.wide'))"""
    )


@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.parametrize("name", EXPLORERS)
def test_no_slider_moves_when_a_label_changes(page, site, name, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{site}notebooks/{name}.html")
    expect(page.locator(".readout")).not_to_be_empty()
    layouts = page.locator(".explorer").evaluate(
        """box => { const sliders = [...box.querySelectorAll('input')], seen = new Set();
             for (const slider of sliders) for (let at = 0; at <= slider.max; at++) {
               slider.value = at;
               slider.dispatchEvent(new Event('input', {bubbles: true}));
               seen.add(sliders.map(other => other.offsetTop).join());
             }
             return seen.size; }"""
    )
    assert layouts == 1


def test_a_mention_leads_to_its_equation_or_reference(page, site):
    page.goto(f"{site}notebooks/05a-census.html")
    page.locator("article p").get_by_role("link", name="FR 9", exact=True).first.click()
    expect(page.locator(":target")).to_have_id("eq-fr-9")
    page.goto(f"{site}notebooks/05a-census.html")
    page.locator("article").get_by_role("link", name="2016").click()
    expect(page.locator(":target")).to_contain_text("forecast combination puzzle")


def test_the_source_pages_lead_back_to_their_documentation(built):
    pages = list((built / "html/_modules/linfuse").rglob("*.html"))
    assert {"boundary", "simplex", "members"} <= {path.stem for path in pages}
    for path in pages:
        for link, label in re.findall(r'viewcode-back" href="(.*?)#(.*?)"', path.read_text()):
            assert f'id="{label}"' in (path.parent / link).read_text(), (path.name, label)


@pytest.mark.parametrize("query", ["ambiguity", "numpy", "correlation"])
def test_search_snippets_are_prose(page, site, query):
    page.goto(f"{site}search.html?q={query}")
    expect(page.locator("#search-results")).to_contain_text("Search finished", timeout=30_000)
    page.wait_for_load_state("networkidle")
    snippets = " ".join(page.locator("#search-results p.context").all_inner_texts())
    assert len(snippets) > 500
    assert re.findall(r"import \w+ as|\\\w+|\\\(|Skip to main|Show the code", snippets) == []


def test_each_clipped_equation_says_so(page, site):
    page.goto(f"{site}notebooks/02-linear-combiners.html")
    expect(page.locator(".scroll-cue").first).to_be_visible()
    unmarked = page.evaluate(
        """[...document.querySelectorAll('article div.math')].filter(box =>
             [...box.querySelectorAll('mjx-c')].some(letter =>
               letter.getBoundingClientRect().right > box.getBoundingClientRect().right + 3)
             && !box.previousElementSibling?.matches('.scroll-cue'))
           .map(box => box.textContent)"""
    )
    assert unmarked == []


def test_whatever_has_the_focus_shows_it(page, site):
    page.goto(f"{site}notebooks/01-added-error.html")
    seen = set()
    for _ in range(15):
        page.keyboard.press("Tab")
        tag, outline = page.evaluate(
            "[document.activeElement.tagName, getComputedStyle(document.activeElement).outline]"
        )
        seen.add(tag)
        assert "none" not in outline and " 0px" not in outline, tag
    assert "BUTTON" in seen


def printed(page):
    return [" ".join(p.extract_text().split()) for p in PdfReader(io.BytesIO(page.pdf())).pages]


def test_printing_a_chapter_leaves_out_the_solutions_that_are_folded(page, site):
    page.goto(f"{site}notebooks/01-added-error.html")
    solutions = page.locator("details.solution")
    solutions.evaluate_all("folds => folds.forEach(fold => fold.append('SPOILER'))")
    assert "SPOILER" not in " ".join(printed(page))
    solutions.first.locator("summary").first.click()
    assert " ".join(printed(page)).count("SPOILER") == 1


def test_a_printed_page_is_named_starts_at_once_and_is_dark_on_white(page, site):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{site}notebooks/01-added-error.html")
    page.evaluate(
        """addEventListener('beforeprint', () =>
             window.ink = getComputedStyle(document.querySelector('article p')).color)"""
    )
    sheets = printed(page)
    assert all("linfuse. Version" in sheet for sheet in sheets)
    assert "Question." in sheets[0]
    assert max(map(int, re.findall(r"\d+", page.evaluate("ink")))) < 100
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_verdict_is_folded_until_a_link_leads_to_it(page, site):
    page.goto(f"{site}notebooks/05-weighting-experiment.html")
    for words in ("We ran", "stored runs"):
        assert words in page.locator("article").text_content()
    for part in (".claim :text('random seed'):is(a)", ".controls", ".runs li"):
        expect(page.locator(part).locator("visible=true")).to_have_count(0)
    page.locator(".grounds a").first.click()
    expect(page.locator(".claim:target details")).to_have_attribute("open", "")


def test_the_first_screen_of_a_phone_has_the_answer_and_the_ways_in(page, site):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{site}book/index.html")
    expect(page.locator("article p").first).to_contain_text("Yes, if")
    for way in ("Learn", "Try it", "Check"):
        expect(page.locator("article").get_by_role("link", name=way).first).to_be_in_viewport(
            ratio=1
        )
    assert page.locator("article figure").count() == 1
    assert page.locator("article .grounds").count() <= 6


def test_the_filter_finds_each_claim_by_its_id_and_by_its_first_word(page, site):
    page.goto(f"{site}book/scoreboard.html")
    lost = page.evaluate(
        """() => CLAIMS.flatMap(claim =>
             [claim.id, withoutTeX(claim.statement).match(/[A-Za-z]+/)[0]].filter(words => {
               const field = document.querySelector('input[name=words]');
               field.value = words;
               field.dispatchEvent(new Event('input', {bubbles: true}));
               return document.getElementById(claim.row).closest('tr').hidden;
             }))"""
    )
    assert lost == [] and page.evaluate("CLAIMS.length") > 100


@pytest.mark.parametrize(
    ("words", "row"),
    [("compare", "lf-false-wins"), ("2002", "fr-eq12"), ("equation 9", "lf-today-eq9")],
)
def test_the_filter_is_on_the_first_screen_and_a_print_names_it(page, site, words, row):
    page.goto(f"{site}book/scoreboard.html")
    expect(page.locator("input[name=words]")).to_be_in_viewport()
    page.fill("input[name=words]", words)
    expect(page.locator(f"#row-{row}")).to_be_visible()
    expect(page.locator("#what-did-not-hold")).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator("form.filters output")).to_be_visible()
    expect(page.locator("form.filters output")).to_contain_text(f"filtered by: “{words}”")


@pytest.mark.parametrize(
    ("query", "chapters"),
    [("worst case", ("3.", "4.")), ("ambiguity", ("7.",)), ("boldness", ("5c.",))],
)
def test_search_puts_first_the_chapter_that_is_about_it(page, site, query, chapters):
    page.goto(f"{site}search.html?q={quote(query)}")
    assert page.locator("#search-results li a").first.inner_text().startswith(chapters)


def test_a_snippet_keeps_its_maths_and_drops_the_log_and_a_hit_states_its_claim(page, site):
    page.goto(f"{site}search.html?q=zb.always-improves")
    expect(page.locator("#claim-results")).to_contain_text(re.compile("always.* γ"))
    prose = page.evaluate(
        "async () => proseOf(await (await fetch('notebooks/09-nc-experiments.html')).text())"
    )
    assert "learning rate η" in prose and "retrained as a check" not in prose


def test_every_citation_is_a_link_and_most_references_lead_on(page, site):
    page.goto(f"{site}book/references.html")
    entries = page.locator("article .citation")
    linked = entries.filter(has=page.locator("a.external"))
    assert entries.count() > 20 and linked.count() >= entries.count() - 3
    for path in (BUILD / "html/notebooks").glob("*.html"):
        assert re.findall(r"[A-Za-z]+ \((?:19|20)\d\d\)", path.read_text("utf-8")) == [], path


def test_the_map_gives_each_verdict_once(page, site):
    page.goto(f"{site}book/map.html")
    targets = page.locator("article td a[href*='#claim-']").evaluate_all(
        "links => links.map(a => a.hash)"
    )
    assert len(targets) == len(set(targets)) > 40


@pytest.mark.parametrize("name", EXPLORERS)
def test_an_explorer_has_its_legend_outside_its_plot(page, site, name):
    page.goto(f"{site}notebooks/{name}.html")
    expect(page.locator(".readout")).not_to_be_empty()
    below = page.evaluate(
        """[...Bokeh.documents[0].all_models].filter(model => model.type == 'Figure')
             .map(plot => plot.below.some(part => part.type == 'Legend'))"""
    )
    assert below and all(below)


def test_no_page_promises_what_is_not_known(built):
    pages = "".join(path.read_text("utf-8") for path in (built / "html/book").glob("*.html"))
    assert re.findall(r"two.pages?\b|runs weekly", pages) == []


def test_the_pdf_has_not_grown(built):
    if not (built / "linfuse.pdf").exists():
        pytest.skip("this build has no PDF")
    assert len(PdfReader(built / "linfuse.pdf").pages) <= 355
