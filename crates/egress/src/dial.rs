//! Opens a TCP connection to vetted addresses, racing them as RFC 8305 describes.
#![expect(clippy::disallowed_methods, reason = "this is the guard's dialer")]

use std::io;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::TcpStream;
use tokio::time::sleep;

use crate::guard::Vetted;

const HEAD_START: Duration = Duration::from_millis(250);
const ADDRESSES_PER_FAMILY: usize = 4;

pub async fn dial(vetted: &Vetted) -> io::Result<TcpStream> {
    let all = vetted.addresses();
    let leading_family = all[0].is_ipv4();
    let family = |is_ipv4: bool| all.iter().filter(move |address| address.is_ipv4() == is_ipv4);
    let in_turns = |turn| [family(leading_family).nth(turn), family(!leading_family).nth(turn)];
    let mut waiting = Vec::from_iter((0..ADDRESSES_PER_FAMILY).flat_map(in_turns).flatten().copied().rev());

    let mut racing = FuturesUnordered::new();
    loop {
        racing.extend(waiting.pop().map(TcpStream::connect));
        tokio::select! {
            Some(outcome) = racing.next() => match outcome {
                Ok(stream) => return stream.set_nodelay(true).map(|()| stream),
                Err(error) if racing.is_empty() && waiting.is_empty() => return Err(error),
                Err(_) => {}
            },
            () = sleep(HEAD_START), if !waiting.is_empty() => {}
        }
    }
}
