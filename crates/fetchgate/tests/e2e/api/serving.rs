//! `/api` as FourA's clients see it.

use serde_json::{Value, json};
use testkit::{Behaviour, Gate, HttpReply, Origin, Proxy, Refusing, Response, Server, eventually};

use super::{ARTICLE, LARGE_NUMBERS, TOOLS, arguments, get, site};
use crate::fetchgate;

#[track_caller]
fn post(server: &Server, key: &str, path: &str, body: &Value) -> HttpReply {
    let reply = server.http("POST", &format!("/api/{path}"), &[("x-api-key", key)], body.to_string());
    assert_eq!(reply.header("x-foura-request-id").map(str::len), Some(36));
    assert_eq!(
        reply.header("x-fetchgate-code").is_some(),
        reply.json()["error"].is_string(),
        "{}",
        reply.text
    );
    reply
}

fn names(reply: &HttpReply) -> String {
    let mut names: Vec<_> = reply.json().as_object().unwrap().keys().cloned().collect();
    names.sort();
    names.join(" ")
}

fn label(reply: &HttpReply) -> (u16, &str, &str) {
    let header = |name| reply.header(name).unwrap_or_default();
    (reply.status, header("x-fetchgate-code"), header("x-fetchgate-source"))
}

#[test]
fn bodies_are_raw_and_have_only_fouras_members() {
    let (origin, exit) = (Origin::start(site), Proxy::start(Behaviour::Works));
    let server = fetchgate().allow(&origin).pool([exit.url()]).serve();
    for (tool, delivered, failed) in [
        ("single", "data headers status total_time", "data error headers status total_time"),
        (
            "proxy",
            "data headers proxy status total total_time",
            "attemptReport code data error headers request status total",
        ),
        ("browser", "body cookies headers status userAgent", "body error headers status"),
        ("auto", "data headers meta session status", "attempts data error headers meta status"),
    ] {
        let shaping =
            json!({"format": "markdown", "maxChars": 5, "selector": "h1", "returnSession": true, "new": 1});
        let call = arguments(tool, json!({"url": origin.url("/")}), shaping);
        for path in [tool.to_owned(), format!("{tool}/")] {
            let reply = post(&server, &server.key, &path, &call);
            assert_eq!(
                (reply.status, &*names(&reply), reply.header("x-foura-credits")),
                (200, delivered, Some("0"))
            );
            assert!(reply.text.contains("<a href="), "{}", reply.text);
        }
        let reply = post(&server, &server.key, tool, &get(tool, &origin.url("/404")));
        assert_eq!((label(&reply), &*names(&reply)), ((200, "not_found", "target"), failed));
        assert_eq!(reply.json()["status"], 404);
    }

    let call = |tool, path| post(&server, &server.key, tool, &get(tool, &origin.url(path)));
    assert_eq!(call("auto", "/").json()["data"], ARTICLE);
    assert!(call("auto", "/numbers").text.contains(LARGE_NUMBERS));
    assert!(call("browser", "/numbers").text.contains(LARGE_NUMBERS));
    assert_eq!(call("browser", "/list").json()["body"], "[1,2]");
    assert_eq!(call("single", "/429").json()["retryAfter"], 7);
    let bytes =
        post(&server, &server.key, "single", &json!({"url": origin.url("/png"), "returnBuffer": true}));
    assert_eq!(bytes.json()["data"], json!({"type": "Buffer", "data": b"\x89PNG\r\n\x1a\n\0\0\xff\xfe"}));
}

#[test]
fn a_fetch_without_an_answer_is_a_200_with_status_0() {
    let closed = Refusing::default();
    let server = fetchgate().allow_target(closed.address).serve();
    let url = format!("http://{}/", closed.address);

    let reply = post(&server, &server.key, "single", &get("single", &url));
    assert_eq!(label(&reply), (200, "upstream_error", "target"));
    let error = &reply.json()["error"];
    assert_eq!(
        reply.json(),
        json!({"status": 0, "headers": [], "data": "", "total_time": null, "error": error})
    );

    let reply = post(&server, &server.key, "single", &json!({"url": url, "browser": "Mosaic"}));
    assert_eq!((label(&reply), &reply.json()["status"]), ((200, "bad_request", "caller"), &json!(0)));

    let reply = post(&server, &server.key, "proxy", &get("proxy", &url));
    assert_eq!((reply.status, &*names(&reply)), (200, "code error request status total"));
    assert_eq!(reply.json()["code"], "no_eligible_proxy");
    let reply =
        post(&server, &server.key, "proxy", &json!({"request": {"url": url}, "exitCountries": ["cz"]}));
    assert_eq!(reply.json()["details"], json!({"exitCountries": ["CZ"]}));
}

