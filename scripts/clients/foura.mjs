// FourA's published MCP server, unmodified, with our /api behind it and the official client before it.
// Arguments: the /api URL, a public-looking address that is on `lo`, and the accounts' keys as JSON.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [base, address, keysJson] = process.argv.slice(2);
const keys = JSON.parse(keysJson);
assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this in a namespace that has only lo");
assert.equal(new URL(base).hostname, "127.0.0.1");

const PAGES = {
  "/list": ["application/json", "[1,2]"],
  "/captcha": ["text/html", "<title>Verify you are human</title><form><div class=h-captcha></div></form>"],
};
const site = createServer((request, response) => {
  const [type, body] = PAGES[request.url] ?? ["text/html", "<title>T</title><h1>Hello</h1><p>A plain page.</p>"];
  const status = request.url === "/captcha" ? 403 : Number(request.url.slice(1)) || 200;
  response.writeHead(status, { "content-type": type, "set-cookie": ["a=1", "b=2"], "retry-after": "7" }).end(body);
}).listen(0, address);
await once(site, "listening");
const origin = `http://${address}:${site.address().port}`;

const TOOLS = ["single", "proxy", "browser", "auto"];

async function check(name, key, test) {
  const client = new Client({ name: "test", version: "1" });
  const args = ["node_modules/@fouradata/mcp/dist/stdio.js"];
  const env = { FOURA_API_BASE: base, FOURA_API_KEY: key };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  // After listing, the client throws on any member that a tool's output schema lacks.
  await client.listTools();
  await test(async (tool, path, more = {}) => {
    const request = { method: "GET", url: origin + path };
    const call = { name: `foura_${tool}`, arguments: { ...(tool === "proxy" ? { request } : request), ...more } };
    const { isError, structuredContent } = await client.callTool(call);
    assert.equal(isError === true, "code" in structuredContent, JSON.stringify(structuredContent));
    return structuredContent;
  });
  await client.close();
  console.log(`ok: ${name}`);
}

await check("all four tools", keys.paying, async (call) => {
  for (const [tool, credits] of Object.entries({ single: 2, proxy: 4, browser: 5, auto: 4 })) {
    const page = await call(tool, "/");
    assert.match(page.data ?? page.body ?? page.error, /<h1>Hello<\/h1>/);
    assert.deepEqual([page.status, page.credits, page.request_id.length], [200, credits, 36]);
    assert.equal((await call(tool, "/list")).code, undefined);
  }
  const { proxy, exitCountry } = await call("proxy", "/", { exitCountries: ["cz"], exitClass: "premium" });
  assert.equal(exitCountry, "CZ");
  const { session } = await call("auto", "/");
  assert.deepEqual([session.proxy, session.cookies.length], [proxy, 2]);
  assert.equal((await call("single", "/", { proxy })).exitClass, "standard");
  assert.equal((await call("browser", "/", session)).userAgent, session.userAgent);
});

await check("a site's refusals", keys.paying, async (call) => {
  const codes = { 403: "forbidden", 404: "not_found", 429: "rate_limited", 500: "upstream_error" };
  for (const tool of TOOLS) {
    for (const [status, code] of Object.entries(codes)) {
      const failed = await call(tool, `/${status}`);
      assert.deepEqual([failed.code, failed.status, failed.credits], [code, Number(status), 0], tool);
    }
    assert.equal((await call(tool, "/captcha", { unblocker: false })).code, "forbidden", tool);
  }
  assert.equal((await call("proxy", "/", { exitCountries: ["DE"] })).code, "no_eligible_proxy");
  const { proxy } = await call("proxy", "/");
  assert.equal((await call("proxy", "/", { ignoreProxies: [proxy] })).code, "no_eligible_proxy");
});

await check("a wrong key", "pk_live_wrong", async (call) => {
  for (const tool of TOOLS) assert.equal((await call(tool, "/")).code, "auth_failed");
});

await check("a rate limit", keys.brisk, async (call) => {
  await call("single", "/");
  for (const tool of TOOLS) {
    const { code, retryAfter, current, limits } = await call(tool, "/");
    assert.deepEqual([code, retryAfter > 0, current.rpm, limits.maxRpm], ["rate_limited", true, 2, 1]);
  }
});

await check("an empty balance", keys.broke, async (call) => {
  for (const tool of TOOLS) assert.equal((await call(tool, "/")).code, "plan_limit_credits");
});

await check("a daily limit", keys.daily, async (call) => {
  await call("single", "/");
  const { code, retryAfter } = await call("browser", "/");
  assert.deepEqual([code, retryAfter > 0], ["plan_limit_browser_daily", true]);
});

await check("a disabled tool", keys.off, async (call) => {
  assert.equal((await call("single", "/")).code, "service_disabled");
});

site.closeAllConnections();
site.close();
