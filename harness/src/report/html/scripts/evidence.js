// What was recorded of a cell: its timeline, the wire and the logs.

import { outline } from "./data.js";
import { count, distinct, duration, el, figure, groupBy, section, table, tableRow } from "./dom.js";

const MOMENT_SIGNS = { member: "●", owned: "■", commit: "◆", stall: "▲", error: "✕", fault: "↯" };
const OUTCOMES = {
  answered: "answered",
  unanswered: "no answer",
  "no-reply-expected": "no reply expected",
  "closed-by-broker": "the broker closed the connection",
  "closed-by-client": "the client closed the connection",
};

/** @type {(ms: number) => HTMLElement} */
const clock = (ms) => el("span", "quiet whole", `${(ms / 1000).toFixed(3)} s`);

/** @type {(code: number | string) => string} */
const errorName = (code) => outline.errorNames[code] ?? `error ${code}`;

/** @type {(moments: Moment[]) => [start: number, end: number]} */
export function extentOf(moments) {
  const start = moments.reduce((start, moment) => Math.min(start, moment.at_ms), Number.POSITIVE_INFINITY);
  return [start, moments.reduce((end, moment) => Math.max(end, moment.until_ms ?? moment.at_ms), start + 1)];
}

/** Timelines with the same `shortest` length can be compared. @type {(moments: Moment[], shortest?: number) => Child} */
export function timelineChart(moments, shortest = 0) {
  if (moments.length === 0) return false;
  const [start, last] = extentOf(moments);
  const end = Math.max(last, start + shortest);
  /** @type {(moment: Moment) => HTMLElement} */
  const draw = ({ at_ms, until_ms, kind, text }) => {
    const isSpan = until_ms !== undefined;
    const title = `${kind}: ${text} (${duration(at_ms)}${isSpan ? ` to ${duration(until_ms)}` : ""})`;
    const mark = el(
      "span",
      { class: `moment kind-${kind} ${isSpan ? "span" : "point"}`, title },
      MOMENT_SIGNS[kind],
      isSpan && ` ${text}`,
    );
    mark.style.left = `${(100 * (at_ms - start)) / (end - start)}%`;
    if (isSpan) mark.style.width = `${(100 * (until_ms - at_ms)) / (end - start)}%`;
    return mark;
  };
  /** @type {(moment: Moment) => number} */
  const length = (moment) => (moment.until_ms ?? moment.at_ms) - moment.at_ms;
  /** Members, then partitions, then faults. @type {(lane: string) => string} */
  const rank = (lane) => (lane === "faults" ? "2" : lane.includes("/") ? `1${lane}` : "0");
  const byLane = [...groupBy(moments, (moment) => moment.lane)];
  byLane.sort(([a], [b]) => rank(a).localeCompare(rank(b), "en", { numeric: true }));
  // The shorter are drawn later, and so on top.
  const lanes = byLane.map(([lane, moments]) => [
    el("span", "", lane),
    el("div", "track", moments.sort((a, b) => length(b) - length(a)).map(draw)),
  ]);
  const axis = el(
    "div",
    "axis",
    ...[0, 0.25, 0.5, 0.75, 1].map((share) => el("span", "", duration(start + (end - start) * share))),
  );
  const key = distinct(moments.map((moment) => moment.kind)).map((kind) =>
    el("span", `badge kind-${kind}`, `${MOMENT_SIGNS[kind]} ${kind}`),
  );
  const inOrder = [...moments].sort((a, b) => a.at_ms - b.at_ms);
  const list = table(["At", "For", "Where", "What"], inOrder, (moment) =>
    tableRow([
      clock(moment.at_ms),
      length(moment) > 0 && duration(length(moment)),
      moment.lane,
      `${moment.kind}: ${moment.text}`,
    ]),
  );
  const chart = el(
    "div",
    { class: "timeline", role: "img", "aria-label": "Timeline; the list below has the same" },
    lanes,
    el("span", ""),
    axis,
  );
  return [chart, el("p", "row", key), el("details", "", el("summary", "quiet", "As a list"), list)];
}

/** @type {(detail: Detail, cluster: Cluster | undefined) => Child} */
export function wirePart({ wire, broker_log, client_log }, cluster) {
  const exchanges = table(["At", "Request", "Outcome"], wire.exchanges, exchangeRow, "pane");
  const omitted =
    exchanges && wire.omitted > 0 && el("p", "quiet", `${count(wire.omitted, "other request")} left out here.`);
  return [
    el("div", "beside", section("On the wire", exchanges, omitted), section("The broker's log", logTable(broker_log))),
    section("The client's log", logTable(client_log)),
    section("Requests in all", totalsTable(wire.apis, cluster)),
  ];
}

/** @type {(exchange: Exchange) => HTMLElement} */
function exchangeRow(exchange) {
  const { api, version, client_id, node, connection, request_bytes, latency_ms, outcome, errors, injected } = exchange;
  const wrong = errors.length > 0 || !["answered", "no-reply-expected"].includes(outcome);
  const said = errors.length > 0 ? errors.map(errorName).join(", ") : OUTCOMES[outcome];
  const notes = [
    latency_ms !== null && duration(latency_ms),
    exchange.facts.error_message,
    injected && "injected by the scenario",
  ];
  const path = `${client_id} → node ${node}, connection ${connection}, ${figure(request_bytes)} B`;
  return tableRow(
    [
      clock(exchange.at_ms),
      [el("code", "", `${api} v${version}`), el("div", "quiet", path)],
      [wrong ? el("b", "problem", `✕ ${said}`) : said, el("div", "quiet", notes.filter(Boolean).join("; "))],
    ],
    wrong ? "wrong" : "",
  );
}

/** @type {(lines: LogLine[]) => Child} */
function logTable(lines) {
  /** @type {(line: LogLine) => HTMLElement} */
  const logRow = ({ at_ms, source, text, own }) =>
    tableRow([
      clock(at_ms),
      [el("div", "quiet", source, !own && ", same place and time only"), el("pre", own ? "" : "aside", text)],
    ]);
  return table(["At", "Line"], lines, logRow, "pane");
}

/** @type {(apis: ApiUse[], cluster: Cluster | undefined) => Child} */
function totalsTable(apis, cluster) {
  const offered = cluster?.api_versions ?? {};
  return table(["Request", "The broker takes", "Client", "Count", "Slowest", "Errors"], apis, (use) => {
    const range = offered[use.key];
    const takes = range ? `v${range[0]} to v${range[1]}` : Object.keys(offered).length > 0 && "not offered";
    const errors = Object.entries(use.errors).map(([code, times]) => `${errorName(code)} × ${times}`);
    if (use.closed_by_broker > 0) errors.push(`closed by the broker × ${use.closed_by_broker}`);
    if (use.closed_by_client > 0) errors.push(`closed by the client × ${use.closed_by_client}`);
    const request = el("code", "whole", `${use.api} v${use.version}`);
    return tableRow([
      request,
      takes,
      el("span", "whole", use.client_id),
      figure(use.count),
      duration(use.max_latency_ms),
      errors.join(", "),
    ]);
  });
}
