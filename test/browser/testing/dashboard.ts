/** The dashboard in real Chromium, against the built command. A file that imports this gets a browser of its own. */
import { readFileSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { killChildren } from "../../testing/child.ts";
import { launchChromium } from "../../testing/chromium.ts";
import { removeScratchDirs } from "../../testing/mfleet.ts";

export const MARKUP = "<img src=x onerror=alert(1)>";
export const ONE_THREAD = ["--device", "cpu", "--threads", "1"];
export const DESKTOP = { width: 1280, height: 720 };
export const PHONE = { width: 360, height: 740 };
/** A search that no test outlasts. */
export const ENDLESS = {
  kind: "factor",
  exponents: { from: "100000007", to: "100000007" },
  bits: { from: 90, to: 91 },
};
/** Bounds a hang only. */
const PATIENCE_MS = 90_000;

let browser: Browser;
export let page: Page;
/** Whatever a sound page never does: throw, open an alert, or ask another origin for anything. */
const faults: string[] = [];

beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(async () => {
  await browser.close();
  await killChildren();
  removeScratchDirs();
});

export async function openDashboard(origin, path = "/", options = {}) {
  await page?.context().close();
  const context = await browser.newContext({ baseURL: origin, viewport: DESKTOP, ...options });
  page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => {
    const foreign = request.url().startsWith("http") && !request.url().startsWith(origin);
    if (foreign) faults.push(request.url());
  });
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "confirm") faults.push(`a dialog said ${dialog.message()}`);
    return dialog.accept();
  });
  await page.goto(path);
}

export const visit = (path) => page.goto(`/#/${path}`);
export const follow = (name) => page.getByRole("link", { name, exact: true }).first().click();
export const button = (name, within = page) => within.getByRole("button", { name, exact: true });
export const press = (name, within = page) => button(name, within).click();
export const card = (name) => page.getByRole("region", { name, exact: true });
export const field = (label) => page.getByLabel(label, { exact: true });
export const chooseKind = (title) => page.getByRole("radio", { name: new RegExp(`^${title}`) }).check();
export const sees = (text, within = page) => within.getByText(text).first().waitFor();
export const seesNo = (text, within = page) => within.getByText(text).first().waitFor({ state: "detached" });
export const stateIs = (state) => page.locator(`main .badge.${state}`).first().waitFor();
export const eventually = (read) => expect.poll(read, { timeout: PATIENCE_MS });

/** The text of the figure with this label, and of its note. */
export const stat = (label) => page.locator(`dt:text-is("${label}") + dd`).innerText();

export const hasFocus = (locator) =>
  eventually(() => locator.evaluate((element) => element === document.activeElement)).toBe(true);

export async function fill(values) {
  for (const [label, value] of Object.entries(values)) await field(label).fill(value);
}

export async function downloaded(click) {
  const [download] = await Promise.all([page.waitForEvent("download"), click()]);
  return readFileSync(await download.path(), "utf8");
}

/** Waits for a field to be marked, and returns the message that is tied to it. */
export async function errorOf(label) {
  const marked = field(label).and(page.locator("[aria-invalid=true]"));
  return page.locator(`[id="${await marked.getAttribute("aria-describedby")}"]`).textContent();
}

export const saysOf = (label, text) => eventually(() => errorOf(label)).toContain(text);

/** Drops a file for each text on the page's form. */
export async function drop(...texts) {
  const dataTransfer = await page.evaluateHandle((contents) => {
    const transfer = new DataTransfer();
    for (const content of contents) transfer.items.add(new File([content], "worktodo.txt"));
    return transfer;
  }, texts);
  await page.dispatchEvent("main form", "drop", { dataTransfer });
}
