//! SIGTERM and SIGINT.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Termination(Signal, Signal);

impl Termination {
    /// From here on, the signals no longer end the process by themselves.
    pub fn listen() -> io::Result<Termination> {
        Ok(Termination(signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?))
    }

    pub async fn requested(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
