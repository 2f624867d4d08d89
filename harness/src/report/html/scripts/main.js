// The frame of the page, and which view is in it.

import { cellView } from "./cell.js";
import { cellsView } from "./cells.js";
import { costView } from "./cost.js";
import { allCells, clientLabels, outline } from "./data.js";
import { button, byId, count, duration, el, figure, groupBy, nodes } from "./dom.js";
import { factsView } from "./facts.js";
import { buildFilters, isFiltered, searchBox, selectedCells, showFilters } from "./filters.js";
import { incidentView } from "./incident.js";
import { badge, GLYPHS, VERDICTS, worsening } from "./marks.js";
import { overviewView } from "./overview.js";
import { readinessView } from "./readiness.js";
import { currentRoute, hrefOf } from "./route.js";

const TABS = {
  overview: outline.incident ? "Incident" : outline.comparison ? "Comparison" : "Overview",
  ...(outline.incident ? {} : { readiness: "Readiness" }),
  ...(outline.costs.length > 0 ? { cost: "Cost" } : {}),
  cells: "Cells",
  run: "Run",
};
const PAGE_TITLE = document.title;

/** The views that the filters apply to. @type {Map<string, (cells: Cell[], route: Texts) => View>} */
const FILTERED_VIEWS = new Map([
  ["cells", cellsView],
  ["cost", costView],
  ["overview", overviewView],
  ["readiness", readinessView],
]);
if (outline.incident) FILTERED_VIEWS.delete("overview");

function buildHero() {
  const { run, standing, brokers } = outline;
  const hero = byId("hero");
  hero.className = standing;
  hero.querySelector("h1")?.setAttribute("data-glyph", GLYPHS[standing]);

  const verdicts = groupBy(allCells, (cell) => (worsening(cell) ? "worse" : cell.verdict));
  const tally = VERDICTS.map((verdict) => ({ verdict, cells: verdicts.get(verdict)?.length ?? 0 })).filter(
    ({ cells }) => cells > 0,
  );
  const shares = tally.map(({ verdict, cells }) => el("span", { class: verdict, style: `flex: ${cells}` }));
  const links = tally.map(({ verdict, cells }) =>
    el("a", { href: hrefOf({ view: "cells", verdict }) }, badge(verdict, `${figure(cells)} ${verdict}`)),
  );
  const worse = verdicts.get("worse")?.length;
  if (worse) {
    shares.push(el("span", { class: "fail", style: `flex: ${worse}` }));
    links.push(
      el("a", { href: hrefOf({ view: "cells", expected: "false" }) }, badge("fail", `${figure(worse)} worse`)),
    );
  }
  const scope = [
    count(clientLabels.length, "client"),
    count(brokers.length, "broker"),
    count(new Set(allCells.map((cell) => cell.scenario)).size, "scenario"),
    run.shard && `shard ${run.shard.index} of ${run.shard.count}`,
    run.started.slice(0, 10),
    duration(run.seconds * 1000),
  ];
  const warnings = run.warnings.map((warning) => el("p", "notice", `Warning: ${warning}`));
  hero.append(
    ...nodes([
      el("div", { class: "shares", "aria-hidden": "true" }, shares),
      el("div", "row", links, el("span", "quiet", scope.filter(Boolean).join(" · "))),
      outline.comparison?.new_refusals?.map((refusal) => el("p", "notice", `Warning: ${refusal}`)),
      warnings.length > 2
        ? el("details", "", el("summary", "quiet", count(warnings.length, "warning")), warnings)
        : warnings,
      leftOutNotice(),
    ]),
  );
}

/** @type {() => Child} */
function leftOutNotice() {
  const leftOut = allCells.filter((cell) => !cell.stored);
  const passing = leftOut.filter((cell) => cell.verdict === "pass").length;
  const others = leftOut.length > passing ? ` and ${count(leftOut.length - passing, "other")}` : "";
  const notice = `To keep this page under 10 MB, it leaves out the detail of ${count(passing, "passing cell")}${others}; report.json has it.`;
  return leftOut.length > 0 && el("p", "quiet", notice);
}

const themeButton = button("◐", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
themeButton.ariaLabel = themeButton.title = "Switch between light and dark";

/** @type {(name: string, route: Texts) => View | Promise<View>} */
function viewOf(name, route) {
  if (name === "cell") return cellView(route.id ?? "");
  const filtered = FILTERED_VIEWS.get(name);
  if (!filtered) return name === "overview" ? incidentView() : factsView();
  const cells = selectedCells(route);
  const view = filtered(cells, route);
  if (cells.length === 0 && allCells.length > 0) return { ...view, body: el("p", "card", "No cell matches.") };
  const part = isFiltered(route) && name !== "cells";
  return {
    ...view,
    body: [
      part && el("p", "quiet", `Showing ${figure(cells.length)} of ${count(allCells.length, "cell")}.`),
      view.body,
    ],
  };
}

async function show() {
  const { hash } = location;
  const route = currentRoute();
  const name = route.view === "cell" || Object.hasOwn(TABS, route.view) ? route.view : "overview";
  const { title, lead, body } = await viewOf(name, route);
  if (hash !== location.hash) return;

  const filtering = byId("filters").contains(document.activeElement) && document.body.dataset.view === name;
  const kept = FILTERED_VIEWS.has(name) ? { ...route, cause: "", expected: "", stale: "", finding: "" } : {};
  const tabs = Object.entries(TABS).map(([view, label]) =>
    el(
      "a",
      { href: hrefOf(view === "run" ? { view } : { ...kept, view }), "aria-current": view === name && "page" },
      label,
    ),
  );
  byId("tabs").replaceChildren(...tabs, themeButton);
  byId("hero").hidden = name !== "overview";
  byId("filters").hidden = !FILTERED_VIEWS.has(name);
  byId("lead").replaceChildren(...nodes(lead));
  byId("view").replaceChildren(...nodes(body));
  // The end of a log is where things went wrong.
  for (const pane of document.querySelectorAll(".pane")) pane.scrollTop = pane.scrollHeight;
  showFilters(route);
  document.title = title ? `${title} · ${PAGE_TITLE}` : PAGE_TITLE;
  if (!filtering && document.body.dataset.view) {
    scrollTo(0, 0);
    byId(name === "overview" ? "hero" : "lead")
      .querySelector("h1")
      ?.focus({ preventScroll: true });
  }
  document.body.dataset.view = name;
}

buildHero();
buildFilters();
byId("footer").append(`Made by kmatrix ${outline.run.kmatrix_version}. Keys: / searches, and arrows move in the grid.`);
addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === searchBox || byId("filters").hidden) return;
  event.preventDefault();
  searchBox.focus();
});
await show();
