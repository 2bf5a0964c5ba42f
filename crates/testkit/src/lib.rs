//! Scripted origins, proxies and name servers, and the binary under test. Everything stays on loopback.
#![expect(clippy::disallowed_methods, reason = "tests connect to their own servers")]

mod certificates;
mod daemon;
mod dns;
mod fetchgate;
mod listener;
mod origin;
mod outcome;
pub mod postgres;
mod proxy;
mod response;
mod server;
mod stdio;

use std::time::{Duration, Instant};

pub use certificates::Authority;
pub use daemon::{Daemon, Refusing, free_port};
pub use dns::Dns;
pub use fetchgate::{Fetchgate, Log};
pub use origin::{Origin, Request};
pub use outcome::{Door, Outcome};
pub use proxy::{Behaviour, Proxy};
pub use response::{Gate, Response};
pub use server::{HttpReply, Server};
pub use stdio::Stdio;

/// How long a test waits for something that should happen. It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Waits for something that another process does.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
