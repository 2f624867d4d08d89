// How verdicts are shown: always by a sign or a word as well as a colour.

import { allCells, outline } from "./data.js";
import { distinct, duration, el, figure, someOf } from "./dom.js";

/** From best to worst. @type {Verdict[]} */
export const VERDICTS = ["pass", "unsupported", "degraded", "fail", "error"];
export const GLYPHS = { pass: "✓", unsupported: "∅", degraded: "▲", fail: "✕", error: "?" };

const NEW_CELLS = new Set(outline.comparison?.pairs.map((pair) => pair.new));

/** For a cell that passes and still blocks, as by its cost: what got worse. @type {(cell: Cell) => string | undefined} */
export function worsening(cell) {
  if (cell.verdict !== "pass" || cell.expected || !NEW_CELLS.has(cell.id)) return undefined;
  const findings = outline.sections.flatMap(({ findings }) => findings);
  return findings.find(({ cells }) => cells.some((at) => allCells[at] === cell))?.sentence;
}

/** Whatever fails the run ranks above all that does not. @type {(cell: Cell) => number} */
export const gravity = (cell) => VERDICTS.indexOf(cell.verdict) + (cell.expected ? 0 : VERDICTS.length);

/** @type {(cells: Cell[]) => Cell} */
export const gravest = (cells) => cells.reduce((worst, cell) => (gravity(cell) > gravity(worst) ? cell : worst));

/** @type {(cell: Cell) => { style: string, glyph: string, word: string }} */
export function markOf({ id, verdict, expected, stale }) {
  if (verdict === "pass" && !expected) {
    const compared = NEW_CELLS.has(id) ? "worse" : "vanished";
    const word = outline.incident ? "not as stated" : stale && !outline.comparison ? "stale" : compared;
    return { style: "fail solid", glyph: "!", word };
  }
  return { style: expected ? verdict : `${verdict} solid`, glyph: GLYPHS[verdict], word: verdict };
}

/** @type {(verdict: Verdict, label?: string) => HTMLElement} */
export const badge = (verdict, label = verdict) => el("span", `badge ${verdict}`, `${GLYPHS[verdict]} ${label}`);

/** @type {(cell: Cell, label?: string) => HTMLElement} */
export function cellBadge(cell, label) {
  const { style, glyph, word } = markOf(cell);
  const known = cell.expected && cell.verdict !== "pass" && cell.expectation && !cell.stale;
  return el("span", `badge ${style}`, `${glyph} ${label ?? (known ? `${word}, expected` : word)}`);
}

/** @type {(remedy: string | null | undefined) => Child} */
export const remedyNote = (remedy) => remedy && el("p", "remedy", el("b", "", "Remedy: "), remedy);

/** The cells' brokers, with four or more neighbours in the grid as a range. @type {(cells: Cell[]) => string} */
export function brokerRanges(cells) {
  /** @type {number[][]} */
  const runs = [];
  for (const at of distinct(cells.map((cell) => cell.place[0])).sort((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.at(-1) === at - 1) run.push(at);
    else runs.push([at]);
  }
  const named = runs.map((run) => run.map((at) => outline.brokers[at]));
  // "A to B" must not seem to cover a release that was tested elsewhere in the grid.
  return named
    .map((run) => (run.length > 3 && BROKERS_IN_ORDER ? `${run[0]} to ${run.at(-1)}` : run.join(", ")))
    .join(", ");
}

const BROKERS_IN_ORDER = outline.brokers.every(
  (broker, at, all) => at === 0 || all[at - 1].localeCompare(broker, "en", { numeric: true }) <= 0,
);

/** @type {(cells: Cell[]) => string} */
export const caseList = (cells) => someOf(distinct(cells.map((cell) => cell.label)), 5);

/** Such as `max stall`, for `max_stall_ms`. @type {(name: string) => string} */
export const figureName = (name) => name.replace(/_ms$/, "").replaceAll("_", " ");

/** @type {(name: string, value: number) => string} */
export function figureValue(name, value) {
  const isSmall = value > 0 && value < 1;
  if (name.endsWith("_ms")) return isSmall ? `${figure(value * 1000)}\u00a0µs` : duration(value);
  return isSmall ? String(Number(value.toPrecision(2))) : figure(value);
}
