//! Cookies, headers and sessions go where the caller meant them to, and no further.

use serde_json::json;
use testkit::{Door, Origin, Response};

use super::{browse, gate_to};
use crate::fetchgate;

#[test]
fn nothing_carries_over_from_one_call_to_the_next() {
    let origin = Origin::always(
        Response::html(
            "<p id=p></p><script>p.append(`stored: ${localStorage.mark}`); localStorage.mark = 1</script>",
        )
        .header("Set-Cookie", "seen=1")
        .header("Cache-Control", "max-age=600"),
    );
    let gate = gate_to(&origin);
    for _ in 0..3 {
        assert!(browse(&gate, &origin.url("/"), json!({})).ok().page().contains("stored: undefined"));
        assert_eq!(origin.last().header("cookie"), None);
    }
    assert_eq!(origin.hits(), 3);
}

#[test]
fn a_login_in_the_browser_goes_on_over_plain_http_and_back() {
    let origin = Origin::start(|request| match (request.path(), request.header("cookie")) {
        ("/login", _) => Response::html(
            "<script>fetch('/token', { method: 'POST', body: 'me' }).then(() => location = '/account')</script>",
        ),
        ("/token", _) if request.body == b"me" => Response::text("").header("Set-Cookie", "sid=42; HttpOnly"),
        ("/account", Some("sid=42")) => Response::html("<p>Welcome</p>"),
        _ => Response::empty(401),
    });
    let (gate, account) = (gate_to(&origin), origin.named("site.test", "/account"));
    let login = browse(&gate, &origin.named("site.test", "/login"), json!({"returnSession": true})).ok();
    let session = &login["session"];

    assert!(gate.single(json!({"url": account, "session": session})).ok().page().contains("Welcome"));
    assert_eq!(origin.last().header("user-agent"), login["userAgent"].as_str());
    browse(&gate, &account, json!({"session": session})).ok();
    browse(&gate, &origin.named("www.site.test", "/account"), json!({"session": session}))
        .fails("upstream_client_error");
    gate.single(json!({"url": account})).fails("upstream_client_error");
}

#[test]
fn the_callers_cookies_agent_and_headers_reach_the_site() {
    let origin = Origin::always(Response::html(
        "<p id=p></p><script>p.append(navigator.userAgent, navigator.language)</script>",
    ));
    let gate = gate_to(&origin);
    let arguments = json!({
        "cookies": [{"name": "a", "value": "1"}, {"name": "b", "value": "2", "domain": "other.test"}],
        "userAgent": "Reader/1",
        "headers": {"Accept-Language": "de-CH,de;q=0.8", "Cookie": "c=3", "Referer": "http://site.test/", "Connection": "x"},
    });
    assert!(browse(&gate, &origin.url("/"), arguments).ok().page().contains("Reader/1de-CH"));
    let request = origin.last();
    let seen = ["cookie", "user-agent", "accept-language", "referer"]
        .map(|name| request.header(name).unwrap_or_default());
    assert_eq!(seen, ["a=1; c=3", "Reader/1", "de-CH,de;q=0.8", "http://site.test/"]);
    browse(&gate, &origin.url("/"), json!({"cookies": [{"name": "big", "value": "x".repeat(5000)}]}))
        .fails("bad_request");
}

#[test]
fn credentials_stay_with_the_first_origin() {
    let other = Origin::always(Response::html("<p>Other</p>"));
    let elsewhere = other.url("/");
    let first = Origin::start(move |request| match request.path() {
        "/" => Response::html(format!(
            "<p>A</p><img src={elsewhere}><img src=/away><iframe src={elsewhere}></iframe>\
             <script>fetch('/own'); fetch('/away'); fetch('{elsewhere}')</script>"
        )),
        "/own" => Response::text(""),
        _ => Response::redirect(302, &elsewhere),
    });
    let gate = fetchgate().allow(&first).allow(&other).stdio();
    let headers =
        json!({"Authorization": "Bearer hush", "Cookie": "sid=hush", "X-Api-Key": "hush", "X-Trace": "7"});
    for path in ["/", "/away"] {
        browse(&gate, &first.url(path), json!({"headers": headers})).ok();
    }
    assert!(first.requests().iter().all(|request| request.header("authorization") == Some("Bearer hush")));
    assert!(first.requests().iter().any(|request| request.path() == "/own"));
    assert!(other.hits() >= 6, "a request is missing");
    assert_eq!(other.last().header("x-trace"), Some("7"));
    let seen = format!("{:?}", other.requests());
    assert!(!seen.contains("hush") && !seen.contains("Proxy-"), "{seen}");
}
