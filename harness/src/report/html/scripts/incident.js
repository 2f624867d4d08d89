// An incident: its story, then each part as reported and with each remedy, side by side.

import { cellsById, detailOf, outline } from "./data.js";
import { bullets, el, section } from "./dom.js";
import { extentOf, timelineChart } from "./evidence.js";
import { badge } from "./marks.js";
import { cellLink } from "./route.js";

/** @type {() => Promise<View>} */
export async function incidentView() {
  const { story = "", standIn = null, tables = [] } = outline.incident ?? {};
  const replaced =
    standIn && el("p", "notice", el("b", "", "A stand-in ran in place of the reported client. "), standIn);
  return { body: [el("div", "story", paragraphs(story)), replaced, await Promise.all(tables.map(incidentPart))] };
}

/** @type {(text: string) => Child} */
const paragraphs = (text) => text.split(/\n\s*\n/).map((words) => el("p", "", words));

/** @type {(cell: Cell) => Verdict} */
const toneOf = ({ verdict, expected }) => (verdict === "error" ? verdict : expected ? "pass" : "fail");

/** @type {(table: IncidentTable) => Promise<Child>} */
async function incidentPart({ part, notes, columns, rows }) {
  const runs = columns.flatMap((column) => {
    const cell = cellsById.get(column.run.cell);
    return cell ? [{ ...column, cell }] : [];
  });
  const timelines = await Promise.all(runs.map(async ({ cell }) => (await detailOf(cell))?.timeline ?? []));
  const extents = timelines.filter((moments) => moments.length > 0).map(extentOf);
  const longest = Math.max(0, ...extents.map(([start, end]) => end - start));

  /** @type {(label: string, values: Child[]) => HTMLElement} */
  const line = (label, values) =>
    el("tr", "", el("th", { scope: "row" }, label), ...values.map((value) => el("td", "", value)));
  const head = el("tr", "", el("td", ""), ...runs.map(({ run }) => el("th", { scope: "col" }, run.name)));
  const outcomes = runs.map(({ cell, outcome }) => badge(toneOf(cell), outcome));
  const body = [line("outcome", outcomes), rows.map(([label, values]) => line(label, values))];

  const cards = runs.map(({ run, cell, outcome }, at) =>
    el(
      "article",
      `card toned ${toneOf(cell)}`,
      el("div", "row", el("h3", "", run.name), badge(toneOf(cell), outcome), cellLink(cell, "all the evidence")),
      run.about && el("p", "", run.about),
      run.changes.length > 0 && el("p", "quiet", "Changes ", el("code", "", run.changes.join("; "))),
      cell.verdict !== "pass" && el("p", "", el("b", "", `${cell.verdict}: `), cell.summary),
      bullets(
        run.conditions.map(({ wanted, holds, seen }) => [
          badge(holds ? "pass" : "fail", ""),
          ` ${wanted}`,
          seen && el("span", "quiet", `: ${seen}`),
        ]),
      ),
      timelineChart(timelines[at], longest),
    ),
  );
  return section(
    part.name || "As reported, and with each remedy",
    el("div", "story", paragraphs(part.about)),
    notes.map((note) => el("p", "notice", note)),
    el("div", "stack", el("div", "scroll", el("table", "list sides", el("thead", "", head), el("tbody", "", body)))),
    el("div", "runs", cards),
  );
}
