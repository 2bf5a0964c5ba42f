//! Each reply that FourA's API is known to give, and some that it should not.

use proptest::prelude::*;
use serde_json::{Value, json};
use testkit::{Door, Outcome, Refusing, Response, Stdio};

use super::{ARTICLE, CAPTCHA, Scripted, TARGET, TOOLS, UPSTREAM_KEY, arguments, fetched, get, hop};

struct Bench {
    upstream: Scripted,
    front: Stdio,
}

impl Bench {
    fn new() -> Bench {
        let upstream = Scripted::start();
        Bench { front: upstream.setup().env("FETCHGATE_MAX_BODY", "100KB").stdio(), upstream }
    }

    #[track_caller]
    fn call(&self, tool: &str, request: Value, reply: Response) -> Outcome {
        self.upstream.will_send(reply);
        let outcome = self.front.call(&format!("foura_{tool}"), arguments(tool, request, json!({})));
        assert!(!outcome.result.to_string().contains(UPSTREAM_KEY));
        outcome
    }

    #[track_caller]
    fn get(&self, tool: &str, status: u16, body: Value) -> Outcome {
        self.call(tool, json!({"url": TARGET}), Response::json(body).status(status))
    }
}

#[test]
fn the_apis_refusals_become_our_codes() {
    let bench = Bench::new();
    let (current, limits) =
        (json!({"concurrency": 3, "rpm": 61}), json!({"maxConcurrency": 5, "maxRpm": 60}));
    for tool in TOOLS {
        let refuse = |status, body| bench.get(tool, status, body);
        let limit = |status, error: &str, wait: u64| {
            let body = json!({"error": error, "status": status, "service": "api", "retryAfter": wait,
                              "current": current, "limits": limits});
            refuse(status, body)
        };
        refuse(400, json!({"error": "Invalid request body format"})).fails("bad_request");
        refuse(400, json!({"error": "Target <ip> resolves to a private/reserved IP"})).fails("ssrf_blocked");
        refuse(401, json!({"error": "Missing API key. Include X-API-Key header."})).fails("auth_failed");
        let outcome =
            refuse(401, json!({"error": format!("Invalid API key {UPSTREAM_KEY}")})).fails("auth_failed");
        assert!(outcome["source"] == "upstream" && outcome.text().contains("FOURA_API_KEY"));

        for (outcome, wait) in [
            (limit(429, "Rate limit exceeded", 5).fails("rate_limited"), 5),
            (limit(503, "Service at capacity", 2).fails("at_capacity"), 2),
        ] {
            assert_eq!((&outcome["current"], &outcome["limits"]), (&current, &limits));
            assert_eq!((&outcome["retryAfter"], &outcome["service"]), (&json!(wait), &json!(tool)));
            assert_eq!(outcome["source"], "upstream");
        }
        refuse(503, json!({"error": "Service disabled", "status": 503, "retryAfter": 60}))
            .fails("service_disabled");
        limit(503, "Service DISABLED", 60).fails("service_disabled");
        let down = json!({"error": "Backend service unavailable", "backend_status": 502, "detail": "x"});
        refuse(503, down).fails("service_unavailable");
        refuse(500, json!({})).fails("upstream_error");
        refuse(404, json!({"error": {"path": "unknown"}})).fails("upstream_client_error");
        refuse(302, json!({})).fails("upstream_unknown");
    }
}

