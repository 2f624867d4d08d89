#!/usr/bin/env node
// Measures the HTML report of 10,080 made-up cells, and exits 1 if it takes over 2 s to open or is over 10 MB.
// Usage: harness/bench/html-report.mjs PATH-TO-KMATRIX

import { mkdtempSync, rmSync, statSync } from "node:fs";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launch, render } from "../tests/browser/browser.mjs";
import { sample } from "../tests/browser/sample.mjs";

const RUNS = 5;
const LIMIT_MS = 2000;
const LIMIT_BYTES = 10_000_000;

/** Milliseconds from the start of loading to the first frame that shows the view. @type {(url: string, view: string) => Promise<number>} */
async function timeToOpen(url, view) {
  const page = await browser.newPage();
  await page.goto(url, { waitUntil: "commit" });
  await page.locator(`body[data-view=${view}]`).waitFor();
  const ms = await page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
  );
  await page.close();
  return ms;
}

const [binary] = process.argv.slice(2);
if (!binary) {
  console.error("usage: html-report.mjs PATH-TO-KMATRIX");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "kmatrix-bench-"));
const browser = await launch();
try {
  const report = sample();
  const file = render(binary, "report", [report], scratch);
  const bytes = statSync(file).size;
  console.log(`${report.cells.length} cells: ${(bytes / 1e6).toFixed(2)} MB`);
  let within = bytes < LIMIT_BYTES;
  for (const view of ["overview", "cell"]) {
    const url = `${pathToFileURL(file)}#view=${view}${view === "cell" ? `&id=${report.cells[1].id}` : ""}`;
    /** @type {number[]} */
    const times = [];
    for (let run = 0; run < RUNS; run++) times.push(Math.round(await timeToOpen(url, view)));
    const median = times.sort((a, b) => a - b)[RUNS >> 1];
    console.log(`${view}: opens in ${median} ms (median of ${times.join(", ")})`);
    within &&= median <= LIMIT_MS;
  }
  console.log(`load average ${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores`);
  process.exitCode = within ? 0 : 1;
} finally {
  await browser.close();
  rmSync(scratch, { recursive: true });
}
