// Small aids for readers. Every page is complete without them.

// The dark theme's pale text is unreadable on paper.
addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const theme = dataset.theme;
  dataset.theme = "light";
  addEventListener("afterprint", () => (dataset.theme = theme), { once: true });
});

// A reader who follows a link to a verdict is looking for a number, which may be in the fold.
function unfoldTarget() {
  document.querySelector(":is(.claim:target, tr:has(.row-link:target)) details")?.setAttribute("open", "");
}
addEventListener("load", unfoldTarget);
addEventListener("hashchange", unfoldTarget);

const SCROLLING = "div.math, .pst-scrollable-table-container, figure > a";

// An equation, a table or a figure that is cut off at the edge looks complete, and wrong.
function markWhatIsWide() {
  for (const box of document.querySelectorAll(`article :is(${SCROLLING})`)) {
    const parts = [box, ...(box.matches(".math") ? box.querySelectorAll("mjx-container") : [])];
    const wide = parts.some((part) => part.scrollWidth > part.clientWidth + 2);
    if (wide === box.classList.contains("wide")) continue;
    box.classList.toggle("wide", wide);
    if (wide) {
      box.tabIndex = 0;
      box.insertAdjacentHTML("beforebegin", '<p class="scroll-cue">Scroll sideways for the rest →</p>');
      pinKeys(box);
    } else {
      box.previousElementSibling.remove();
    }
  }
}

// Each table in a cell's output scrolls by itself, as the other tables do.
function wrapOutputTables() {
  for (const table of document.querySelectorAll(".cell_output table")) {
    const box = Object.assign(document.createElement("div"), { className: "pst-scrollable-table-container" });
    table.replaceWith(box);
    box.append(table);
  }
}

// The columns that name a row stay in view, as far as they leave room for the others.
function pinKeys(box) {
  const table = box.querySelector("table");
  const keys = Number(table?.className.match(/keys-(\d)/)?.[1] ?? (table ? 1 : 0));
  for (let at = 0, left = 0; at < keys; at++) {
    const width = table.rows[0].cells[at].getBoundingClientRect().width;
    if (left + width > 0.6 * box.clientWidth) return;
    for (const row of table.rows) {
      row.cells[at].classList.add("pinned");
      row.cells[at].style.left = `${left}px`;
    }
    left += width;
  }
}
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  wrapOutputTables();
  markWhatIsWide();
  addEventListener("resize", markWhatIsWide);
  // What is inside a closed fold has no width yet.
  addEventListener("toggle", markWhatIsWide, { capture: true });
});

addEventListener("click", (event) => {
  const link = event.target.closest("a");
  // A drawer would go on hiding the section that its link leads to.
  link?.closest("dialog")?.close();
  // On a phone the figure's own file opens smaller than it is here.
  if (link?.matches("figure > a") && matchMedia("(max-width: 600px)").matches) {
    event.preventDefault();
    link.classList.toggle("enlarged");
    markWhatIsWide();
  }
});

