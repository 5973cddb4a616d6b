// Sorting, filtering, folding and copying for the tables that the page already holds.

const rowsAtFirst = 12;
const lettersAtFirst = 110;

/** @param {HTMLTableElement} table */
function enhanceTable(table) {
  const original = [...table.tBodies[0].rows].map((element) => ({ element, texts: [...element.cells].map((cell) => cell.textContent?.trimEnd() ?? "") }));
  const heads = [...table.rows[0].cells];
  const filter = html("input", { type: "search", placeholder: "Filter rows", "aria-label": "Filter rows" });
  let rows = original;
  let limit = original.length > rowsAtFirst + 5 ? rowsAtFirst : Infinity;
  const more = button("", () => {
    limit = limit === Infinity ? rowsAtFirst : Infinity;
    show();
  });

  const matching = () => rows.filter((row) => row.texts.join("\t").toLowerCase().includes(filter.value.toLowerCase()));
  const show = () => {
    const matches = matching();
    table.tBodies[0].replaceChildren(...matches.slice(0, limit).map((row) => row.element));
    more.textContent = matches.length > limit ? `Show all ${matches.length} rows` : "Show fewer rows";
    more.hidden = original.length <= rowsAtFirst + 5 || matches.length <= rowsAtFirst;
  };

  heads.forEach((head, column) => {
    // A third click brings back the report's own order, which a tree needs.
    const orders = head.classList.contains("n") ? ["descending", "ascending"] : ["ascending", "descending"];
    const sort = () => {
      const order = orders[orders.indexOf(head.ariaSort ?? "") + 1] ?? null;
      for (const other of heads) other.ariaSort = other === head ? order : null;
      rows = order ? sortedRows(original, column, order === "ascending" ? 1 : -1) : original;
      show();
    };
    const words = (head.textContent ?? "").split(/(?<=_)/).flatMap((word) => [word, html("wbr")]);
    head.replaceChildren(filled(button("", sort), {}, words));
  });
  const names = heads.map((head) => head.textContent ?? "");
  for (const { element, texts } of original) texts.forEach((text, column) => fold(element.cells[column], text));
  filter.addEventListener("input", show);
  if (original.length > 7) {
    const copy = copyButton(() => [names, ...matching().map((row) => row.texts)].map((texts) => texts.map(asText).join("\t")).join("\n"));
    table.parentElement?.before(html("div", { class: "controls" }, filter, copy));
  }
  table.parentElement?.after(more);
  show();
}

/** Keeps a spreadsheet from running a pasted name as a formula. @param {string} text */
function asText(text) {
  return /^\s*([=@]|[+-](?![\d.,]+ ?[\p{L}%]*$))/u.test(text) ? `'${text}` : text;
}

/**
 * Sorts by the figure behind a cell, not by its scaled text. Rows without one stay last.
 * @template {{element: HTMLTableRowElement, texts: string[]}} Row
 * @param {Row[]} rows @param {number} column @param {number} direction
 */
function sortedRows(rows, column, direction) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => ({ row, value: Number(row.element.cells[column].dataset.v) }));
  keyed.sort(
    (a, b) =>
      Number(isNaN(a.value)) - Number(isNaN(b.value)) ||
      direction * (isNaN(a.value) ? compare(a.row.texts[column], b.row.texts[column]) : a.value - b.value),
  );
  return keyed.map(({ row }) => row);
}

/** Shows a long name shortened, and whole on request. @param {HTMLTableCellElement} cell @param {string} text */
function fold(cell, text) {
  if (text.length > 48) cell.classList.add("long");
  if (text.length <= lettersAtFirst) return;
  const shown = html("span", {}, shorten(text, lettersAtFirst - 10));
  const toggle = button("More", () => {
    const open = toggle.ariaExpanded !== "true";
    toggle.ariaExpanded = String(open);
    toggle.textContent = open ? "Less" : "More";
    shown.textContent = open ? text : shorten(text, lettersAtFirst - 10);
  });
  toggle.ariaExpanded = "false";
  cell.replaceChildren(shown, html("span", { class: "actions" }, toggle, copyButton(() => text)));
}
