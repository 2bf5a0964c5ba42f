// Runs the scenarios of the official conformance suite that fit a real product, and prints every check as JSON.
// Arguments: the server's port, a key, and a folder for the suite's results.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";

const [port, key, folder] = process.argv.slice(2);
const SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  "prompts-list",
  "resources-list",
  "dns-rebinding-protection",
  "server-stateless",
  "http-header-validation",
  "caching",
];

// The suite cannot send a key, so this adds one. Its own origin stands for the server's.
const front = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${key}` };
  if (headers.origin) headers.origin = headers.origin.replace(`:${front.address().port}`, `:${port}`);
  const forwarded = request({ host: "127.0.0.1", port, path: incoming.url, method: incoming.method, headers }, (reply) =>
    reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
  );
  incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
}).listen(0, "127.0.0.1");
await once(front, "listening");

const checks = [];
for (const scenario of SCENARIOS) {
  const results = join(folder, scenario);
  const url = `http://127.0.0.1:${front.address().port}/mcp`;
  const suite = "node_modules/@modelcontextprotocol/conformance/dist/index.js";
  await once(execFile(process.execPath, [suite, "server", "--url", url, "--scenario", scenario, "-o", results]), "close");
  const found = JSON.parse(readFileSync(join(results, readdirSync(results)[0], "checks.json")));
  checks.push(...found.map(({ id, status, errorMessage }) => ({ scenario, id, status, errorMessage })));
}
console.log(JSON.stringify(checks));
front.close().closeAllConnections();
