// Finds any protein by id, name or term, and shows its calls and hits. Users' text only ever goes in textContent.
(async (box) => {
  const MOST_LISTED = 100;
  const UNIPROT = /^([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?$/;
  const bytes = Uint8Array.from(atob(box.querySelector("script").textContent), (letter) => letter.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  // Each is a table of columns. Calls and hits are sorted by protein, and a protein has the row of its first.
  const { proteins, terms, calls, hits } = await new Response(unpacked).json();
  const [input, status, list, view] = ["input", "[role=status]", ".scroll", ".protein"].map((each) => box.querySelector(each));

  const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent, ...more });
  const link = (text, href) => element("a", text, { href, target: "_blank", rel: "noopener noreferrer" });
  const termLink = (id) => (/^GO:\d+$/.test(id) ? link(id, `https://www.ebi.ac.uk/QuickGO/term/${id}`) : id);
  const hitLink = (id) => (UNIPROT.test(id) ? link(id, `https://www.uniprot.org/uniprotkb/${id}`) : id);
  const percent = (share) => (share === null ? "" : `${Math.round(100 * share)}%`);

  function table(titles, rows) {
    const made = element("table"), header = made.createTHead().insertRow(), body = made.createTBody();
    header.append(...titles.map((title) => element("th", title)));
    for (const cells of rows) {
      const row = body.insertRow();
      for (const cell of cells) row.insertCell().append(cell ?? "");
    }
    return made;
  }

  function rowsOf(protein, firsts, total) {
    const start = firsts[protein], end = firsts[protein + 1] ?? total;
    return Array.from({ length: end - start }, (_, step) => start + step);
  }
  const callsOf = (protein) => rowsOf(protein, proteins.first_call, calls.term.length);
  const hitsOf = (protein) => rowsOf(protein, proteins.first_hit, hits.best_hit.length);

  function show(protein) {
    const facts = ["genome", "description", "support", "gene", "ec"].filter((key) => proteins[key][protein]);
    const called = callsOf(protein).map((row) => {
      const term = calls.term[row];
      return [terms.aspect[term], termLink(terms.id[term]), terms.name[term], calls.score[row]?.toFixed(3) ?? "known"];
    });
    const found = hitsOf(protein).map((row) => [
      hitLink(hits.best_hit[row]), hits.hit_name[row], hits.hit_organism[row],
      percent(hits.identity[row]), percent(hits.coverage[row]), hits.evalue[row] && hits.evalue[row].toExponential(0),
    ]);
    view.replaceChildren(
      element("h3", [proteins.protein[protein], proteins.name[protein] ?? proteins.gene[protein]].filter(Boolean).join(": ")),
      element("p", facts.map((key) => `${key}: ${proteins[key][protein]}`).join(" · ")),
      called.length ? table(["aspect", "term", "name", "score"], called) : element("p", "No call."),
      found.length ? table(["hit", "name", "organism", "identity", "coverage", "E-value"], found) : element("p", "No hit."),
    );
  }

  const COLUMNS = ["protein", "genome", "description", "support", "name", "gene", "ec"];
  const lowered = (columns, row) => columns.map((column) => column[row] ?? "").join("\n").toLowerCase();
  const searched = COLUMNS.map((key) => proteins[key]);
  const texts = proteins.protein.map((_, row) => lowered(searched, row));
  const termTexts = terms.id.map((_, row) => lowered([terms.id, terms.name], row));

  // A protein also has the ancestors of its terms. Parents stand before their children.
  function termsUnder(phrase) {
    const flags = [];
    termTexts.forEach((text, term) => flags.push(text.includes(phrase) || terms.parents[term].some((each) => flags[each])));
    return flags;
  }

  function search() {
    const phrase = input.value.trim().toLowerCase(), words = phrase.split(/\s+/), isUnder = termsUnder(phrase);
    const [exact, byText, byTerm] = [[], [], []];
    texts.forEach((text, row) => {
      if (text.startsWith(`${phrase}\n`)) exact.push(row);
      else if (words.every((word) => text.includes(word))) byText.push(row);
      else if (callsOf(row).some((call) => isUnder[calls.term[call]])) byTerm.push(row);
    });
    const found = exact.concat(byText, byTerm), listed = found.slice(0, MOST_LISTED);
    const rest = found.length > listed.length ? `; the first ${listed.length} are listed` : "";
    status.textContent = `${found.length.toLocaleString("en")} of ${texts.length.toLocaleString("en")} proteins${rest}.`;
    list.replaceChildren(table(COLUMNS, listed.map((row) => searched.map((column) => column[row]))));
    const choose = (line) => {
      list.querySelector(".chosen")?.classList.remove("chosen");
      line.classList.add("chosen");
      show(listed[line.sectionRowIndex]);
    };
    const body = list.querySelector("tbody");
    body.onclick = (event) => choose(event.target.closest("tr"));
    listed.length ? choose(body.rows[0]) : view.replaceChildren();
  }

  Object.assign(input, { oninput: search, disabled: false });
  search();
})(document.currentScript.previousElementSibling);
