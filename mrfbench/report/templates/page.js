"use strict";
const byId = id => document.getElementById(id);

// Text is only ever appended as text, so a name cannot become markup.
function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.append(text);
  if (className) element.className = className;
  return element;
}

// A time from another machine (†) is never put in order with the rest.
const numberIn = text => (text.endsWith("†") ? NaN : parseFloat(text.replaceAll(",", "")));

function sortBy(table, head, isText) {
  const direction = head.ariaSort === "ascending" ? -1 : 1;
  for (const other of head.parentNode.cells) other.ariaSort = null;
  head.ariaSort = direction > 0 ? "ascending" : "descending";
  const compare = (one, two) => {
    const [a, b] = [one, two].map(row => row.cells[head.cellIndex].textContent);
    if (isText) return direction * a.localeCompare(b);
    const [x, y] = [a, b].map(numberIn);
    return isNaN(x) - isNaN(y) || direction * (x - y) || 0;
  };
  for (const body of table.tBodies) {
    body.append(...[...body.querySelectorAll("tr[data-learner]")].sort(compare));
  }
}

function addTable(parent, { title, header, sections, notes }) {
  add(parent, "h3", title);
  const table = add(add(parent, "div", "", "scroll"), "table");
  const kinds = header.map(name => (name === "learner" || name === "hints" ? name : ""));
  const heads = table.createTHead().insertRow();
  header.forEach((name, column) => {
    const head = add(heads, "th", "", kinds[column]);
    add(head, "button", name);
    head.onclick = () => sortBy(table, head, kinds[column]);
  });
  for (const [heading, rows] of sections) {
    const body = table.createTBody();
    if (heading) add(body.insertRow(), "th", heading, "group").colSpan = header.length;
    for (const texts of rows) {
      const row = body.insertRow();
      row.dataset.learner = texts[header.indexOf("learner")];
      texts.forEach((text, column) => {
        const [value, interval] = kinds[column] ? [text] : text.split(/(?= \[)/);
        const cell = add(row, "td", value, kinds[column]);
        if (interval) add(cell, "small", interval);
      });
    }
  }
  for (const note of notes) add(parent, "p", note, "note");
  return table;
}

function shade(table, sign) {
  const rows = [...table.querySelectorAll("tr[data-learner]")];
  for (let column = 1; column < table.rows[0].cells.length; column++) {
    const losses = rows.map(row => sign * numberIn(row.cells[column].textContent));
    rows.forEach((row, index) => {
      const beaten = losses.filter(loss => loss > losses[index]).length / rows.length;
      row.cells[column].style.background = `rgb(0 114 178 / ${0.26 * beaten ** 2})`;
    });
  }
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(",").map(w => w.trim()).filter(Boolean);
  for (const row of document.querySelectorAll("tr[data-learner]")) {
    const name = row.dataset.learner.toLowerCase();
    row.hidden = words.length > 0 && !words.some(word => name.includes(word));
  }
  for (const body of document.querySelectorAll("section tbody")) {
    body.hidden = !body.querySelector("tr[data-learner]:not([hidden])");
  }
}

function show({ tables: [overall, ...grids], sign }) {
  byId("overall").replaceChildren();
  byId("grids").replaceChildren();
  addTable(byId("overall"), overall);
  for (const grid of grids) shade(addTable(byId("grids"), grid), sign);
  filter();
}

const bytes = Uint8Array.from(atob(byId("data").textContent), letter => letter.charCodeAt(0));
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
new Response(unpacked).json().then(({ scores, drawings }) => {
  drawings.forEach((svg, index) => {
    document.images[index].src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  });
  byId("score").onchange = () => show(scores[byId("score").selectedIndex]);
  byId("filter").oninput = filter;
  byId("score").onchange();
});
