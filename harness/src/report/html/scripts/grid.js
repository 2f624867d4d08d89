// The grid of clients by brokers.

import { clientLabels, clustersByName, outline } from "./data.js";
import { count, el, groupBy } from "./dom.js";
import { badge, gravest, gravity, markOf, VERDICTS } from "./marks.js";
import { cellsHref } from "./route.js";

/** With more brokers, a pairing has room only for a sign and a number. */
const ROOMY_BROKERS = 7;

/** @type {Record<string, [rows: number, columns: number] | undefined>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @type {(cells: Cell[]) => Child} */
export function pairingGrid(cells) {
  const brokers = [...groupBy(cells, (cell) => cell.place[0])].sort(([a], [b]) => a - b);
  const clients = [...groupBy(cells, (cell) => cell.place[1])].sort(([a], [b]) => a - b);
  const dense = brokers.length > ROOMY_BROKERS;

  const heads = brokers.map(([broker, [cell]]) => {
    const vendor = clustersByName.get(cell.cluster)?.stands_in_for;
    const label = outline.brokers[broker];
    const note = vendor && label.includes(vendor) ? "stand-in" : `stand-in for ${vendor}`;
    return el("th", { scope: "col" }, el("span", "", label, vendor && el("span", "stand-in", note)));
  });
  const rows = clients.map(([client, ofClient]) => {
    const [name, version] = outline.columns[client];
    const pairings = groupBy(ofClient, (cell) => cell.place[0]);
    const tiles = brokers.map(([broker]) => {
      const pairing = pairings.get(broker);
      if (pairing) return el("td", "", tile(pairing, dense));
      return el("td", { class: "untested", title: `${clientLabels[client]} has no cells here` }, "·");
    });
    return el("tr", "", el("th", { scope: "row" }, name, " ", el("span", "quiet", version)), tiles);
  });

  const head = el("thead", "", el("tr", "", el("th", "corner", "Client \\ Broker"), heads));
  const style = dense ? "pairings dense" : "pairings";
  const grid = el("table", { class: style, "aria-label": "Clients by brokers" }, head, el("tbody", "", rows));
  moveByArrows(grid);
  const key = `Each pairing shows its worst verdict and how many of its cells have it. A solid one fails the run.`;
  return [
    el("div", "scroll", grid),
    el("div", "row legend", ...VERDICTS.map((verdict) => badge(verdict)), el("span", "quiet", key)),
  ];
}

/** @type {(cells: Cell[], dense: boolean) => HTMLElement} */
function tile(cells, dense) {
  const worst = gravest(cells);
  const { style, glyph, word } = markOf(worst);
  const alike = cells.filter((cell) => gravity(cell) === gravity(worst)).length;
  const { client, broker } = worst;
  const title = `${client} on ${broker}: ${word} in ${alike} of ${count(cells.length, "cell")}${worst.expected ? "" : ", which fails the run"}`;
  const label = dense ? glyph + (word === "pass" ? "" : alike) : `${glyph} ${word} ${alike}/${cells.length}`;
  return el(
    "a",
    { class: `tile ${style}`, href: cellsHref({ client, broker }), title, "aria-label": title, tabindex: -1 },
    label,
  );
}

/** The grid is one stop for Tab, and arrows move within it. @type {(grid: HTMLTableElement) => void} */
function moveByArrows(grid) {
  grid.querySelector("a")?.setAttribute("tabindex", "0");
  grid.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    const from = event.target instanceof HTMLElement ? event.target.closest("td") : null;
    if (!arrow || event.altKey || event.metaKey || !(from?.parentElement instanceof HTMLTableRowElement)) return;
    event.preventDefault();
    for (let steps = 1; ; steps++) {
      const next = grid.rows[from.parentElement.rowIndex + arrow[0] * steps]?.cells[from.cellIndex + arrow[1] * steps];
      if (!next) return;
      const link = next.querySelector("a");
      if (!link) continue;
      grid.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
      link.tabIndex = 0;
      link.focus();
      return;
    }
  });
}
