//! `get`, `doctor`, the first start, and settings that cannot work.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use testkit::{Behaviour, Daemon, Origin, Proxy, Refusing, Response};

use crate::fetchgate;

#[test]
fn get_prints_the_whole_page_and_exits_by_what_may_help() {
    let page = format!(
        "<title>T</title><main><h1>Heading</h1>{}</main>",
        "<p>A sentence that says something of use.</p>".repeat(1000)
    );
    let served = page.clone();
    let origin = Origin::start(move |request| match request.path() {
        "/" => Response::redirect(302, "/200"),
        path => Response::html(served.clone()).status(path[1..].parse().unwrap()),
    });
    let (setup, url) = (fetchgate().allow(&origin), origin.url("/"));
    assert_eq!(setup.output(&["get", &url, "--tool", "single", "--format", "raw"]), page);
    let markdown = setup.output(&["get", &url]);
    assert!(markdown.starts_with("# Heading") && markdown.matches("A sentence").count() == 1000);
    let json: Value = serde_json::from_str(&setup.output(&["get", &url, "--json"])).unwrap();
    assert_eq!((&json["data"], &json["url"]), (&markdown.into(), &origin.url("/200").into()));

    for (arguments, status, said) in [
        (["get", &*origin.url("/503")], 75, "service_unavailable"),
        (["get", &*origin.url("/404")], 1, "not_found"),
        (["get", "--tool=other"], 2, "--tool"),
    ] {
        let output = setup.run(&arguments);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(status), 0));
        assert!(String::from_utf8_lossy(&output.stderr).contains(said));
    }
    let failed: Value =
        serde_json::from_slice(&setup.run(&["get", &origin.url("/404"), "--json"]).stdout).unwrap();
    assert_eq!(failed["code"], "not_found");
}

#[test]
fn a_bad_setting_stops_the_start_and_is_named() {
    for (name, value) in [
        ("PORT", "http"),
        ("FETCHGATE_MAX_BODY", "lots"),
        ("FETCHGATE_DNS", "dns.test"),
        ("FETCHGATE_ALLOW_TARGETS", "http://site.test"),
        ("FETCHGATE_PUBLIC_URL", "gate.test"),
        ("FOURA_MCP_ALLOWED_ORIGINS", "*"),
        ("FETCHGATE_CA_FILE", "/dev/null"),
        ("FETCHGATE_PROXIES", "/no/such/list"),
        ("FETCHGATE_PROXY_RESOLVES", "perhaps"),
        ("FETCHGATE_ALOW_TARGETS", "site.test"),
        ("HTTPS_PROXY", "socks4://me:hunter2@127.0.0.1:1"),
        ("FOURA_API_KEY", "hunter2"),
        ("FOURA_API_BASE", "http://127.0.0.1:1/api"),
    ] {
        let output = fetchgate().env(name, value).run(&["stdio"]);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && said.contains(name) && !said.contains("hunter2"),
            "{name}: {said}"
        );
    }
    let blank = ["PORT", "FETCHGATE_PROXIES", "FOURA_API_KEY", "FETCHGATE_PASS_KEYS"];
    let setup = blank.into_iter().fold(fetchgate(), |setup, name| setup.env(name, ""));
    assert_eq!(
        setup
            .env("FETCHGATE_URL", "for a client")
            .env("FETCHGATE_PORT", "from a platform")
            .output(&["stdio"]),
        ""
    );
}

#[test]
fn the_first_start_writes_the_owners_keys_to_a_private_file_once() {
    let setup = fetchgate();
    let path = setup.data_dir().join("owner-keys.txt");
    let first = setup.serve();
    let (key, written) = (first.key.clone(), std::fs::read_to_string(&path).unwrap());
    assert!(first.log().text().contains(path.to_str().unwrap()) && !first.log().text().contains(&key));
    assert!(written.contains(&first.url("/mcp")));
    drop(first);
    for entry in std::fs::read_dir(setup.data_dir()).unwrap().map(Result::unwrap) {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
        let holds_key =
            std::fs::read(entry.path()).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(&key));
        assert_eq!(holds_key, entry.path() == path);
    }
    let _second = setup.serve();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), written);
}

#[test]
fn doctor_greets_each_proxy_and_fetches_only_when_asked() {
    let origin = Origin::always(Response::text("fine"));
    let source = [127, 0, 0, 1].into();
    let (http, socks) = (
        Daemon::tinyproxy(source, Some(("me", "hunter2"))),
        Daemon::microsocks(source, Some(("me", "hunter2"))),
    );
    let good = [format!("me:hunter2@{}", http.address), format!("socks5://me:hunter2@{}", socks.address)];
    let setup = fetchgate().allow(&origin).pool(&good);
    let report = setup.output(&["doctor"]);
    assert!(report.contains("ok    store") && report.matches("ok    exit").count() == 2, "{report}");
    assert_eq!(origin.connections(), 0);
    assert!(setup.output(&["doctor", &origin.url("/")]).contains("ok    fetch"));

    let (dead, resetting) = (Refusing::default(), Proxy::start(Behaviour::Resets));
    let bad = [
        dead.address.to_string(),
        resetting.url(),
        good[0].replace("me:", "you:"),
        good[1].replace("me:", "you:"),
    ];
    let output = setup.pool(bad).env("FETCHGATE_DATA_DIR", "/dev/null/data").run(&["doctor"]);
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(
        !output.status.success() && report.contains("FAIL  store") && !report.contains("hunter2"),
        "{report}"
    );
    assert_eq!(
        (report.matches("FAIL  exit").count(), report.matches("wants a password").count()),
        (4, 2),
        "{report}"
    );
}
