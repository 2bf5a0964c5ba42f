//! The memory budget holds.

mod amplifiers;
mod threads;

use std::thread;

use serde_json::json;
use testkit::{Door, Gate, Origin, Response, eventually};

use super::usage::{gauge, megabytes};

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
