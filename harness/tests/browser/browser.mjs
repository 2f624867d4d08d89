// Renders reports with the kmatrix binary, and opens them in the Chromium on PATH.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const PLAYWRIGHT = "1.66.1";
const TOOLS = fileURLToPath(new URL(`../../../target/tools/playwright-${PLAYWRIGHT}`, import.meta.url));

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = candidates.find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on PATH");
  if (!existsSync(join(TOOLS, "node_modules/.package-lock.json"))) {
    mkdirSync(TOOLS, { recursive: true });
    const flags = ["--prefix", TOOLS, "--silent", "--no-audit", "--no-fund", "--ignore-scripts"];
    execFileSync("npm", ["install", ...flags, `playwright-core@${PLAYWRIGHT}`], { stdio: "inherit" });
  }
  return createRequire(join(TOOLS, "index.js"))("playwright-core").chromium.launch({ executablePath });
}

/**
 * Runs `kmatrix report` or `kmatrix diff` on reports, in a new folder, and returns the path of the page.
 * @param {string} binary
 * @param {"report" | "diff"} command
 * @param {object[]} reports
 * @param {string} folder
 */
export function render(binary, command, reports, folder) {
  mkdirSync(folder, { recursive: true });
  const files = reports.map((report, at) => {
    writeFileSync(join(folder, `${at}.json`), JSON.stringify(report));
    return join(folder, `${at}.json`);
  });
  const { error, stderr } = spawnSync(binary, [command, ...files, "--out", join(folder, "out")], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const page = join(folder, "out/index.html");
  if (!existsSync(page)) throw new Error(`kmatrix ${command} wrote no page: ${error ?? stderr}`);
  return page;
}
