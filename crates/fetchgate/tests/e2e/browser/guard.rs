//! All that a page makes the browser do passes the guard and the chosen exit.

use std::net::Ipv4Addr;

use serde_json::json;
use testkit::{Authority, Behaviour, Daemon, Origin, Proxy, Response};

use super::{browse, gate_to, site};
use crate::fetchgate;

#[test]
fn no_way_of_navigating_reaches_an_unlisted_address() {
    let unlisted = Origin::always(Response::html("UNSEEN"));
    let (url, secure) = (unlisted.url("/"), unlisted.named("localhost", "/").replace("http", "https"));
    let target = url.clone();
    let origin = Origin::start(move |request| match request.path() {
        "/302" => Response::redirect(302, &target),
        "/https" => Response::redirect(302, &secure),
        "/meta" => Response::html(format!("<meta http-equiv=refresh content='0;url={target}'>")),
        "/header" => Response::html("Wait").header("Refresh", format!("2;url={target}")),
        "/script" => Response::html(format!("<script>setTimeout(() => location = '{target}', 500)</script>")),
        _ => Response::redirect(302, "file:///nothing"),
    });
    let gate = gate_to(&origin);
    browse(&gate, &url, json!({})).fails("ssrf_blocked");
    for path in ["/302", "/https", "/meta", "/header", "/script"] {
        assert_eq!(browse(&gate, &origin.url(path), json!({})).code(), Some("ssrf_blocked"), "{path}");
    }
    browse(&gate, &origin.url("/"), json!({"proxy": url})).fails("ssrf_blocked");
    browse(&gate, &origin.url("/file"), json!({})).fails("bad_request");
    browse(&gate, "file:///nothing", json!({})).fails("bad_request");
    assert_eq!(unlisted.connections(), 0);
}

#[test]
#[expect(clippy::disallowed_methods, reason = "the socket only listens")]
fn nothing_that_a_page_loads_reaches_an_unlisted_address() {
    let unlisted = Origin::always(Response::text("UNSEEN"));
    let datagrams = std::net::UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let (tcp, udp) = (unlisted.address(), datagrams.local_addr().unwrap());
    let page = format!(
        "<link rel=preconnect href=http://{tcp}><link rel=prefetch href=http://{tcp}><link rel=stylesheet href=http://{tcp}>
        <p>ARRIVED</p><img src=http://{tcp}><iframe src=http://{tcp}></iframe><video autoplay src=http://{tcp}></video>
        <script>
          const inWorker = URL.createObjectURL(new Blob([`fetch('http://{tcp}')`], {{ type: 'text/javascript' }}));
          new Worker(inWorker); new SharedWorker(inWorker); open('http://{tcp}'); navigator.sendBeacon('http://{tcp}');
          const failed = (socket) => new Promise((done) => socket.onerror = done);
          const rtc = new RTCPeerConnection({{ iceServers: [
            {{ urls: 'stun:{udp}' }},
            {{ urls: ['turn:{udp}', 'turn:{tcp}?transport=tcp'], username: 'a', credential: 'b' }},
          ] }});
          rtc.createDataChannel('');
          Promise.allSettled([
            fetch('http://{tcp}'), fetch('https://{tcp}'), failed(new WebSocket('ws://{tcp}')),
            new WebTransport('https://{udp}').ready,
            rtc.setLocalDescription().then(() => fetch('/slow')),
          ]).then(() => document.body.append(document.createElement('hr')));
        </script>"
    );
    let origin = site(&[("page", &page)]);
    let outcome =
        browse(&gate_to(&origin), &origin.url("/page"), json!({"wait_for": "hr", "format": "text"})).ok();
    assert_eq!(outcome.page().trim(), "ARRIVED");
    datagrams.set_nonblocking(true).unwrap();
    assert!(datagrams.recv(&mut [0; 1500]).is_err(), "a datagram escaped");
    assert_eq!(unlisted.connections(), 0);
}

#[test]
fn every_request_leaves_by_the_chosen_exit_and_none_when_it_is_down() {
    let source = Ipv4Addr::new(127, 0, 0, 7);
    let authority = Authority::default();
    let secure = Origin::secure(&authority, |_| Response::text(""));
    let page = format!(
        "<p>A</p><img src=/data><script>fetch('{}'); new WebSocket('/data')</script>",
        secure.url("/")
    );
    let origin = site(&[("page", &page)]);
    let mut socks = Daemon::microsocks(source, Some(("user", "p@ss")));
    let gate = fetchgate()
        .allow(&origin)
        .allow(&secure)
        .allow_target(socks.address)
        .env("FETCHGATE_CA_FILE", authority.root_file())
        .stdio();
    let through = json!({"proxy": format!("socks5://user:p%40ss@{}", socks.address)});

    browse(&gate, &origin.url("/page"), through.clone()).ok();
    let requests = [origin.requests(), secure.requests()].concat();
    assert_eq!(Vec::from_iter(requests.iter().map(|request| request.peer.ip())), [source; 4]);

    socks.stop();
    let failure = browse(&gate, &origin.url("/page"), through).fails("upstream_error");
    assert_eq!((&failure["source"], origin.hits()), (&json!("proxy"), 3));
    assert!(!format!("{}{}", failure.result, gate.log().text()).contains("p%40ss"));
}

#[test]
fn a_proxy_that_opens_no_tunnel_is_asked_to_forward() {
    let (proxy, origin) = (Proxy::start(Behaviour::OnlyForwards), site(&[]));
    let gate = fetchgate()
        .allow(&origin)
        .env("HTTP_PROXY", proxy.url())
        .env("FETCHGATE_PROXY_RESOLVES", "1")
        .stdio();
    assert!(browse(&gate, &origin.url("/end"), json!({})).ok().page().contains("ARRIVED"));
    assert_eq!(proxy.requests().last().unwrap().target, origin.url("/end"));
}
