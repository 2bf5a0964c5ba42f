//! Each thread keeps some memory, so a moment that takes many threads must not spread later work over them.

use std::fs;
use std::net::UdpSocket;

use serde_json::json;
use testkit::{Door, Origin, Response, eventually, open_folder};

use crate::faults::usage::megabytes;
use crate::namespace::in_namespace;

const LOOKUPS: usize = 128;

#[test]
#[expect(clippy::disallowed_methods, reason = "this is the test's own name server")]
fn stalled_name_lookups_do_not_raise_the_memory_of_later_calls() {
    in_namespace(|| {
        let (etc, _silent) = (open_folder(), UdpSocket::bind("127.0.0.1:53").unwrap());
        fs::write(etc.path().join("resolv.conf"), "nameserver 127.0.0.1\noptions timeout:1 attempts:1\n")
            .unwrap();
        rustix::mount::mount_bind(etc.path(), "/etc").unwrap();
        let origin = Origin::always(Response::html(format!("<p>{}</p>", "Some words. ".repeat(35_000))));
        let gate = crate::fetchgate().allow(&origin).env("FETCHGATE_DNS", "").stdio();
        let read_two_parts = || {
            let mut call = json!({"url": origin.url("/"), "format": "markdown_full", "max_chars": 100});
            call["cursor"] = gate.single(call.clone()).ok()["next_cursor"].clone();
            gate.single(call).ok();
        };
        read_two_parts();
        let before = megabytes(gate.pid(), "VmRSS");

        let ask = |number| gate.begin_call("foura_single", json!({"url": format!("http://n{number}.test/")}));
        let stalled = Vec::from_iter((0..LOOKUPS).map(ask));
        let threads = || fs::read_dir(format!("/proc/{}/task", gate.pid())).unwrap().count();
        eventually("the lookups take many threads", || threads() > LOOKUPS / 2);
        for call in stalled {
            gate.outcome(call).fails("service_unavailable");
        }
        (0..LOOKUPS / 2).for_each(|_| read_two_parts());
        let growth = megabytes(gate.pid(), "VmRSS").saturating_sub(before);
        assert!(growth < 40, "the process grew by {growth} MB");
    });
}
