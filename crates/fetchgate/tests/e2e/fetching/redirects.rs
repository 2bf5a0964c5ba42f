//! Within one call, redirects behave as in a browser.

use serde_json::json;
use testkit::{Door, Origin, Response};

use crate::fetchgate;

#[test]
fn each_hop_is_reported_and_its_cookies_go_on() {
    let origin = Origin::start(|request| match request.path() {
        "/start" => Response::redirect(301, "next/é é").header("Set-Cookie", "step=1; Path=/"),
        "/next/%C3%A9%20%C3%A9" => {
            Response::redirect(302, b"../caf\xe9").header("Set-Cookie", "step=2; Path=/")
        }
        _ => Response::text(format!("{} {}", request.target, request.header("cookie").unwrap())),
    });
    let client = fetchgate().allow(&origin).stdio();
    let call = json!({"url": origin.url("/start#part"), "followRedirects": 2, "headers": {"Cookie": "step=0; own=1"}});
    let outcome = client.single(call).ok();
    assert_eq!(
        (outcome.page(), &outcome["url"]),
        ("/caf%E9 step=2; own=1", &json!(origin.url("/caf%E9#part")))
    );
    let codes: Vec<_> =
        outcome["headers"].as_array().unwrap().iter().map(|hop| &hop["result"]["code"]).collect();
    assert_eq!(codes, [301, 302, 200]);

    let unfollowed = client.single(json!({"url": origin.url("/start")})).ok();
    assert!(unfollowed["status"] == 301 && unfollowed.text().contains("next/é é"));
    let hits = origin.hits();
    assert_eq!(
        client.single(json!({"url": origin.url("/start"), "followRedirects": 1})).fails("too_many_redirects")
            ["status"],
        302
    );
    assert_eq!(origin.hits(), hits + 2);
}

#[test]
fn the_status_decides_whether_method_and_body_are_kept() {
    let origin = Origin::start(|request| match request.path()[1..].parse() {
        Ok(status) => Response::redirect(status, "/end"),
        Err(_) => Response::text("end"),
    });
    let client = fetchgate().allow(&origin).stdio();
    for (status, sent, arrives) in [
        (301, "POST", "GET"),
        (302, "POST", "GET"),
        (302, "PUT", "PUT"),
        (303, "PUT", "GET"),
        (307, "POST", "POST"),
        (308, "POST", "POST"),
    ] {
        client.single(json!({"url": origin.url(&format!("/{status}")), "method": sent, "data": "a=1", "followRedirects": 1})).ok();
        let (request, kept) = (origin.last(), arrives != "GET");
        assert_eq!(
            (&*request.method, request.body == b"a=1", request.header("content-type").is_some()),
            (arrives, kept, kept)
        );
    }
}

#[test]
fn credentials_stay_with_their_origin_and_our_key_never_leaves() {
    let elsewhere = Origin::always(Response::text("elsewhere"));
    let away = elsewhere.url("/");
    let origin = Origin::start(move |request| {
        Response::redirect(302, if request.path() == "/" { "/again" } else { &away })
    });
    let server = fetchgate().allow(&origin).allow(&elsewhere).serve();
    let headers = json!({"Authorization": "Bearer theirs", "Cookie": "id=1", "X-Api-Key": "theirs", "Accept-Language": "de"});
    server.single(json!({"url": origin.url("/"), "followRedirects": 5, "headers": headers})).ok();
    for name in ["authorization", "cookie", "x-api-key"] {
        assert!(origin.last().header(name).is_some() && elsewhere.last().header(name).is_none(), "{name}");
    }
    assert_eq!(elsewhere.last().header("accept-language"), Some("de"));
    assert!(!format!("{:?}{:?}", origin.requests(), elsewhere.requests()).contains(&server.key));
}

#[test]
fn a_redirect_to_another_scheme_is_not_followed() {
    let origin = Origin::always(Response::redirect(302, "file:///etc/hostname"));
    let outcome =
        fetchgate().allow(&origin).stdio().single(json!({"url": origin.url("/"), "followRedirects": 5}));
    assert_eq!(outcome.fails("bad_request")["source"], "target");
}

#[test]
fn cookies_are_kept_replaced_and_deleted_as_in_a_browser() {
    let origin = Origin::start(|request| match request.path() {
        "/" => {
            ["city=Köln", "old=; Expires=Thu, 01 Jan 1970 00:00:00 UTC", "safe=forged", "__Host-id=forged"]
                .into_iter()
                .fold(Response::redirect(302, "/echo"), |response, cookie| {
                    response.header("Set-Cookie", cookie)
                })
        }
        _ => Response::text(format!(
            "{} {}",
            request.header("cookie").unwrap(),
            request.header("x-name").unwrap()
        )),
    });
    let outcome = fetchgate().allow(&origin).stdio().single(json!({
        "url": origin.url("/"), "followRedirects": 1, "headers": {"Cookie": "old=1; kept=2", "X-Name": "Zoë"},
        "session": {"cookies": [{"name": "safe", "value": "real", "secure": true}]},
    }));
    assert_eq!(outcome.ok().page(), "city=Köln; kept=2 Zoë");
}

#[test]
fn a_deleted_cookie_and_a_password_are_not_sent_again() {
    let origin = Origin::start(|request| match (request.path(), request.header("host")) {
        ("/", Some(host)) => {
            Response::redirect(302, format!("http://u:p@{host}/end")).header("Set-Cookie", "id=; Max-Age=0")
        }
        _ => Response::text("end"),
    });
    let headers = json!({"Cookie": "id=1", "Authorization": "Bearer theirs"});
    fetchgate()
        .allow(&origin)
        .stdio()
        .single(json!({"url": origin.url("/"), "followRedirects": 1, "headers": headers}))
        .ok();
    let mut secrets = origin.last().headers;
    secrets.retain(|(name, _)| name == "Cookie" || name == "Authorization");
    assert_eq!(secrets, [("Authorization".to_owned(), "Bearer theirs".to_owned())]);
}

#[test]
fn another_origin_learns_no_more_of_the_referrer_than_a_browser_tells() {
    let elsewhere = Origin::always(Response::text("elsewhere"));
    let origin = Origin::always(Response::redirect(307, elsewhere.url("/")));
    let client = fetchgate().allow(&origin).allow(&elsewhere).stdio();
    let own = origin.url("");
    for (from, referrer, vouched) in
        [(own.as_str(), Some(origin.url("/")), own.as_str()), ("https://other.test", None, "null")]
    {
        let headers = json!({"Referer": format!("{from}/reset?token=1"), "Origin": from});
        client.single(json!({"url": origin.url("/"), "followRedirects": 1, "headers": headers})).ok();
        let request = elsewhere.last();
        assert_eq!(
            (request.header("referer"), request.header("origin")),
            (referrer.as_deref(), Some(vouched))
        );
    }
}