#[test]
fn a_plan_limit_becomes_the_nearest_code_and_keeps_its_name() {
    let bench = Bench::new();
    for (status, limit, code) in [
        (403, "feature", "service_disabled"),
        (403, "premium", "service_disabled"),
        (429, "concurrency", "at_capacity"),
        (429, "rate", "rate_limited"),
        (429, "browser_daily", "daily_limit"),
        (429, "credits", "balance_required"),
        (429, "bandwidth", "balance_required"),
        (403, "of_tomorrow", "service_disabled"),
        (429, "of_tomorrow", "rate_limited"),
    ] {
        let reason = format!("plan_limit_{limit}");
        let body =
            json!({"error": "Plan", "reason": reason, "retry_after_seconds": 8.5, "resets_at": "soon"});
        let in_header =
            Response::json(json!({"error": "Plan"})).status(status).header("X-FourA-Limit", &reason);
        for outcome in [
            bench.get("single", status, body),
            bench.call("single", json!({"url": TARGET}), in_header.header("Retry-After", "9")),
        ] {
            assert_eq!((outcome.code(), &outcome["reason"]), (Some(code), &json!(reason)));
            assert_eq!(outcome["retryAfter"], 9);
        }
    }
}

#[test]
fn failed_fetches_become_our_codes() {
    let bench = Bench::new();
    let unanswered =
        |error| json!({"status": 0, "headers": [], "data": "", "total_time": null, "error": error});
    let outcome = bench.get("single", 200, unanswered("Timeout was reached")).fails("upstream_error");
    assert!(outcome.get("status").is_none());
    bench.get("single", 200, unanswered("no profile matches browser=B os=O version=*")).fails("bad_request");
    let proxy = "http://me:hunter2@site.test:8080";
    let echoed = Response::json(unanswered("Could not reach http://me:hunter2@site.test:8080"));
    let outcome =
        bench.call("single", json!({"url": TARGET, "proxy": proxy}), echoed).fails("upstream_error");
    assert!(bench.upstream.last_body()["proxy"] == proxy && !outcome.result.to_string().contains("hunter2"));
    let timeout = json!({"error": "Navigation timeout of 30000 ms exceeded", "status": 0});
    bench.get("browser", 200, timeout).fails("upstream_error");

    let exhausted = |report: Value| {
        let echo = json!({"request": {"headers": [["Authorization", "hunter2"]]}});
        let body = json!({"error": "Download maxTry limit reached", "request": echo, "total": 9, "attemptReport": report});
        let outcome = bench.get("proxy", 200, body);
        assert!(outcome["attemptReport"] == report && !outcome.result.to_string().contains("hunter2"));
        outcome
    };
    exhausted(json!({"total": 5, "noResponse": 5, "defense": 0})).fails("upstream_error");
    exhausted(json!({"total": 5, "contentRejected": 5})).fails("validation_failed");
    let outcome = exhausted(json!({"total": 5, "defense": 4, "vendors": ["awswaf"]})).fails("forbidden");
    assert_eq!(
        (&outcome["defense"]["vendor"], &outcome["next"]["tool"]),
        (&json!("awswaf"), &json!("foura_browser"))
    );
    let none = json!({"error": "No exit", "code": "no_eligible_proxy", "details": {"exitCountries": ["CZ"]}, "total": 0});
    bench.get("proxy", 200, none).fails("no_eligible_proxy");

    for outer_status in [200, 502] {
        let spent = json!({"error": "Budget spent", "status": 502, "attempts": 7, "meta": {"rung": "fail", "credits": 9}});
        let outcome = bench.get("auto", outer_status, spent).fails("upstream_error");
        assert_eq!((&outcome["attempts"], &outcome["source"]), (&json!(7), &json!("upstream")));
        assert_eq!(outcome["meta"], json!({"rung": "fail", "credits": 0}));
    }

    let mut rejected = fetched(200, "text/html", b"");
    rejected["error"] = "Validation failed".into();
    let strict = json!({"url": TARGET, "validate": {"data": {"fail": ["sold out"]}}});
    bench.call("single", strict, Response::json(&rejected)).fails("validation_failed");
    rejected["status"] = 401.into();
    bench.get("single", 200, rejected).fails("upstream_client_error");
}

