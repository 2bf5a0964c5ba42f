//! What needs a public address, which these tests give to `lo` in a namespace.

use serde_json::json;
use testkit::{Daemon, Door, Origin, node, succeed};

use super::{UPSTREAM_KEY, site};
use crate::fetchgate;
use crate::namespace::{in_namespace, ip};

const PUBLIC: &str = "11.0.0.1";

fn with_public_address(test: impl FnOnce()) {
    in_namespace(|| {
        ip(&format!("address add {PUBLIC}/32 dev lo"));
        test();
    });
}

#[test]
fn fouras_own_mcp_server_works_on_our_api() {
    with_public_address(|| {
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
    with_public_address(|| {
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
