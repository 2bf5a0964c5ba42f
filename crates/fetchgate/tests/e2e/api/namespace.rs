//! What needs a public address. Each test runs again in a network namespace that has only `lo`,
//! where such an address leads nowhere else.

use std::process::Command;

use serde_json::json;
use testkit::{Daemon, Door, Origin, node, succeed};

use super::{UPSTREAM_KEY, site};
use crate::fetchgate;

const INSIDE: &str = "FETCHGATE_TEST_NAMESPACE";
const PUBLIC: &str = "11.0.0.1";

fn in_namespace(test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_none() {
        let mut again = Command::new("unshare");
        if !rustix::process::geteuid().is_root() {
            again.args(["--map-current-user", "--keep-caps"]);
        }
        again.arg("--net").arg(std::env::current_exe().unwrap()).env(INSIDE, "1");
        let printed = succeed(again.args(["--exact", std::thread::current().name().unwrap()]));
        return assert!(printed.contains(" 1 passed"), "{printed}");
    }
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let ip = |line: &str| succeed(Command::new("ip").env("PATH", &path).args(line.split(' ')));
    assert_eq!(ip("-brief link show up") + &ip("route"), "", "this is no fresh namespace");
    ip("link set lo up");
    ip(&format!("address add {PUBLIC}/32 dev lo"));
    test();
}

#[test]
fn fouras_own_mcp_server_works_on_our_api() {
    in_namespace(|| {
        let exit = Daemon::tinyproxy([127, 0, 0, 2].into(), None);
        let setup = fetchgate().pool([format!("http://{} CZ", exit.address)]);
        let server = setup.serve();
        let keys = json!({
            "paying": setup.account("paying", &["--free-calls", "0", "--rpm", "0"], 1000),
            "brisk": setup.account("brisk", &["--rpm", "1"], 0),
            "broke": setup.account("broke", &["--free-calls", "0"], 0),
            "daily": setup.account("daily", &["--daily-limit", "1"], 0),
            "off": setup.account("off", &["--disable", "single"], 0),
        });
        let printed = succeed(node().args(["foura.mjs", &server.url("/api"), PUBLIC, &keys.to_string()]));
        assert_eq!(printed.matches("ok: ").count(), 7, "{printed}");
    });
}

#[test]
fn a_private_target_is_not_sent_to_a_public_upstream() {
    in_namespace(|| {
        let origin = Origin::start(site);
        let setup = fetchgate().allow(&origin).env("FOURA_API_BASE", format!("http://{PUBLIC}/api"));
        let front = setup.env("FOURA_API_KEY", UPSTREAM_KEY).stdio();
        let public = format!("http://{PUBLIC}/");
        front.single(json!({"url": origin.url("/")})).fails("ssrf_blocked");
        front.single(json!({"url": public, "proxy": origin.url("")})).fails("ssrf_blocked");
        // A public target does go out, and finds nothing listening there.
        assert_eq!(front.single(json!({"url": public})).fails("upstream_error")["source"], "upstream");
        assert_eq!(origin.connections(), 0);
    });
}
