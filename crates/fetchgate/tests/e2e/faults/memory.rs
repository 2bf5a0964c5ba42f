//! The memory budget holds.

mod amplifiers;
mod threads;

use std::net::Ipv4Addr;
use std::thread;

use serde_json::json;
use testkit::{Door, Gate, Origin, Response, eventually};

use super::usage::{gauge, megabytes};
use crate::fetching::bodies::gzip;

#[test]
fn many_large_bodies_at_once_meet_the_budget() {
    const CALLS: usize = 60;
    let gate = Gate::default();
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 4000000\r\n\r\n";
    // Each stops just short of its end, so that all that are let in stay in memory together.
    let large = Response::raw(head.to_owned() + &"x".repeat(3_999_999)).then_stall().behind(&gate);
    let origin = Origin::start(move |request| match request.path() {
        "/large" => large.clone(),
        _ => Response::text("x".repeat(4_000_000)),
    });
    let setup = crate::fetchgate().allow(&origin).env("FETCHGATE_MAX_BODY", "4MB");
    let server = setup.env("FETCHGATE_MEMORY_BUDGET", "16MB").serve();
    let resting = megabytes(server.pid(), "VmHWM");

    let codes = thread::scope(|scope| {
        let call = || server.single(json!({"url": origin.url("/large"), "timeout_ms": 120_000}));
        let calls = [(); CALLS].map(|()| scope.spawn(call));
        eventually("every call has asked", || origin.hits() == CALLS);
        gate.open();
        eventually("only those that fit are left", || gauge(&server, "calls_in_flight") <= 4);
        origin.close_connections();
        calls.map(|call| call.join().unwrap().code().unwrap().to_owned())
    });
    assert!(codes.iter().filter(|code| *code == "at_capacity").count() >= CALLS - 4, "{codes:?}");
    let growth = megabytes(server.pid(), "VmHWM") - resting;
    assert!(growth < 140, "240 MB were offered, and the process grew by {growth} MB");
    assert_eq!(gauge(&server, "body_memory_bytes"), 0);
    server.single(json!({"url": origin.url("/whole"), "max_chars": 100})).ok();
}

#[test]
fn a_body_that_stalls_early_is_counted() {
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 200000\r\n\r\n";
    let origin = Origin::always(Response::raw(head.to_owned() + &"x".repeat(100_000)).then_stall());
    let server = crate::fetchgate().allow(&origin).serve();
    let call = json!({"url": origin.url("/"), "timeout_ms": 120_000});
    let _waiting = server.begin_post("/v1/tools/foura_single", &server.key, &call);
    eventually("most of it is counted", || gauge(&server, "body_memory_bytes") >= 80_000);
}

#[test]
fn an_idle_process_gives_back_the_memory_of_its_last_call() {
    let bomb = Response::text(gzip(&vec![b'x'; 41 << 20])).header("Content-Encoding", "gzip");
    let origin = Origin::numbered([Response::text("small"), bomb]);
    let gate = crate::fetchgate().allow(&origin).env("FETCHGATE_MAX_BODY", "40MB").stdio();
    gate.single(json!({"url": origin.url("/0")})).ok();
    let before = megabytes(gate.pid(), "VmRSS");
    gate.single(json!({"url": origin.url("/1")})).fails("too_large");
    assert!(megabytes(gate.pid(), "VmHWM") > before + 30);
    eventually("the memory is given back", || megabytes(gate.pid(), "VmRSS") < before + 15);
}

#[test]
fn idle_connections_are_kept_only_while_their_buffers_fit() {
    const HOSTS: usize = 600;
    let origin = Origin::always(Response::text("x".repeat(1_000_000)));
    let setup = crate::fetchgate().allow(&origin);
    let gate = setup.stdio();
    for host in (0..HOSTS).map(|number| format!("host{number}.test")) {
        setup.dns.set(&host, &[&[Ipv4Addr::LOCALHOST]]);
        // A page that is refused is read all the same, and is quicker to check.
        let call = json!({"url": origin.named(&host, "/"), "validate": {"status": {"fail": [200]}}});
        assert_eq!(gate.single(call)["status"], 200);
    }
    assert!((1..HOSTS).contains(&origin.open_connections()), "{} are open", origin.open_connections());
}