// Words in any order, with "Equation 9", "Eq.9", "Eq. (9)" and "FR9" each holding the word "eq9".
function wordsOf(text) {
  const plain = text.toLowerCase().replaceAll("equation", "eq").replaceAll("figure", "fig");
  const joined = plain
    .replace(/\b(fr|zb)[\s.(-]*(?=\d\d?\b)/g, "$1 eq")
    .replace(/\b(eq|fig|table)n?s?[\s.(-]*(?=\d)/g, "$1");
  return joined.match(/\d+\.\d+|[\p{L}\d]+/gu) ?? [];
}

// A word may be unfinished, but "eq1" must not find "eq12".
function matches(query, words) {
  return wordsOf(query).every((wanted) =>
    words.some((word) => (/\d$/.test(wanted) ? word === wanted : word.startsWith(wanted))),
  );
}

function wordsOfClaim({ id, source, year, statement }) {
  return wordsOf(`${id} ${source} ${year} ${statement}`);
}

// The claim with exactly that id comes first, then those that the query names, then mere mentions.
function closeness(query, claim) {
  if (query.trim().toLowerCase() === claim.id) return 2;
  return Number(matches(query, wordsOf(`${claim.id} ${claim.source}`)));
}

const SYMBOLS = { alpha: "α", beta: "β", gamma: "γ", delta: "δ", Delta: "Δ", varepsilon: "ε", eta: "η", lambda: "λ", nu: "ν",
  rho: "ρ", sigma: "σ", sum: "Σ", sqrt: "√", le: "≤", ge: "≥", ne: "≠", top: "T", star: "*", cdot: "·", times: "×", min: "min", max: "max" };

// TeX as text that can be read without being typeset.
function withoutTeX(tex) {
  return tex.replace(/\\([A-Za-z]+)/g, (_, name) => SYMBOLS[name] ?? "").replace(/\\.|[{}$]/g, "");
}

// An element's text, with its lines kept apart and its maths kept.
function readable(element) {
  element.querySelectorAll("br").forEach((end) => end.replaceWith(" "));
  element.querySelectorAll("span.math").forEach((maths) => maths.replaceWith(withoutTeX(maths.textContent)));
  return element.textContent;
}

function filterScoreboard(form) {
  const rows = [...document.querySelectorAll(".scoreboard tbody tr")];
  const claimOf = (row) => window.CLAIMS.find((claim) => claim.row === row.querySelector(".row-link").id);
  const claims = rows.map(claimOf);
  const texts = rows.map((row, at) => [...wordsOfClaim(claims[at]), ...wordsOf(readable(row.cloneNode(true)))]);
  const fields = [form.paper, form.verdict, form.words];
  const verdictOf = (row) => row.querySelector(".verdict").textContent;
  for (const verdict of new Set(rows.map(verdictOf))) form.verdict.add(new Option(verdict));
  let order = [...rows.keys()].join();

  function update() {
    const query = form.words.value;
    // An id asks for that claim and its parts, and not for others that use the same words.
    const id = claims.find((claim) => closeness(query, claim) === 2)?.id;
    rows.forEach((row, at) => {
      row.hidden = !(
        row.closest(`.scoreboard${form.paper.value}`) &&
        new RegExp(form.verdict.value).test(verdictOf(row)) &&
        (id ? `${claims[at].id}.`.startsWith(`${id}.`) : matches(query, texts[at]))
      );
    });
    const ranks = claims.map((claim) => closeness(query, claim));
    const sorted = [...rows.keys()].sort((a, b) => ranks[b] - ranks[a]);
    // Only when needed, because a row that is moved stops being the target of the address.
    if (sorted.join() !== order) sorted.forEach((at) => rows[at].parentElement.append(rows[at]));
    order = sorted.join();
    for (const board of document.querySelectorAll(".scoreboard")) {
      board.closest("section").hidden = !board.querySelector("tbody tr:not([hidden])");
    }
    const chosen = fields.filter((field) => field.value).map((field) => field.selectedOptions?.[0].text ?? `“${field.value}”`);
    const count = `${rows.filter((row) => !row.hidden).length} of ${rows.length} entries`;
    form.count.value = chosen.length ? `${count}, filtered by: ${chosen.join(", ")}` : count;
    // The summaries make way, so that the rows come straight after the filters.
    form.classList.toggle("in-use", chosen.length > 0);
    for (const summary of document.querySelectorAll("article > section > section:not(:has(.scoreboard))")) {
      summary.hidden = chosen.length > 0;
    }
    const elsewhere = form.querySelector("a");
    elsewhere.search = new URLSearchParams({ q: form.words.value });
    elsewhere.hidden = !form.words.value;
  }

  // The address holds the filters, so that they survive a reload and can be shared.
  const address = new URL(location);
  for (const field of fields) field.value = address.searchParams.get(field.name) ?? "";
  form.addEventListener("input", () => {
    const chosen = fields.filter((field) => field.value).map((field) => [field.name, field.value]);
    history.replaceState(null, "", `${location.pathname}${chosen.length ? "?" : ""}${new URLSearchParams(chosen)}`);
  });
  // A link to something that the filters hide, such as one in the contents, clears them.
  addEventListener("click", (event) => {
    const href = event.target.closest("a")?.getAttribute("href");
    if (href?.startsWith("#") && document.getElementById(href.slice(1))?.closest("[hidden]")) {
      form.reset();
      form.dispatchEvent(new Event("input"));
    }
  }, { capture: true });
  form.details.addEventListener("change", () => {
    for (const fold of document.querySelectorAll(".scoreboard details")) fold.open = form.details.checked;
  });
  form.hidden = false;
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", () => setTimeout(update));
  update();
}

// Sphinx takes a snippet from the whole page, with its menus, code and raw TeX.
function proseOf(html) {
  const article = new DOMParser().parseFromString(html, "text/html").querySelector("article.bd-article");
  article.querySelectorAll("script, div.math, .cell, .runs, .headerlink, a.download, form").forEach((part) => part.remove());
  return readable(article);
}

// The page that is about a phrase has it in its title, or says it often.
function scoreOf([page, , , , score]) {
  const query = (new URLSearchParams(location.search).get("q") ?? "").toLowerCase();
  const plain = (text) => text.toLowerCase().replaceAll("-", " ").trim();
  const prose = plain(window.PROSE[page] ?? "");
  const title = plain(Search._index.titles[Search._index.docnames.indexOf(page)] ?? "");
  return score / 10 + prose.split(plain(query)).length + (title.includes(plain(query)) ? 100 : 0);
}

// Sphinx's index has no numbers, so it finds no page for "2002" or "FR9". The prose has them.
function searchProseToo() {
  const search = Search._performSearch;
  Search._performSearch = (query, terms, ...others) => {
    const found = search(query, terms, ...others);
    if (found.length || !wordsOf(query).length) return found;
    const { docnames, titles, filenames } = Search._index;
    docnames.forEach((page, at) => {
      if (!matches(query, wordsOf(window.PROSE[page] ?? ""))) return;
      const result = [page, titles[at], "", null, 0, filenames[at]];
      result[4] = scoreOf(result);
      found.push(result);
    });
    terms.add(query.toLowerCase()); // Each page's snippet is taken around this.
    // Sphinx is about to say that nothing matched, which the list of claims would contradict.
    if (!found.length && document.querySelector("#claim-results")) {
      setTimeout(() => (Search.status.innerText = "Only the claims above match your search."));
    }
    return found.sort((a, b) => a[4] - b[4]);
  };
}

const MOST_CLAIMS = 5;

// Sphinx's index drops short words and splits ids, so it cannot find "Eq. 9" or "fr.eq9".
function listClaims(results) {
  const query = new URLSearchParams(location.search).get("q") ?? "";
  const found = window.CLAIMS.filter((claim) => wordsOf(query).length && matches(query, wordsOfClaim(claim)));
  if (!found.length) return;
  results.insertAdjacentHTML("beforebegin", '<div id="claim-results"><h2>Claims</h2><ul></ul></div>');
  for (const claim of found.sort((a, b) => closeness(query, b) - closeness(query, a)).slice(0, MOST_CLAIMS)) {
    const link = Object.assign(document.createElement("a"), {
      href: `book/scoreboard.html#${claim.row}`,
      textContent: `${claim.source} (${claim.id})`,
    });
    const item = document.createElement("li");
    item.append(link, `, ${claim.verdict}: ${withoutTeX(claim.statement)}`);
    document.querySelector("#claim-results ul").append(item);
  }
  if (found.length > MOST_CLAIMS) {
    const href = `book/scoreboard.html?${new URLSearchParams({ words: query })}`;
    document.querySelector("#claim-results").append(Object.assign(document.createElement("a"), { href, textContent: "More on the scoreboard" }));
  }
}

// On the document, and not the window, so that this comes before Sphinx searches.
document.addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form.filters");
  if (form) filterScoreboard(form);
  const results = document.querySelector("#search-results");
  if (results && location.pathname.endsWith("search.html")) listClaims(results);
  if (typeof Search !== "undefined") Search.htmlToText = proseOf;
  if (typeof Scorer !== "undefined" && window.PROSE) {
    Scorer.score = scoreOf;
    searchProseToo();
  }
});
