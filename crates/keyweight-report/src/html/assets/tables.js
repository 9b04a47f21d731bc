// Sorting, searching and folding of tables that are whole without it. The row for the rest stays in the footer.

const collator = new Intl.Collator("en", { numeric: true });

/**
 * A cell's text, without what is folded away in it.
 * @param {HTMLTableCellElement} cell
 */
function textOf(cell) {
  return (cell.querySelector("summary") ?? cell).textContent ?? "";
}

/**
 * @param {HTMLTableCellElement} left
 * @param {HTMLTableCellElement} right
 */
function compare(left, right) {
  return left.dataset.v
    ? Number(left.dataset.v) - Number(right.dataset.v)
    : collator.compare(textOf(left), textOf(right));
}

/** @param {HTMLElement} card */
function enhance(card) {
  const table = /** @type {HTMLTableElement} */ (card.querySelector("table"));
  const body = table.tBodies[0];
  const heads = [...table.rows[0].cells];
  const all = body.rows.length;
  const input = document.createElement("input");
  const status = document.createElement("output");
  const more = document.createElement("button");
  const isSearchable = "search" in card.dataset;
  const fold = isSearchable ? 12 : 8;
  let isFolded = true;

  function show() {
    const wanted = input.value.trim().toLowerCase();
    const matching = [...body.rows].filter((row) =>
      [...row.cells].some((cell) => cell.matches("th, .text") && textOf(cell).toLowerCase().includes(wanted)),
    );
    const isLong = matching.length > fold + 2;
    const shown = new Set(isLong && isFolded ? matching.slice(0, fold) : matching);
    for (const row of body.rows) row.hidden = !shown.has(row);
    const isWhole = shown.size === all;
    if (table.tFoot) table.tFoot.hidden = !isWhole && !wanted;
    status.textContent = wanted ? `${matching.length} of ${all} match` : "";
    more.style.display = isLong ? "" : "none";
    more.textContent = isFolded ? `Show all ${matching.length.toLocaleString("en")}` : "Show fewer";
  }

  /** @param {HTMLTableCellElement} head */
  function sortBy(head) {
    const column = head.cellIndex;
    const isFigure = !head.matches(".text") || "v" in body.rows[0].cells[column].dataset;
    const descends = head.ariaSort ? head.ariaSort === "ascending" : isFigure;
    for (const other of heads) other.ariaSort = null;
    head.ariaSort = descends ? "descending" : "ascending";
    body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column]) * (descends ? -1 : 1)));
    show();
  }

  for (const head of all > 1 ? heads : []) {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    button.addEventListener("click", () => sortBy(head));
    head.append(button);
  }

  if (isSearchable) {
    const bar = document.createElement("div");
    bar.className = "search";
    input.type = "search";
    input.placeholder = input.ariaLabel = `Search ${card.dataset.label}`;
    input.addEventListener("input", show);
    bar.append(input, status);
    card.prepend(bar);
  }

  more.className = "more";
  more.addEventListener("click", () => {
    isFolded = !isFolded;
    show();
    if (isFolded) more.scrollIntoView({ block: "nearest" });
  });
  card.append(more);
  show();
}

for (const card of document.querySelectorAll("div.table")) enhance(/** @type {HTMLElement} */ (card));
