// The official clients go from a 401 to a tool call, refresh, and are disconnected.
// Argument, as JSON: two nodes, a managing key, a page to fetch, and the URL of a client's metadata document.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as pause } from "node:timers/promises";

import * as next from "@modelcontextprotocol/client";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { browse, button, confirm, signIn } from "./dashboard-browser.mjs";

const { nodes, key, page: target, document } = JSON.parse(process.argv[2]);
const info = { name: "test", version: "1" };
const first = { Client, StreamableHTTPClientTransport, UnauthorizedError };

const cookies = [];
const callback = createServer((request, response) => {
  cookies.push(request.headers.cookie);
  response.end("Done");
}).listen(0, "127.0.0.1");
await once(callback, "listening");
const redirectUrl = `http://127.0.0.1:${callback.address().port}/back`;

/** A load balancer that gives each request to the other node. */
let turn = 0;
async function balanced(url, options) {
  if (String(url).endsWith("/oauth/token")) await crowd?.join();
  return fetch(String(url).replace(nodes[0], nodes[turn++ % 2]), options);
}

/** Lets token requests go only once `size` of them wait, as if the machine were quick. */
let crowd;
function gather(size) {
  const { promise, resolve } = Promise.withResolvers();
  crowd = { join: () => (--size ? promise : resolve()) };
  return promise.then(() => (crowd = undefined));
}

function provider(name, method, clientMetadataUrl) {
  const kept = {};
  return {
    kept,
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: method },
    state: () => "a state",
    clientInformation: () => kept.client,
    saveClientInformation: (client) => (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => (kept.discovery = discovery),
    redirectToAuthorization: (url) => (kept.authorization = url),
    invalidateCredentials: () => delete kept.tokens,
  };
}

async function errorAt(node, token) {
  const reply = await fetch(`${node}/v1/account`, { headers: { Authorization: `Bearer ${token}` } });
  return (await reply.json()).error;
}

/** A node learns of a change made on another within a second. */
async function refusedEverywhere(token, error) {
  for (const node of nodes) {
    for (let tries = 0; tries < 200 && !(await errorAt(node, token)); tries++) await pause(50);
    assert.equal(await errorAt(node, token), error);
  }
}

const cases = [
  ["1.x, public", first, nodes[0], provider("Public <b>app</b>", "none")],
  ["1.x, confidential, as localhost", first, nodes[0].replace("127.0.0.1", "localhost"), provider("Confidential")],
  ["2.x, by document", next, nodes[0], provider("Documented", "none", document)],
];

await browse(async (page) => {
  for (const [name, sdk, base, authProvider] of cases) {
    const { kept, clientMetadata } = authProvider;
    const options = { authProvider, fetch: balanced };
    const transport = () => new sdk.StreamableHTTPClientTransport(new URL(`${base}/mcp`), options);
    const refused = transport();
    await assert.rejects(new sdk.Client(info).connect(refused), sdk.UnauthorizedError);
    assert.equal(kept.client.client_id === document, sdk === next);

    await page.context().clearCookies();
    await page.goto(kept.authorization.href);
    await signIn(page, key);
    await page.getByText(`${clientMetadata.client_name} wants to fetch pages`).waitFor();
    await button(page, "Allow").click();
    await page.waitForURL(`${redirectUrl}?**`);
    const answer = new URL(page.url()).searchParams;
    assert.deepEqual([answer.get("state"), answer.get("iss")], ["a state", nodes[0]]);
    await refused.finishAuth(sdk === next ? answer : answer.get("code"));

    const client = new sdk.Client(info);
    await client.connect(transport());
    const call = async () => (await client.callTool({ name: "foura_single", arguments: { url: target } })).structuredContent;
    assert.equal((await call()).data, "a page");

    // A revoked access token gets the same 401 as an expired one, without the hour's wait.
    const before = kept.tokens;
    const { client_id, client_secret = "" } = kept.client;
    const body = new URLSearchParams({ client_id, client_secret, token: before.access_token });
    assert.equal((await balanced(`${nodes[0]}/oauth/revoke`, { method: "POST", body })).status, 200);
    await refusedEverywhere(before.access_token, "invalid_token");
    // Calls side by side each refresh with the same token, which must not be taken for its theft.
    const calls = sdk === first ? 3 : 1;
    const [pages] = await Promise.all([Promise.all(Array.from({ length: calls }, call)), gather(calls)]);
    for (const { data } of [...pages, await call()]) assert.equal(data, "a page");
    assert.notEqual(kept.tokens.refresh_token, before.refresh_token);

    await page.goto(`${nodes[1]}/dashboard/apps`);
    await confirm(page, clientMetadata.client_name, "Disconnect");
    await page.getByText("No app is connected").waitFor();
    assert.equal(await errorAt(nodes[1], kept.tokens.access_token), "access_revoked");
    await refusedEverywhere(kept.tokens.access_token, "access_revoked");
    await assert.rejects(call(), sdk.UnauthorizedError);
    await client.close();
    console.log(`ok: ${name}`);
  }
});
assert.deepEqual(cookies.filter(Boolean), [], "the sign-in cookie must not reach an app on another port");
callback.close();
