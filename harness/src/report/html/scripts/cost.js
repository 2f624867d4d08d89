// The measured cells: each measure's samples as dots on a line from zero, old beside new.

import { cellsById, outline } from "./data.js";
import { el, inSteps, section } from "./dom.js";
import { cellLink } from "./route.js";

/** From the most pressing on. @type {Record<MeasureStanding, [style: string, words: string]>} */
const STANDINGS = {
  worse: ["fail solid", "✕ past the limit"],
  unsettled: ["error", "? not confirmed"],
  accepted: ["degraded", "▲ accepted"],
  "too-noisy": ["degraded", "? too noisy to tell"],
  "somewhat-worse": ["degraded", "▲ worse, within the limit"],
  better: ["pass", "✓ better"],
  "within-limit": ["unsupported", "within the limit"],
};

/** @type {(plot: Plot) => number} */
const urgency = ({ standing }) => Object.keys(STANDINGS).indexOf(standing ?? "within-limit");

/** @type {(card: CostCard, shown: (id: string) => boolean) => boolean} */
const hasCell = ({ plots }, shown) => plots.some(({ strips }) => strips.some(({ cell }) => shown(cell)));

/** @type {(cells: Cell[]) => View} */
export function costView(cells) {
  const ids = new Set(cells.map((cell) => cell.id));
  const cards = outline.costs.filter((card) => hasCell(card, (id) => ids.has(id)));
  cards.sort((a, b) => Math.min(...a.plots.map(urgency)) - Math.min(...b.plots.map(urgency)));
  const list = el("div", "stack");
  const about = `Each dot is one sample, and the bar is their median, or the overall rate. Every line starts at zero.${
    outline.comparison ? " A ratio has its 95% interval in brackets." : ""
  }`;
  return {
    title: "Cost",
    lead: [el("h1", { tabindex: -1 }, "What each client costs"), el("p", "quiet", about)],
    body: cards.length > 0 ? [list, inSteps(list, cards, costCard, 30)] : el("p", "card", "No measured cell matches."),
  };
}

/** @type {(cell: Cell) => Child} */
export const costPart = ({ id }) =>
  section("Cost", outline.costs.filter((card) => hasCell(card, (other) => other === id)).map(costCard));

/** @type {(card: CostCard) => HTMLElement} */
function costCard({ title, situation, plots, notes }) {
  /** @type {(plot: Plot) => boolean} */
  const isFlat = (plot) =>
    urgency(plot) === urgency({ ...plot, standing: null }) && plot.strips.every(({ median }) => median[0] === 0);
  const flat = plots.filter(isFlat);
  return el(
    "article",
    "card cost",
    el("div", "row", el("h3", "", situation), el("span", "quiet", title)),
    plots.filter((plot) => !isFlat(plot)).map(plotRow),
    flat.length > 0 &&
      el(
        "details",
        "",
        el("summary", "quiet", `At zero: ${flat.map(({ label }) => label).join(", ")}`),
        flat.map(plotRow),
      ),
    notes.map((note) => el("p", "quiet", note)),
  );
}

/** @type {(plot: Plot) => HTMLElement} */
function plotRow({ label, strips, standing, ratio }) {
  const most = Math.max(...strips.flatMap(({ samples }) => samples.map(([value]) => value))) || 1;
  /** @type {(style: string, sample: [number, string]) => HTMLElement} */
  const mark = (style, [value, title]) => el("span", { class: style, title, style: `left: ${(100 * value) / most}%` });
  const lines = strips.map(({ cell: id, name, samples, median }, at) => {
    const cell = cellsById.get(id);
    const spoken = samples.map(([, text]) => text).join(", ");
    return [
      cell ? cellLink(cell, name) : el("span", "", name),
      el(
        "div",
        { class: outline.comparison && at === 0 ? "strip before" : "strip", role: "img", "aria-label": spoken },
        samples.map((sample) => mark("dot", sample)),
        mark("middle", median),
      ),
      el("b", "", median[1]),
    ];
  });
  const [style, words] = standing ? STANDINGS[standing] : [];
  return el(
    "div",
    "plot",
    el("div", "row", el("b", "", label), words && el("span", `badge ${style}`, words), el("span", "quiet", ratio)),
    el("div", "strips", lines),
  );
}
