//! A scripted web server that records what it is asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use btls::ssl::{NameType, SslAcceptor};
use parking_lot::Mutex;

use crate::listener::Listener;
use crate::response::After;
use crate::{Authority, Response};

pub struct Origin {
    listener: Listener,
    requests: Arc<Mutex<Vec<Request>>>,
    scheme: &'static str,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As in the request line, with the query.
    pub target: String,
    /// As spelled on the wire.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub peer: SocketAddr,
    pub server_name: Option<String>,
}

impl Request {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(crate) fn read(stream: &mut impl BufRead, peer: SocketAddr) -> io::Result<Request> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if stream.read_until(b'\n', &mut head)? == 0 || !head[0].is_ascii_alphabetic() {
                return Err(io::ErrorKind::InvalidData.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 256];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let header = |header: &httparse::Header| {
            (header.name.to_owned(), String::from_utf8_lossy(header.value).into_owned())
        };
        let mut request = Request {
            method: parsed.method.unwrap_or_default().to_owned(),
            target: parsed.path.unwrap_or_default().to_owned(),
            headers: parsed.headers.iter().map(header).collect(),
            body: Vec::new(),
            peer,
            server_name: None,
        };
        request.body = vec![0; request.header("content-length").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut request.body)?;
        Ok(request)
    }
}

impl Origin {
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Origin {
        Origin::at(([127, 0, 0, 1], 0).into(), script)
    }

    /// Gives every request the same response.
    pub fn always(response: Response) -> Origin {
        Origin::start(move |_| response.clone())
    }

    /// Serves the response whose number is the path.
    pub fn numbered(responses: impl IntoIterator<Item = Response>) -> Origin {
        let responses = Vec::from_iter(responses);
        Origin::start(move |request| responses[request.path()[1..].parse::<usize>().unwrap()].clone())
    }

    /// On a loopback address of the test's choice.
    pub fn at(address: SocketAddr, script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Origin {
        Origin::listen(address, None, script)
    }

    /// With the authority's certificate for `127.0.0.1`, `site.test` and `*.site.test`.
    pub fn secure(
        authority: &Authority,
        script: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Origin {
        Origin::listen(([127, 0, 0, 1], 0).into(), Some(authority.acceptor()), script)
    }

    fn listen(
        address: SocketAddr,
        tls: Option<SslAcceptor>,
        script: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Origin {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let (seen, scheme) = (requests.clone(), if tls.is_some() { "https" } else { "http" });
        let listener = Listener::start(address, move |socket| {
            let respond = |request: Request| {
                seen.lock().push(request.clone());
                script(&request)
            };
            // A client may hang up at any point.
            let _ = match tls.as_ref().map(|tls| tls.accept(&socket)) {
                None => converse(&socket, &socket, None, respond).map(drop),
                Some(Ok(mut tls)) => {
                    let name = tls.ssl().servername(NameType::HOST_NAME).map(str::to_owned);
                    converse(&mut tls, &socket, name, respond)
                        .map(|after| _ = (after == After::ClosureAlert).then(|| tls.shutdown()))
                }
                Some(Err(_)) => Ok(()),
            };
        });
        Origin { listener, requests, scheme }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}://{}{path}", self.scheme, self.address())
    }

    /// The URL under a name, which the test's name server must know.
    pub fn named(&self, host: &str, path: &str) -> String {
        format!("{}://{host}:{}{path}", self.scheme, self.address().port())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests.lock().last().cloned().expect("the origin was never asked")
    }

    pub fn hits(&self) -> usize {
        self.requests.lock().len()
    }

    /// All that were ever accepted.
    pub fn connections(&self) -> usize {
        self.listener.accepted()
    }

    pub fn open_connections(&self) -> usize {
        self.listener.open()
    }

    pub fn close_connections(&self) {
        self.listener.close_connections();
    }
}

fn converse(
    stream: impl Read + Write,
    socket: &TcpStream,
    server_name: Option<String>,
    respond: impl Fn(Request) -> Response,
) -> io::Result<After> {
    let mut stream = BufReader::new(stream);
    loop {
        let request =
            Request { server_name: server_name.clone(), ..Request::read(&mut stream, socket.peer_addr()?)? };
        let is_head = request.method == "HEAD";
        match respond(request).play(stream.get_mut(), socket, is_head)? {
            After::NextRequest => {}
            after => return Ok(after),
        }
    }
}
