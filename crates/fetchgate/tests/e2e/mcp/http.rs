//! What only `/mcp` has: refusals, content negotiation, disconnects and the drain.

use std::io::{BufRead, BufReader, read_to_string};

use serde_json::{Value, json};
use testkit::{Door, Gate, HttpReply, Origin, Response, Server, eventually};

use super::{WITH_HANDSHAKE, slow_call, stateless_meta};
use crate::fetchgate;

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

fn post(server: &Server, headers: &[(&str, &str)], body: &str) -> HttpReply {
    server.http("POST", "/mcp", &[&[("x-api-key", &*server.key)], headers].concat(), body)
}

fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

#[test]
fn refusals_come_in_order_with_their_messages() {
    let server = fetchgate().serve();
    let (huge, key) = (" ".repeat(262_145), ("x-api-key", &*server.key));
    let version = ("mcp-protocol-version", "1999-01-01");
    let unsupported = "Unsupported MCP-Protocol-Version: 1999-01-01. Supported: 2026-07-28, 2025-11-25, 2025-06-18, 2025-03-26, 2024-11-05, 2024-10-07.";
    for (method, headers, body, status, code, message) in [
        ("GET", vec![("host", "evil.test")], "", 403, -32000, "Host evil.test is not in the allowlist"),
        (
            "POST",
            vec![("origin", "https://evil.test")],
            &huge,
            403,
            -32000,
            "Origin https://evil.test is not in the allowlist",
        ),
        ("GET", vec![], "", 405, -32000, "Method not allowed in stateless mode. Use POST /mcp."),
        ("DELETE", vec![key], "", 405, -32000, "Method not allowed in stateless mode. Use POST /mcp."),
        ("POST", vec![], &huge, 413, -32000, "Request body is over 262144 bytes."),
        ("POST", vec![version], "{", 401, -32001, "Missing API key."),
        ("POST", vec![("authorization", "Basic dTpw")], PING, 401, -32001, "Missing API key."),
        ("POST", vec![("authorization", "Bearer ")], PING, 401, -32001, "Missing API key."),
        ("POST", vec![key, version], PING, 400, -32022, unsupported),
        ("POST", vec![key], "{", 400, -32700, "Parse error"),
        ("POST", vec![key, ("accept", "text/html")], PING, 406, -32000, "Not Acceptable"),
        ("POST", vec![key, ("content-type", "text/plain")], PING, 415, -32000, "Unsupported Media Type"),
    ] {
        let reply = server.http(method, "/mcp", &headers, body);
        let error = &reply.json()["error"];
        assert_eq!((reply.status, &error["code"]), (status, &json!(code)), "{reply:?}");
        assert!(error["message"].as_str().unwrap().starts_with(message), "{error}");
        assert_eq!(reply.header("allow"), (status == 405).then_some("POST"));
        assert_eq!(reply.header("www-authenticate").is_some(), status == 401);
    }
    assert_eq!(post(&server, &[], &format!("{PING}{}", &huge[PING.len() + 1..])).status, 200);
    assert_eq!(server.http("GET", "/.well-known/other", &[], "").status, 404);
    assert_eq!(server.http("GET", "/healthz", &[], "").json()["ok"], true);

    let challenge = server.http("POST", "/mcp", &[], PING);
    let prefix = format!(r#"Bearer realm="foura-mcp", resource_metadata="{}"#, server.url(""));
    let path =
        challenge.header("www-authenticate").unwrap().strip_prefix(&prefix).unwrap().trim_end_matches('"');
    assert_eq!(server.http("GET", path, &[], "").json()["resource"], server.url("/mcp"));
}

#[test]
fn a_request_names_its_host_once() {
    let server = fetchgate().serve();
    for (head, status) in [
        ("GET /healthz HTTP/1.1", "400"),
        ("GET /healthz HTTP/1.0", "200"),
        ("GET /mcp HTTP/1.1", "403"),
        ("GET /mcp HTTP/1.1\r\nHost: localhost\r\nHost: other.test", "400"),
        ("GET http://other.test/mcp HTTP/1.1\r\nHost: localhost", "403"),
    ] {
        let reply = read_to_string(server.send_raw(format!("{head}\r\nConnection: close\r\n\r\n"))).unwrap();
        assert_eq!(reply.split(' ').nth(1), Some(status), "{head}");
    }
}

#[test]
fn a_listing_takes_no_cursor_and_an_unknown_resource_has_its_code() {
    let server = fetchgate().serve();
    assert_eq!(server.request("resources/read", json!({"uri": "file:///a"}))["error"]["code"], -32002);
    assert_eq!(server.request("tools/list", json!({"cursor": "2"}))["error"]["code"], -32602);
    assert!(server.request("tools/list", json!({"cursor": null}))["result"]["tools"].is_array());
}

#[test]
fn a_401_from_the_rest_apis_says_whether_a_credential_failed() {
    let server = fetchgate().serve();
    for path in ["/v1/tools/foura_single", "/api/single"] {
        let challenge =
            |headers| server.http("POST", path, headers, "{}").header("www-authenticate").map(str::to_owned);
        assert_eq!(challenge(&[]).unwrap(), r#"Bearer realm="foura-mcp""#);
        assert!(challenge(&[("x-api-key", "wrong")]).unwrap().ends_with(r#"error="invalid_token""#));
    }
}

#[test]
fn a_key_comes_in_three_forms_and_a_wrong_one_may_only_list() {
    let origin = Origin::always(Response::text("page"));
    let server = fetchgate().allow(&origin).env("FETCHGATE_LOG", "trace").serve();
    let call = request(
        "tools/call",
        json!({"name": "foura_single", "arguments": {"url": origin.url("/?token=hush")}}),
    )
    .to_string();
    for header in [
        ("authorization", &*format!("bearer  {}", server.key)),
        ("authorization", &server.key),
        ("x-api-key", &server.key),
    ] {
        assert_eq!(
            server.http("POST", "/mcp", &[header], &call).json()["result"]["structuredContent"]["data"],
            "page"
        );
    }
    let stranger = server.with_key("pk_live_wrong");
    assert!(stranger.request("tools/list", json!({}))["result"]["tools"].is_array());
    let refused = stranger.single(json!({"url": origin.url("/")})).fails("auth_failed");
    assert_eq!(origin.hits(), 3);
    server.log().wait_for(refused["request_id"].as_str().unwrap());
    assert!(!["pk_live_", "hush"].iter().any(|secret| server.log().text().contains(secret)));
}

#[test]
fn every_revision_works_and_the_reply_takes_an_accepted_form() {
    let server = fetchgate().serve();
    for revision in WITH_HANDSHAKE {
        let initialize = request("initialize", json!({"protocolVersion": revision})).to_string();
        let reply = post(&server, &[("mcp-protocol-version", revision)], &initialize);
        assert_eq!(
            (&reply.json()["result"]["protocolVersion"], reply.header("mcp-session-id")),
            (&json!(revision), None)
        );
    }
    let stateless = [("mcp-protocol-version", "2026-07-28"), ("mcp-method", "tools/list")];
    let listing = request("tools/list", json!({"_meta": stateless_meta()})).to_string();
    assert_eq!(post(&server, &stateless, &listing).json()["result"]["resultType"], "complete");

    assert_eq!(post(&server, &stateless, &format!("[{listing}]")).status, 400);

    let pong = r#"{"jsonrpc":"2.0","id":1,"result":{}}"#;
    for accept in [
        &[][..],
        &[("accept", "application/json")],
        &[("accept", "*/*")],
        &[("accept", "application/json, text/event-stream")],
    ] {
        let reply = post(&server, accept, PING);
        assert_eq!((reply.header("content-type"), &*reply.text), (Some("application/json"), pong));
    }
    let events = post(&server, &[("accept", "text/event-stream")], PING);
    assert_eq!(
        (events.header("content-type"), &events.text),
        (Some("text/event-stream"), &format!("event: message\ndata: {pong}\n\n"))
    );
    assert_eq!(post(&server, &[], &format!("[{PING},{PING}]")).text, format!("[{pong},{pong}]"));
    let notified = post(
        &server,
        &[("accept", "text/event-stream")],
        r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
    );
    assert_eq!((notified.status, &*notified.text), (202, ""));
}

#[test]
fn configured_hosts_and_origins_replace_the_defaults_and_get_cors() {
    let setup = fetchgate()
        .env("FOURA_MCP_ALLOWED_HOSTS", "Gate.test, ")
        .env("FOURA_MCP_ALLOWED_ORIGINS", "https://App.test/");
    let (server, host, origin) = (setup.serve(), ("host", "gate.test:8443"), ("origin", "https://app.test"));
    assert_eq!(post(&server, &[], PING).status, 403);
    assert_eq!(post(&server, &[host, ("origin", &server.url(""))], PING).status, 403);
    let reply = post(&server, &[host, origin], PING);
    assert_eq!((reply.status, reply.header("access-control-allow-origin")), (200, Some(origin.1)));
    let preflight =
        server.http("OPTIONS", "/mcp", &[host, origin, ("access-control-request-method", "POST")], "");
    assert!(
        preflight.status == 204
            && preflight.header("access-control-allow-headers").unwrap().contains("authorization")
    );
}

#[test]
fn progress_streams_and_a_disconnect_or_cancel_stops_the_work() {
    let origin = Origin::always(Response::silence());
    let server = fetchgate().allow(&origin).serve();
    let call = request("tools/call", slow_call(&origin));
    let mut lines = BufReader::new(server.begin_post("/mcp", &server.key, &call)).lines();
    assert!(lines.any(|line| line.unwrap().contains(r#""progressToken":"p""#)));
    eventually("the site is asked", || origin.hits() == 1);
    drop(lines);
    eventually("the disconnect closes the connection", || origin.open_connections() == 0);

    let waiting = server.begin_post("/mcp", &server.key, &call);
    eventually("the site is asked again", || origin.hits() == 2);
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});

    server.post("/mcp", &server.key, &cancel);
    assert!(read_to_string(waiting).unwrap().contains("Request cancelled"));
    eventually("the cancel closes the connection", || origin.open_connections() == 0);
}

#[test]
fn neither_another_key_nor_a_late_cancel_of_the_same_id_stops_a_call() {
    let gate = Gate::default();
    let origin = Origin::always(Response::text("the late page").behind(&gate));
    let server = fetchgate().allow(&origin).serve();
    let waiting = server.begin_post("/mcp", &server.key, &request("tools/call", slow_call(&origin)));
    eventually("the site is asked", || origin.hits() == 1);
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    server.post("/mcp", &server.managing_key, &cancel);
    server.single(json!({})).fails("bad_request");
    server.post("/mcp", &server.key, &cancel);
    gate.open();
    assert!(read_to_string(waiting).unwrap().contains("the late page"));
}

#[test]
fn sigterm_lets_calls_under_way_finish() {
    let gate = Gate::default();
    let origin = Origin::always(Response::text("the late page").behind(&gate));
    let mut server = fetchgate().allow(&origin).serve();
    let waiting = server.begin_post("/mcp", &server.key, &request("tools/call", slow_call(&origin)));
    let _idle = server.send_raw("");
    eventually("the site is asked", || origin.hits() == 1);
    server.terminate();
    server.log().wait_for("draining");
    gate.open();
    assert!(read_to_string(waiting).unwrap().contains("the late page"));
    assert!(server.wait().success());
    assert!(!server.log().text().contains("outlasted"));
}
