//! No call reaches an address that is not allowed.

use std::net::Ipv4Addr;

use serde_json::json;
use testkit::{Behaviour, Door, Origin, Proxy, Response};

use crate::fetchgate;

fn forbidden_listener() -> Origin {
    Origin::always(Response::text("private"))
}

#[test]
fn no_tool_reaches_a_private_target_directly_by_redirect_or_through_a_proxy() {
    let (b, proxy) = (forbidden_listener(), Proxy::start(Behaviour::Works));
    let to_b = b.url("/");
    let a = Origin::always(Response::redirect(302, &to_b));
    let client = fetchgate().allow(&a).allow_target(proxy.address()).pool([proxy.url()]).stdio();
    for url in [to_b, b.named("other.test", "/"), a.url("/")] {
        for (tool, arguments) in [
            ("foura_single", json!({"url": url, "followRedirects": 5})),
            ("foura_single", json!({"url": url, "followRedirects": 5, "proxy": proxy.url()})),
            ("foura_proxy", json!({"request": {"url": url, "followRedirects": 5}})),
            ("foura_auto", json!({"url": url})),
            ("foura_auto", json!({"url": url, "forceProxy": false})),
        ] {
            assert_eq!(client.call(tool, arguments).fails("ssrf_blocked")["next"]["action"], "fix");
        }
    }
    client.single(json!({"url": a.url("/"), "proxy": b.url("")})).fails("ssrf_blocked");
    client
        .single(json!({"url": a.url("/"), "proxy": format!("socks5h://other.test:{}", b.address().port())}))
        .fails("ssrf_blocked");
    assert_eq!(b.connections(), 0);
    assert!(proxy.requests().iter().all(|request| request.target == a.address().to_string()));
}

#[test]
fn every_spelling_of_a_host_is_judged_as_the_address_it_means() {
    let (a, b) = (Origin::always(Response::text("public")), forbidden_listener());
    let client = fetchgate().allow(&a).stdio();
    let hosts = [
        "2130706433",
        "0x7f.1",
        "0177.0.0.1",
        "127.1",
        "127.0.0.1.",
        "%31%32%37.0.0.1",
        "１２７。０。０。１",
        "[::ffff:7f00:1]",
        "LocalHost",
        "app.localhost",
        "site.test.",
    ];
    for host in hosts {
        client.single(json!({"url": b.named(host, "/")})).fails("ssrf_blocked");
    }
    for host in &hosts[..8] {
        client.single(json!({"url": a.named(host, "/")})).ok();
    }
    let (allowed, private) = (a.address(), b.address());
    for url in [
        format!("http://{allowed}@{private}/"),
        format!("http://{private}\\@{allowed}/"),
        format!("http://{private}#@{allowed}/"),
    ] {
        client.single(json!({"url": url})).fails("ssrf_blocked");
    }
    assert_eq!(b.connections(), 0);
}

#[test]
fn the_checked_address_is_the_one_dialled_and_is_never_revealed() {
    let a = Origin::always(Response::raw("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\npublic"));
    let (good, bad) = (Ipv4Addr::LOCALHOST, Ipv4Addr::new(127, 0, 0, 2));
    let b = Origin::at((bad, a.address().port()).into(), |_| Response::text("private"));
    let setup = fetchgate().allow(&a);
    setup.dns.set("rebinding.test", &[&[good], &[bad]]);
    setup.dns.set("both.test", &[&[good, bad]]);
    let client = setup.stdio();
    let get = |host, cache| client.single(json!({"url": a.named(host, "/"), "dns_cache_timeout_sec": cache}));
    assert_eq!(get("rebinding.test", 240).ok().page(), "public");
    assert_eq!(get("rebinding.test", 240).ok().page(), "public");
    for blocked in [get("rebinding.test", 0), get("both.test", 0)] {
        assert!(!blocked.fails("ssrf_blocked").result.to_string().contains("127.0.0."));
    }
    assert_eq!((a.hits(), b.connections()), (2, 0));
}

#[test]
fn the_allow_list_takes_names_ports_and_ranges() {
    let origin = Origin::always(Response::text("inside"));
    let port = origin.address().port();
    for (list, by_name, by_address) in [
        ("site.test".to_owned(), true, false),
        (format!("SITE.test:{port}"), true, false),
        ("site.test:1".to_owned(), false, false),
        ("127.0.0.0/30".to_owned(), true, true),
        ("127.0.0.2/31".to_owned(), false, false),
    ] {
        let client = fetchgate().allow_target(&list).stdio();
        for (url, allowed) in [(origin.named("site.test", "/"), by_name), (origin.url("/"), by_address)] {
            assert_eq!(
                client.single(json!({"url": url})).code(),
                (!allowed).then_some("ssrf_blocked"),
                "{list}"
            );
        }
    }
}

#[test]
fn other_schemes_are_bad_requests_in_every_tool() {
    let client = fetchgate().stdio();
    for url in [
        "file:///etc/hostname",
        "ftp://site.test/",
        "data:text/html,hi",
        "javascript:alert(1)",
        "chrome://version",
        "view-source:http://site.test",
    ] {
        for tool in ["foura_single", "foura_proxy", "foura_browser", "foura_auto"] {
            client.call(tool, json!({"url": url})).fails("bad_request");
        }
    }
}
