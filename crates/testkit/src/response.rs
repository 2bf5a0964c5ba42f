//! What a scripted origin does with a request, well or badly.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::{PATIENCE, listener};

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: Vec<(String, Vec<u8>)>,
    body: Vec<u8>,
    /// Sent in place of the head and body above.
    raw: Option<Vec<u8>>,
    gate: Option<Gate>,
    ending: Ending,
}

#[derive(Clone)]
enum Ending {
    KeepAlive,
    Close,
    CloseTls,
    Reset,
    Stall,
    Repeat { piece: Vec<u8>, pause: Duration },
}

/// What a connection carries after a response.
#[derive(PartialEq)]
pub(crate) enum After {
    NextRequest,
    ClosureAlert,
    Nothing,
}

/// Holds responses back until the test opens it.
#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub fn open(&self) {
        *self.0.0.lock() = true;
        self.0.1.notify_all();
    }

    pub fn wait(&self) {
        self.0.1.wait_while_for(&mut self.0.0.lock(), |is_open| !*is_open, PATIENCE);
    }
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Response {
        Response { body: body.into(), ..Response::empty(status) }.header("Content-Type", content_type)
    }

    pub fn empty(status: u16) -> Response {
        Response {
            status,
            headers: Vec::new(),
            body: Vec::new(),
            raw: None,
            gate: None,
            ending: Ending::KeepAlive,
        }
    }

    pub fn html(body: impl Into<Vec<u8>>) -> Response {
        Response::new(200, "text/html", body)
    }

    pub fn text(body: impl Into<Vec<u8>>) -> Response {
        Response::new(200, "text/plain", body)
    }

    pub fn json(body: impl ToString) -> Response {
        Response::new(200, "application/json", body.to_string())
    }

    pub fn redirect(status: u16, location: impl AsRef<[u8]>) -> Response {
        Response::empty(status).header("Location", location)
    }

    /// These bytes and nothing else; then the connection closes.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Response {
        Response { raw: Some(bytes.into()), ending: Ending::Close, ..Response::empty(0) }
    }

    /// No answer, until the client gives up.
    pub fn silence() -> Response {
        Response::raw("").then_stall()
    }

    /// A body without end.
    pub fn endless(piece: impl Into<Vec<u8>>, pause: Duration) -> Response {
        let head = Response::raw("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n");
        Response { ending: Ending::Repeat { piece: piece.into(), pause }, ..head }
    }

    pub fn status(self, status: u16) -> Response {
        Response { status, ..self }
    }

    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Response {
        self.headers.push((name.to_owned(), value.as_ref().to_vec()));
        self
    }

    pub fn behind(self, gate: &Gate) -> Response {
        Response { gate: Some(gate.clone()), ..self }
    }

    pub fn then_stall(self) -> Response {
        Response { ending: Ending::Stall, ..self }
    }

    /// With a closure alert, which a plain close does not send.
    pub fn then_close_tls(self) -> Response {
        Response { ending: Ending::CloseTls, ..self }
    }

    pub fn then_reset(self) -> Response {
        Response { ending: Ending::Reset, ..self }
    }

    pub(crate) fn play(
        self,
        stream: &mut (impl Read + Write),
        socket: &TcpStream,
        is_head: bool,
    ) -> io::Result<After> {
        self.gate.iter().for_each(Gate::wait);
        stream.write_all(self.raw.as_ref().unwrap_or(&self.bytes(is_head)))?;
        match self.ending {
            Ending::KeepAlive => return Ok(After::NextRequest),
            Ending::CloseTls => return Ok(After::ClosureAlert),
            Ending::Close => {}
            Ending::Reset => listener::reset(socket),
            Ending::Stall => drop(io::copy(stream, &mut io::sink())),
            Ending::Repeat { piece, pause } => loop {
                stream.write_all(&piece)?;
                std::thread::sleep(pause);
            },
        }
        Ok(After::Nothing)
    }

    fn bytes(&self, is_head: bool) -> Vec<u8> {
        let reason =
            http::StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
        let head = format!(
            "HTTP/1.1 {} {}\r\nContent-Length: {}\r\n",
            self.status,
            reason.unwrap_or("Odd"),
            self.body.len()
        );
        let mut bytes = head.into_bytes();
        for (name, value) in &self.headers {
            bytes.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
        }
        bytes.extend_from_slice(b"\r\n");
        bytes.extend_from_slice(if is_head { &[] } else { &self.body });
        bytes
    }
}
