//! Clients whose own connection goes wrong. The soak waits for the timeouts that end the slow ones.

use std::io::Read;
use std::net::Shutdown;

use serde_json::json;
use testkit::{Door, Origin, Response, eventually};

use super::usage::{descriptors, gauge};

#[test]
fn a_request_that_breaks_off_is_refused_and_stuck_clients_delay_nobody() {
    let origin = Origin::start(|request| match request.path() {
        "/large" => Response::text("word ".repeat(2_000_000)),
        _ => Response::text("a page"),
    });
    let server = crate::fetchgate().allow(&origin).serve();
    server.single(json!({"url": origin.url("/")})).ok();
    let resting = descriptors(server.pid()).len();

    let arguments = json!({"url": origin.url("/large")});
    let call = json!({"name": "foura_single", "arguments": arguments});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call});
    let mut stuck = Vec::new();
    for (path, body) in [("/mcp", &call), ("/v1/tools/foura_single", &arguments), ("/api/single", &arguments)]
    {
        let head = format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nX-API-Key: {}\r\n", server.key);
        let half = format!("{head}Content-Length: 999\r\n\r\n{body}");
        let (mut broken, mut reply) = (server.send_raw(&half), String::new());
        broken.shutdown(Shutdown::Write).unwrap();
        broken.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.1 400"), "{path}: {reply}");

        stuck.extend((0..20).flat_map(|_| ["", &head, &half]).map(|sent| server.send_raw(sent)));
        let mut unread = server.begin_post(path, &server.key, body);
        unread.read_exact(&mut [0]).unwrap();
        stuck.push(unread);
    }
    server.single(json!({"url": origin.url("/")})).ok();
    assert_eq!(origin.hits(), 2 + 3, "a request that never arrived whole was acted on");
    assert!(gauge(&server, "body_memory_bytes") >= 10_000_000, "unread replies count against the budget");

    drop(stuck);
    eventually("the replies are let go", || gauge(&server, "body_memory_bytes") == 0);
    eventually("the connections are closed", || descriptors(server.pid()).len() <= resting);
}

#[test]
fn a_client_that_is_still_sending_gets_its_refusal() {
    let server = crate::fetchgate().serve();
    for (method, origin, status) in [("POST", "http://other.test", 403), ("PUT", &server.url(""), 405)] {
        assert_eq!(server.http(method, "/mcp", &[("origin", origin)], vec![b' '; 7 << 20]).status, status);
    }
}
