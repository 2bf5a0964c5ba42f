// A person's browser, which can reach nothing but loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

const FIND_BROWSER = "command -v chromium-headless-shell || command -v chromium || command -v google-chrome";

/** Runs `visit` with a new page, and fails if any page threw or broke its content security policy. */
export async function browse(visit, options = {}) {
  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", FIND_BROWSER], { encoding: "utf8" }).trim(),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-quic",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  try {
    const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
    const faults = [];
    context.setDefaultTimeout(90_000);
    context.on("weberror", (thrown) => faults.push(thrown.error().message));
    context.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
    await visit(await context.newPage());
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/** By keyboard alone. */
export async function signIn(page, key) {
  await page.locator("[name=key]:focus").waitFor();
  await page.keyboard.insertText(key);
  await page.keyboard.press("Enter");
  await page.waitForURL((url) => url.pathname !== "/dashboard/sign-in");
}

/** Presses a row's button, and then the same in the question that opens. */
export async function confirm(page, row, verb) {
  await button(page.getByRole("row").filter({ hasText: row }), verb).click();
  await button(page.getByRole("dialog"), verb).click();
}