#[test]
fn what_foura_calls_a_success_is_judged_here() {
    let bench = Bench::new();
    let outcome = bench.get("single", 200, fetched(403, "text/plain", b"Go away")).fails("forbidden");
    assert_eq!((outcome.page(), &outcome["source"]), ("Go away", &json!("target")));
    assert_eq!(outcome["next"]["arguments"], json!({"request": {"method": "GET", "url": TARGET}}));
    let slow = json!({"status": 429, "headers": [hop(429, json!({"Retry-After": "7"}))], "data": ""});
    let outcome = bench.get("single", 200, slow).fails("rate_limited");
    assert!(outcome["retryAfter"] == 7 && outcome.get("limits").is_none());
    bench.get("browser", 200, json!({"status": 404, "headers": {}, "body": "Gone"})).fails("not_found");
    bench.get("single", 200, fetched(200, "text/html", CAPTCHA.as_bytes())).fails("forbidden");

    let mut checked = fetched(200, "text/html", ARTICLE.as_bytes());
    checked["defense"] = json!({"solved": true, "vendor": "akamai"});
    assert_eq!(bench.get("single", 200, checked.clone()).ok()["defense"], checked["defense"]);
    checked["defense"]["solved"] = false.into();
    assert_eq!(bench.get("single", 200, checked.clone()).fails("forbidden")["defense"], checked["defense"]);
}

#[test]
fn another_fetchgates_code_is_believed_if_it_is_one_of_ours() {
    let bench = Bench::new();
    let coded = |code| {
        let reply = Response::json(json!({"status": 0, "error": "No."})).header("X-Fetchgate-Code", code);
        bench.call("single", json!({"url": TARGET}), reply.header("X-Fetchgate-Source", "proxy"))
    };
    assert_eq!(coded("tls_failed").fails("tls_failed")["source"], "proxy");
    coded("code_of_tomorrow").fails("upstream_error");
}

