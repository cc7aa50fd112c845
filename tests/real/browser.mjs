// Headless Chromium, driven by lines of JSON. Each line is one step, and is answered with the state of the page.
// Usage: browser.mjs SCREENSHOT_FOLDER [LANGUAGE]
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
const args = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"];
const browser = await chromium.launch({ executablePath, args });
const context = await browser.newContext({ locale: process.argv[3] ?? "en-US" });
const problems = [];
const LOOKS = [["phone", 360, 640, "dark"], ["wide", 1280, 800, "light"]];
const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const RULES = { runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"], resultTypes: ["violations"] };

// Opens a tab whose script errors, policy violations and unexpected dialogs count as problems.
async function openTab() {
  const tab = await context.newPage();
  tab.on("pageerror", (error) => problems.push(String(error)));
  tab.on("console", (message) => /Content.Security.Policy/.test(message.text()) && problems.push(message.text()));
  tab.on("dialog", (dialog) => (dialog.type() === "confirm" || problems.push(dialog.message()), dialog.accept()));
  return tab;
}
let first = await openTab();
let page = first;

const andLoad = (action) => Promise.all([page.waitForNavigation(), action()]);
const steps = {
  cookie: ([url, name, value]) => context.addCookies([{ url, name, value, sameSite: "Strict" }]),
  open: (url) => page.goto(url),
  // Closes this tab, and opens the address in a new one. Use it to leave a page that reloads itself, because in the same
  // tab a reload that is just starting would cancel the navigation.
  async "open in a new tab"(url) {
    await page.close();
    page = first = await openTab();
    await page.goto(url);
  },
  reload: () => page.reload(),
  phone: () => page.setViewportSize({ width: 360, height: 640 }),
  back: () => page.goBack(),
  evaluate: (script) => page.evaluate(script),
  // Fails unless the condition comes to hold. It polls, since the pages' content security policy blocks `waitForFunction`.
  async holds(script) {
    for (let tries = 0; tries < 100; tries++) {
      if (await page.evaluate(script).catch(() => false)) return;
      await page.waitForTimeout(100);
    }
    problems.push(`never held: ${script}`);
  },
  // Goes on in the window that a click opens, and later in the first one again.
  popup: async (selector) => ([page] = await Promise.all([page.waitForEvent("popup"), page.click(selector)])),
  opener: () => (page = first),
  until: (selector) => page.waitForSelector(selector),
  type: (text) => page.keyboard.type(text),
  press: (key) => (key === "Enter" ? andLoad(() => page.keyboard.press(key)) : page.keyboard.press(key)),
  fill: ([selector, text]) => page.fill(selector, text),
  choose: ([selector, value]) => page.selectOption(selector, value),
  attach: ([selector, path]) => page.setInputFiles(selector, path),
  tap: (selector) => page.click(selector),
  click: (selector) => andLoad(() => page.click(selector)),
  // Presses twice at one spot, the second time `wait` milliseconds after the next page is there.
  async "double click"([selector, wait]) {
    const button = page.locator(selector);
    await button.click({ trial: true });
    const { x, y, width, height } = await button.boundingBox();
    const spot = [x + width / 2, y + height / 2];
    await andLoad(() => page.mouse.click(...spot));
    await page.waitForTimeout(wait);
    await page.mouse.click(...spot);
    await page.waitForTimeout(1000);
    await page.waitForLoadState();
    return { under: await page.evaluate((spot) => document.elementFromPoint(...spot)?.innerText, spot) };
  },
  // Takes a picture of each look, in which the page must not overflow and axe must find nothing.
  async screenshot(name) {
    await page.evaluate(AXE);
    for (const [look, width, height, colorScheme] of LOOKS) {
      await page.setViewportSize({ width, height });
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${process.argv[2]}/${name}-${look}.png`, fullPage: true, caret: "initial" });
      if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) problems.push(`${name} overflows on ${look}`);
      const { violations } = await page.evaluate((rules) => axe.run(rules), RULES);
      problems.push(...violations.map(({ id, nodes }) => `${name} on ${look}: ${id}: ${nodes[0].html.slice(0, 200)}`));
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [step, argument] = JSON.parse(line);
  const { under } = (await steps[step](argument)) ?? {};
  const state = await page
    .evaluate(async () => {
      await new Promise(requestAnimationFrame); // autofocus waits for a frame
      return { url: location.href, text: document.body.innerText, focus: document.activeElement.name || document.activeElement.innerText };
    })
    .catch(() => ({})); // the page has moved on by itself
  console.log(JSON.stringify({ ...state, under, problems }));
}
await browser.close();
