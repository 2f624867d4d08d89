// The first screen: the grid, then what went wrong, by cause. For a comparison, what got worse, and what changed.

import { allCells, outline } from "./data.js";
import { bullets, count, el, groupBy, inSteps, section, someOf, table, tableRow } from "./dom.js";
import { pairingGrid } from "./grid.js";
import { brokerRanges, caseList, cellBadge, gravest, gravity, markOf, remedyNote } from "./marks.js";
import { cellLink, cellsHref } from "./route.js";

/**
 * Cells of which the same is said.
 * @typedef {{ cells: Cell[], title: string, filters: Texts, heading?: string, example?: string, remedy?: string | null }} Card
 */

const PLACES_ON_A_CARD = 6;

/** @type {(cells: Cell[]) => View} */
export function overviewView(cells) {
  return {
    body: [
      cells.length > 0 && pairingGrid(cells),
      outline.comparison ? comparedParts(cells, outline.comparison) : causeParts(cells),
      outline.lists.map(({ title, lines }) => section(title, el("div", "card", bullets(lines)))),
    ],
  };
}

/** @type {(cells: Cell[]) => Child} */
function causeParts(cells) {
  /** @type {(expected: boolean) => Card[]} */
  const causes = (expected) => {
    const notPassed = cells.filter((cell) => cell.verdict !== "pass" && cell.expected === expected);
    const cards = [...groupBy(notPassed, (cell) => cell.cause)].map(([cause, cells]) => {
      const { summary, remedy } = gravest(cells);
      return { cells, title: cause, example: summary, remedy, filters: { cause, expected: String(expected) } };
    });
    return cards.sort(
      (a, b) => gravity(gravest(b.cells)) - gravity(gravest(a.cells)) || b.cells.length - a.cells.length,
    );
  };
  const stale = [...groupBy(cells, (cell) => cell.stale)].flatMap(([title, cells]) =>
    title ? [{ cells, title, heading: "stale", filters: { stale: title } }] : [],
  );
  return [
    cardList("Problems", causes(false)),
    cardList("Stale expect entries", stale),
    cardList("Known limits", causes(true)),
  ];
}

/** @type {(cells: Cell[], comparison: Comparison) => Child} */
function comparedParts(cells, { changes }) {
  const selected = new Set(cells);
  const parts = outline.sections.map(({ title, findings }, part) => {
    const numbered = findings.map((finding, at) => ({ ...finding, at, cell: allCells[finding.cells[0]] }));
    const alike = groupBy(numbered, ({ heading, sentence, cell }) =>
      [heading, hasCause(cell, sentence) ? cell.cause : sentence].join(),
    );
    const cards = [...alike.values()].map((same) => {
      const [{ heading, sentence, remedy, cell }] = same;
      const [opening] = cell.verdict === "pass" ? sentence.split(/(?<=\.) (?=That is|Seen in)/) : [sentence];
      return {
        cells: same.flatMap(({ cells }) => cells.map((at) => allCells[at])).filter((cell) => selected.has(cell)),
        title: hasCause(cell, sentence) ? cell.cause : opening,
        example: hasCause(cell, sentence) ? sentence : sentence.slice(opening.length).trim(),
        heading,
        remedy,
        filters: { finding: [part, ...same.map(({ at }) => at)].join(".") },
      };
    });
    const shown = cards.filter((card) => card.cells.length > 0);
    return { blocks: shown.some((card) => !card.cells[0].expected), list: cardList(title, shown) };
  });
  /** @type {(routine: boolean) => Child} */
  const changed = (routine) =>
    table(
      ["Client", "What", "Old", "New", "Seen on"],
      changes.filter((change) => Boolean(change.routine) === routine),
      (change) =>
        tableRow([change.client, change.what, change.old, el("b", "", change.new), someOf(change.brokers, 8)]),
    );
  const versions = changed(true);
  const folded = versions && el("details", "", el("summary", "quiet", "Other versions of requests"), versions);
  /** @type {(blocks: boolean) => Child} */
  const lists = (blocks) => parts.filter((part) => part.blocks === blocks).map((part) => part.list);
  return [lists(true), section("What changed", changed(false), folded), lists(false)];
}

/** Whether a sentence is about why the cell did not pass. @type {(cell: Cell, sentence: string) => boolean} */
const hasCause = (cell, sentence) => cell.cause !== cell.summary && sentence.startsWith(cell.summary);

/** @type {(title: string, cards: Card[]) => Child} */
function cardList(title, cards) {
  const list = el("div", "stack");
  return (
    cards.length > 0 &&
    section([title, " ", el("span", "quiet", cards.length)], list, inSteps(list, cards, findingCard, 20))
  );
}

/** @type {(card: Card) => HTMLElement} */
function findingCard({ cells, title, filters, heading, example, remedy }) {
  const worst = gravest(cells);
  const clients = [...groupBy(cells, (cell) => cell.client).values()];
  const alike = [...groupBy(clients, (cells) => ` on ${brokerRanges(cells)}: ${caseList(cells)}`)];
  /** @type {Child[]} */
  const places = alike
    .slice(0, PLACES_ON_A_CARD)
    .map(([where, clients]) => [el("b", "", clients.map(([cell]) => cell.client).join(", ")), where]);
  const others = alike.slice(PLACES_ON_A_CARD).flatMap(([, clients]) => clients).length;
  if (others > 0) places.push(`and ${count(others, "other client")}`);
  const link =
    cells.length === 1 ? cellLink(worst, "1 cell") : el("a", { href: cellsHref(filters) }, count(cells.length, "cell"));
  const varied = cells.some((cell) => cell.summary !== worst.summary);
  const reason = worst.expected && !worst.stale && worst.expectation?.reason;
  return el(
    "article",
    `card toned finding ${markOf(worst).style.split(" ")[0]}`,
    el("div", "row", cellBadge(worst, heading), el("h3", "", title), link),
    example && example !== title && el("p", "", varied && el("span", "quiet", "For example: "), example),
    reason && el("p", "quiet", `Expected: ${reason}`),
    bullets(places),
    remedyNote(remedy),
  );
}
