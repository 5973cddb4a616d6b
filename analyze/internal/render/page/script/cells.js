// What a table's cells get when their row is first shown: folded names, and bars behind figures.

/** @param {HTMLTableCellElement[]} heads @param {TableRow[]} rows */
function rowDecorator(heads, rows) {
  const bars = heads.findIndex((head) => head.classList.contains("bars"));
  /** @param {TableRow} row */
  const weight = (row) => Math.abs(Number(row.element.cells[bars]?.dataset.v)) || 0;
  const heaviest = rows.reduce((most, row) => Math.max(most, weight(row)), 0);
  const done = new Set();
  return (/** @type {TableRow} */ row) => {
    const { cells } = row.element;
    if (done.has(row)) return row.element;
    done.add(row);
    row.texts.forEach((text, column) => {
      if (text.length > 26) cells[column].classList.add(text.length > 48 ? "long" : "wide");
      fold(cells[column], text, heads[column].classList.contains("prose") ? 600 : 90);
    });
    if (heaviest > 0) filled(cells[bars], { style: `--share: ${weight(row) / heaviest}` }, []).classList.add("weighed");
    return row.element;
  };
}