#[test]
fn broken_replies_are_named_as_such() {
    let bench = Bench::new();
    let raw = |tool, reply| bench.call(tool, json!({"url": TARGET}), reply);
    for tool in TOOLS {
        let page = Response::html(format!("<h1>Bad gateway</h1>{UPSTREAM_KEY}")).status(502);
        let outcome = raw(tool, page.header("X-Foura-Request-Id", "r-1")).fails("upstream_non_json");
        assert_eq!((&outcome["status"], &outcome["upstream_request_id"]), (&json!(502), &json!("r-1")));
        for text in ["", r#"{"status":200,"data":"cut o"#, r#"{"status":"wrong","data":"#] {
            raw(tool, Response::json(text)).fails("upstream_non_json");
        }
        raw(tool, Response::redirect(301, "/api/")).fails("upstream_non_json");
        raw(tool, Response::raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{")).fails("upstream_error");
        for body in [json!([]), json!("ok"), json!(null), json!({}), json!({"status": 200, "error": 5})] {
            bench.get(tool, 200, body).fails("output_validation_failed");
        }
    }
    for (tool, name, value) in [
        ("single", "status", json!("200")),
        ("single", "status", json!(70_000)),
        ("single", "headers", json!([1])),
        ("single", "data", json!({"type": "Buffer", "data": [256]})),
        ("proxy", "total", json!("9")),
        ("browser", "cookies", json!("a=1")),
        ("browser", "body", json!(true)),
        ("auto", "meta", json!([])),
    ] {
        let mut body = json!({"status": 200});
        body[name] = value;
        let outcome = bench.get(tool, 200, body).fails("output_validation_failed");
        assert!(outcome.text().contains(&format!("`{name}`")), "{}", outcome.brief());
    }
    bench.get("single", 200, fetched(200, "text/plain", &[b'~'; 102_400])).ok();
    bench.get("single", 200, fetched(200, "text/plain", &[b'~'; 102_401])).fails("too_large");
}

#[test]
fn odd_but_readable_replies_work() {
    let bench = Bench::new();
    let body = json!({"status": 200, "headers": "HTTP/1.1 200 OK\r\nETag: \"1\"\r\n", "data": "hi", "total_time": "0.1",
                      "defense": null, "meta": 5, "novelty": {"a": 1}, "next": "x", "code": "x", "url": "x"});
    let outcome = bench.get("single", 200, body).ok();
    assert_eq!((outcome.page(), &outcome["headers"][0]["etag"]), ("hi", &json!("\"1\"")));
    assert!(
        outcome["url"] == TARGET
            && ["novelty", "meta", "next"].iter().all(|name| outcome.get(name).is_none())
    );

    let halved =
        Response::json(r#"{"status":200,"headers":{"set-cookie":"a=1\nb=2"},"body":"<p>cut \ud83d"}"#);
    let outcome = bench.call("browser", json!({"url": TARGET}), halved).ok();
    assert!(
        outcome.page().starts_with("<p>cut \u{fffd}")
            && outcome["headers"]["set-cookie"] == json!(["a=1", "b=2"])
    );
}

#[test]
fn a_post_is_repeatable_only_if_it_cannot_have_left() {
    let bench = Bench::new();
    let post = |reply| bench.call("single", json!({"url": TARGET, "method": "POST"}), reply);
    post(Response::json(json!({"status": 0, "error": "Timeout was reached"}))).fails("upstream_unknown");
    post(Response::json(json!({"error": "Oops"})).status(500)).fails("upstream_unknown");
    post(Response::raw("").then_reset()).fails("upstream_unknown");
    post(Response::json(json!({"error": "Rate limit exceeded"})).status(429)).fails("rate_limited");
    post(Response::json(json!({"error": "At capacity", "current": {}})).status(503)).fails("at_capacity");
    let hurried = json!({"url": TARGET, "method": "POST", "timeout_ms": 5000});
    bench.call("single", hurried, Response::silence()).fails("upstream_unknown");
    assert_eq!(bench.upstream.api.hits(), 6);

    let closed = Refusing::default();
    for base in [format!("http://{}/api", closed.address), "http://nowhere.test/api".to_owned()] {
        let front = bench.upstream.setup().env("FOURA_API_BASE", base).stdio();
        let outcome = front.single(json!({"url": TARGET, "method": "POST"})).fails("upstream_error");
        let told = outcome.result.to_string();
        assert!(outcome["source"] == "upstream" && !told.contains("127.0.0.1") && !told.contains("nowhere"));
    }
}

#[test]
fn no_reply_is_our_bug() {
    const NAMES: [&str; 19] = [
        "status",
        "headers",
        "data",
        "body",
        "error",
        "code",
        "defense",
        "solved",
        "result",
        "cookies",
        "session",
        "proxy",
        "meta",
        "rung",
        "retryAfter",
        "current",
        "attemptReport",
        "location",
        "type",
    ];
    let leaf = prop_oneof![
        prop::sample::select(vec![0, 200, 200, 302, 403, 429, -1, i64::MAX]).prop_map(Value::from),
        prop::sample::select(vec!["", "Buffer", "fail", "a\nb", "//", "%PDF-"]).prop_map(Value::from),
        prop::option::of(any::<bool>()).prop_map(Value::from),
    ];
    let object = |of: BoxedStrategy<Value>| {
        prop::collection::vec((prop::sample::select(&NAMES[..]), of), 0..5).prop_map(Value::from_iter)
    };
    let value = leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![object(inner.clone()), prop::collection::vec(inner, 0..3).prop_map(Value::from)]
    });
    let cases =
        (prop::sample::select(&TOOLS[..]), prop::sample::select(&[200, 200, 429][..]), object(value.boxed()));

    let bench = Bench::new();
    let check = |(tool, status, mut body): (&str, u16, Value)| {
        body.as_object_mut().unwrap().entry("status").or_insert(200.into());
        // A body that looks like a PDF is asked for twice.
        bench.upstream.replies.lock().unwrap().clear();
        bench.upstream.will_send(Response::json(body).status(status));
        let outcome = bench.front.call(&format!("foura_{tool}"), get(tool, TARGET));
        prop_assert_ne!(outcome.code(), Some("internal_error"));
        Ok(())
    };
    proptest::test_runner::TestRunner::deterministic().run(&cases, check).unwrap();
}