#[test]
fn bad_requests_get_fouras_statuses_and_words() {
    let unallowed = Origin::start(site);
    let server = fetchgate().serve();
    let key = [("x-api-key", &*server.key)];
    let raw = |method, path, headers: &[_], body: &str| server.http(method, path, headers, body);
    for (reply, status, code, words) in [
        (
            raw("POST", "/api/single/", &[], "{}"),
            401,
            "auth_failed",
            "Missing API key. Include X-API-Key header.",
        ),
        (
            raw("POST", "/api/single/", &[("x-api-key", "pk_live_x")], "{"),
            401,
            "auth_failed",
            "Invalid API key",
        ),
        (raw("POST", "/api/single/", &key, "{"), 400, "bad_request", "Invalid request body format"),
        (raw("POST", "/api/single/", &key, "[]"), 400, "bad_request", "Invalid request body format"),
        (raw("POST", "/api/single/", &key, "{}"), 400, "bad_request", "`url` is required"),
        (raw("POST", "/api/single/", &key, &" ".repeat(300_000)), 413, "bad_request", "262144"),
        (raw("GET", "/api/auto", &key, ""), 405, "bad_request", "Method not allowed"),
        (raw("POST", "/api/search", &key, "{}"), 404, "bad_request", "No such endpoint"),
    ] {
        assert_eq!((label(&reply), &*names(&reply)), ((status, code, "caller"), "error"));
        assert!(reply.text.contains(words) && reply.header("x-foura-request-id").is_some(), "{}", reply.text);
    }
    for tool in ["single", "browser", "auto"] {
        let reply = post(&server, &server.key, tool, &get(tool, &unallowed.url("/")));
        assert_eq!((label(&reply), &*names(&reply)), ((400, "ssrf_blocked", "caller"), "error"));
    }
    assert_eq!(unallowed.connections(), 0);
}

#[test]
fn every_listed_profile_is_named_and_the_default_is_usable() {
    let origin = Origin::start(site);
    let server = fetchgate().allow(&origin).serve();
    let catalogue = server.http("GET", "/api/profiles", &[], "").json();
    let profiles = catalogue["profiles"].as_array().unwrap();
    assert!(
        profiles
            .iter()
            .all(|entry| ["id", "browser", "version", "os"].iter().all(|name| entry[name].is_string()))
    );

    let agent_for = |call: Value| {
        assert_eq!(label(&post(&server, &server.key, "single", &call)), (200, "", ""));
        origin.last().header("user-agent").unwrap().to_owned()
    };
    let url = origin.url("/");
    assert_eq!(
        agent_for(json!({"url": url, "profile": catalogue["default"]})),
        agent_for(json!({"url": url}))
    );
}

#[test]
fn the_accounts_limits_and_ledger_apply() {
    let gate = Gate::default();
    let (origin, slow) = (Origin::start(site), Origin::always(Response::text("late").behind(&gate)));
    let setup = fetchgate().allow(&origin).allow(&slow);
    let server = setup.serve();
    let call = |key: &str, path| post(&server, key, "single", &get("single", &origin.url(path)));

    let key = setup.account("paying", &["--free-calls", "0"], 3);
    assert_eq!(call(&key, "/500").header("x-foura-credits"), Some("0"));
    assert_eq!(call(&key, "/").header("x-foura-credits"), Some("2"));
    assert_eq!(server.get("/v1/account", &key).json()["balance"], 1);
    let broke = call(&key, "/");
    assert_eq!((label(&broke), &*names(&broke)), ((403, "balance_required", "gateway"), "error"));
    assert_eq!(broke.header("x-foura-limit"), Some("plan_limit_credits"));

    let key = setup.account("brisk", &["--rpm", "1"], 0);
    call(&key, "/");
    let limited = call(&key, "/");
    let wait: u64 = limited.header("retry-after").unwrap().parse().unwrap();
    assert_eq!(label(&limited), (429, "rate_limited", "gateway"));
    assert_eq!(
        limited.json(),
        json!({
            "error": "Rate limit exceeded", "status": 429, "service": "single", "retryAfter": wait,
            "current": {"concurrency": 1, "rpm": 2}, "limits": {"maxConcurrency": 10, "maxRpm": 1},
        })
    );

    let key = setup.account("daily", &["--daily-limit", "1"], 0);
    call(&key, "/");
    let spent = call(&key, "/");
    assert_eq!(
        (label(&spent), &*names(&spent)),
        ((429, "daily_limit", "gateway"), "error retryAfter status")
    );
    assert_eq!(spent.header("x-foura-limit"), Some("plan_limit_rate"));

    let key = setup.account("narrow", &["--concurrency", "1"], 0);
    let _running = server.begin_post("/api/single", &key, &get("single", &slow.url("/")));
    eventually("the first call is out", || slow.hits() == 1);
    let full = call(&key, "/");
    gate.open();
    assert_eq!(label(&full), (503, "at_capacity", "gateway"));
    assert_eq!(names(&full), "current error limits retryAfter service status");

    let key = setup.account("off", &TOOLS.map(|tool| ["--disable", tool]).concat(), 0);
    for tool in TOOLS {
        let off = post(&server, &key, tool, &get(tool, &origin.url("/")));
        assert_eq!(label(&off), (503, "service_disabled", "gateway"));
        assert_eq!(off.json(), json!({"error": "Service disabled", "status": 503, "retryAfter": 60}));
    }
}
