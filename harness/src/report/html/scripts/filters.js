// The search box and the filters.

import { allCells, outline } from "./data.js";
import { button, byId, distinct, el, nodes } from "./dom.js";
import { VERDICTS } from "./marks.js";
import { currentRoute, hrefOf } from "./route.js";

const AXES = /** @type {const} */ (["verdict", "client", "broker", "scenario", "config", "security"]);
const EVERY = {
  verdict: "All verdicts",
  client: "All clients",
  broker: "All brokers",
  scenario: "All scenarios",
  config: "All configs",
  security: "All security",
};

/** @type {(route: Texts) => Cell[]} */
export function selectedCells(route) {
  const words = (route.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const exact = [...AXES, /** @type {const} */ ("cause")].filter((axis) => route[axis]);
  // A comparison's section, and then some of its findings.
  const [part, ...findings] = (route.finding ?? "").split(".").map(Number);
  const found = findings.flatMap((at) => outline.sections[part]?.findings[at]?.cells ?? []);
  const among = route.finding ? found.map((at) => allCells[at]) : allCells;
  return among.filter((cell) => {
    if (!exact.every((axis) => cell[axis] === route[axis])) return false;
    if (route.expected && route.expected !== String(cell.expected)) return false;
    if (route.stale && cell.stale !== route.stale) return false;
    if (words.length === 0) return true;
    const { client, library, broker, label, config, security, verdict, summary, cause } = cell;
    const text = [client, library, broker, label, config, security, verdict, summary, cause].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** @type {(route: Texts) => boolean} */
export const isFiltered = (route) => Object.keys(route).some((name) => name !== "view");

export const searchBox = el("input", {
  type: "search",
  name: "q",
  placeholder: "Search ( / )",
  "aria-label": "Search",
});

const menus = AXES.flatMap((axis) => {
  const values = distinct(allCells.map((cell) => cell[axis]));
  const ordered = axis === "verdict" ? VERDICTS.filter((verdict) => values.includes(verdict)) : values;
  const options = [el("option", "", EVERY[axis]), ...ordered.map((value) => el("option", { value }, value))];
  options[0].value = "";
  return values.length > 1 ? [el("select", { name: axis, "aria-label": `Filter by ${axis}` }, options)] : [];
});

const clearButton = button("Clear", () => {
  location.hash = hrefOf({ view: currentRoute().view });
  searchBox.focus();
});

export function buildFilters() {
  byId("filters").append(el("div", "row", ...nodes([searchBox, menus, clearButton])));
  for (const control of [searchBox, ...menus]) {
    // Replacing the address keeps each keystroke out of the history.
    control.addEventListener("input", () =>
      location.replace(hrefOf({ ...currentRoute(), [control.name]: control.value })),
    );
  }
}

/** @type {(route: Texts) => void} */
export function showFilters(route) {
  for (const control of [searchBox, ...menus]) control.value = route[control.name] ?? "";
  clearButton.hidden = !isFiltered(route);
}
