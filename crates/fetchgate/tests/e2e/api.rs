//! FourA's REST API, served on `/api` and forwarded to.

mod budgets;
mod parity;
mod public;
mod requests;
mod scripted;
mod serving;

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use testkit::{Fetchgate, Origin, Request, Response, Server};

use crate::fetchgate;

const TOOLS: [&str; 4] = ["single", "proxy", "browser", "auto"];
const UPSTREAM_KEY: &str = "pk_live_0f0f0f0f0f0f0f0f";
/// Only a scripted upstream is ever asked for it, and nothing dials it.
const TARGET: &str = "http://site.test/page";

const ARTICLE: &str = "<!doctype html><title>Tide mills</title><main><h1>Tide mills</h1>\
    <p>A tide mill fills its <a href=pond>pond</a> as the sea comes in, and grinds as it goes out.</p></main>";
const SHELL: &str = "<title>App</title><style>.off{display:none}</style><div id=root></div><script>root.innerHTML = \
    '<h1>Drawn</h1><p>This page was drawn by a script, after it had loaded.</p><p class=off>Unseen</p>'</script>";
const CAPTCHA: &str = "<title>Verify you are human</title><form><div class=h-captcha></div></form>";
const LARGE_NUMBERS: &str = r#"{"id":123456789012345678901234567890,"price":0.10000000000000000001}"#;
/// 日本語 in Shift_JIS.
const JAPANESE: &[u8] =
    b"<!doctype html><meta charset=shift_jis><title>J</title><p>\x93\xfa\x96\x7b\x8c\xea</p>";
/// One line of text in a compressed stream, so it is no valid UTF-8.
const PDF: &[u8] = include_bytes!("api/flour.pdf");

fn site(request: &Request) -> Response {
    let is_direct = request.peer.ip() == Ipv4Addr::LOCALHOST;
    let header = |name| request.header(name).unwrap_or("none");
    match request.path() {
        "/shell" => Response::html(SHELL),
        "/japanese" => Response::html(JAPANESE),
        "/numbers" => Response::json(LARGE_NUMBERS),
        "/list" => Response::json("[1,2]"),
        "/empty" => Response::html(""),
        "/pdf" => Response::new(200, "application/pdf", PDF),
        "/png" => Response::new(200, "image/png", *b"\x89PNG\r\n\x1a\n\0\0\xff\xfe"),
        "/captcha" => Response::html(CAPTCHA),
        "/address" if is_direct => Response::html("<p>Not from here.</p>").status(403),
        "/login" => Response::redirect(302, "/in/home").header("Set-Cookie", "id=7; Path=/in"),
        "/out" => Response::redirect(302, "/in/echo"),
        "/in/echo" | "/echo" => Response::text(format!(
            "{} {} {} {}",
            request.method,
            header("cookie"),
            header("accept"),
            String::from_utf8_lossy(&request.body)
        )),
        "/loop" => Response::redirect(302, "/loop"),
        "/429" => Response::text("Slow down.").status(429).header("Retry-After", "7"),
        "/reset" => Response::raw("").then_reset(),
        "/silent" => Response::silence(),
        "/huge" => Response::text("x".repeat(200_000)),
        path => Response::html(ARTICLE).status(path[1..].parse().unwrap_or(200)).header("X-Why", "test"),
    }
}

/// The arguments of any tool: `request` holds those that `proxy` nests.
fn arguments(tool: &str, request: Value, mut outer: Value) -> Value {
    match (tool, request) {
        ("proxy", request) => outer["request"] = request,
        (_, Value::Object(request)) => outer.as_object_mut().unwrap().extend(request),
        (_, other) => panic!("not an object: {other}"),
    }
    outer
}

fn get(tool: &str, url: &str) -> Value {
    arguments(tool, json!({"url": url}), json!({}))
}

fn forwarding_to(upstream: &Server, origin: &Origin) -> Fetchgate {
    let setup = fetchgate().without_browser().allow(origin);
    setup.env("FOURA_API_BASE", upstream.url("/api")).env("FOURA_API_KEY", &upstream.key)
}

/// Plays FourA's API: each POST gets the next reply that the test has queued.
struct Scripted {
    api: Origin,
    replies: Arc<Mutex<VecDeque<Response>>>,
}

impl Scripted {
    fn start() -> Scripted {
        let replies = Arc::<Mutex<VecDeque<Response>>>::default();
        let queue = replies.clone();
        let api = Origin::start(move |request| match request.path() {
            "/api/profiles" => Response::json(json!({"default": "chrome"})),
            _ => queue.lock().unwrap().pop_front().unwrap_or(Response::text("unscripted").status(418)),
        });
        Scripted { api, replies }
    }

    fn keyless(&self) -> Fetchgate {
        fetchgate().without_browser().allow_target("site.test").env("FOURA_API_BASE", self.api.url("/api/"))
    }

    fn setup(&self) -> Fetchgate {
        self.keyless().env("FOURA_API_KEY", UPSTREAM_KEY)
    }

    fn will_send(&self, reply: Response) {
        self.replies.lock().unwrap().push_back(reply);
    }

    fn will_answer(&self, body: Value) {
        self.will_send(Response::json(body));
    }

    fn last_body(&self) -> Value {
        serde_json::from_slice(&self.api.last().body).unwrap()
    }
}

fn hop(status: u16, mut headers: Value) -> Value {
    headers["result"] = json!({"version": "HTTP/2", "code": status, "reason": ""});
    headers
}

/// A success of FourA's `single`.
fn fetched(status: u16, content_type: &str, body: &[u8]) -> Value {
    let headers = [hop(status, json!({"content-type": content_type}))];
    json!({"status": status, "headers": headers, "data": {"type": "Buffer", "data": body}, "total_time": 0.1})
}
