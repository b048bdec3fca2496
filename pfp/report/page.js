"use strict";

function sortBy(table, header) {
  const column = header.cellIndex, numeric = header.classList.contains("n");
  const was = header.getAttribute("aria-sort");
  const sign = (was ? was === "ascending" : numeric) ? -1 : 1;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...table.tBodies[0].rows].map((row) => [row.cells[column].textContent.trim(), row]);
  rows.sort(([a], [b]) => (!a || !b ? !a - !b : sign * (numeric ? a - b : a.localeCompare(b))));
  table.tBodies[0].append(...rows.map(([, row]) => row));
}

for (const box of document.querySelectorAll(".table")) {
  const table = box.querySelector("table");
  for (const header of table.tHead.rows[0].cells) header.onclick = () => sortBy(table, header);
  box.querySelector("input").oninput = (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    for (const row of table.tBodies[0].rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  };
}

// The page has the axes. These are the chosen term's curves, in thousandths.
function showCurves(box, term) {
  const axes = box.querySelector("svg svg"), legend = box.querySelector(".legend");
  const curve = (values, colour, width) => {
    const line = axes.appendChild(document.createElementNS(axes.namespaceURI, "polyline"));
    line.setAttribute("points", values.map((value, step) => [(1000 * (step + 1)) / values.length, 1000 - value]).join(" "));
    line.style.cssText = `stroke: ${colour}; stroke-width: ${width}; vector-effect: non-scaling-stroke`;
  };
  axes.replaceChildren();
  legend.replaceChildren();
  for (const values of Object.values(term.curves)) curve(values, "#ddd", 1);
  [["the best ensemble", "#0072b2"], ["the best base predictor", "#e69f00"]].forEach(([role, colour], place) => {
    curve(term.curves[term.marked[place]], colour, 2);
    const entry = legend.appendChild(document.createElement("span"));
    entry.appendChild(document.createElement("i")).style.background = colour;
    entry.append(` ${term.marked[place]}, ${role}`);
    legend.append(" ");
  });
}

function fillTable(pane, columns, rows) {
  const table = document.createElement("table"), header = table.createTHead().insertRow(), body = table.createTBody();
  for (const name of columns) header.appendChild(document.createElement("th")).textContent = name;
  for (const values of rows) {
    const row = body.insertRow();
    for (const value of values) {
      const number = typeof value === "number";
      Object.assign(row.insertCell(), { textContent: number ? value.toFixed(3) : value, className: number ? "n" : "" });
    }
  }
  pane.replaceChildren(table);
}

for (const explorer of document.querySelectorAll(".explorer")) {
  const { columns, terms } = JSON.parse(explorer.querySelector("script").textContent);
  const table = explorer.previousElementSibling.querySelector("table");
  const choose = (row) => {
    table.querySelector(".chosen")?.classList.remove("chosen");
    row.classList.add("chosen");
    const [id, name] = [...row.cells].map((cell) => cell.textContent.trim());
    explorer.querySelector("h3").textContent = `${id} ${name}`;
    showCurves(explorer.querySelector(".curves"), terms[id]);
    fillTable(explorer.querySelector(".scroll"), columns, terms[id].rows);
  };
  table.classList.add("choose");
  table.tBodies[0].onclick = (event) => choose(event.target.closest("tr"));
  choose(table.tBodies[0].rows[0]);
}
