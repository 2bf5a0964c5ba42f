//! Standard input and output, polled directly where they are pipes or sockets.
//!
//! Tokio's own handles hand every read and write to another thread, which costs more than the rest of a call.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net;

use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

use crate::pipes::{self, OUTPUT_BUFFER};

pub type Input = Box<dyn AsyncRead + Unpin + Send>;
pub type Output = Box<dyn AsyncWrite + Unpin + Send>;

/// Puts back the blocking mode, which is shared with whoever uses the streams next.
pub struct Restore(OFlags, OFlags);

impl Drop for Restore {
    fn drop(&mut self) {
        let _ = (fcntl_setfl(io::stdin(), self.0), fcntl_setfl(io::stdout(), self.1));
    }
}

pub fn open() -> io::Result<(Input, Output, Restore)> {
    let restore = Restore(fcntl_getfl(io::stdin())?, fcntl_getfl(io::stdout())?);
    let input: Input = match copy_of(io::stdin())? {
        (FileType::Fifo, fd) => Box::new(pipe::Receiver::from_owned_fd(fd)?),
        (FileType::Socket, fd) => Box::new(socket(fd)?),
        _ => Box::new(tokio::io::stdin()),
    };
    // The larger buffers are only an offer; the system may have a lower limit.
    let output: Output = match copy_of(io::stdout())? {
        (FileType::Fifo, fd) => {
            pipes::widen(&fd);
            Box::new(pipe::Sender::from_owned_fd(fd)?)
        }
        (FileType::Socket, fd) => {
            let _ = rustix::net::sockopt::set_socket_send_buffer_size(&fd, OUTPUT_BUFFER);
            Box::new(socket(fd)?)
        }
        _ => Box::new(tokio::io::stdout()),
    };
    Ok((input, output, restore))
}

fn copy_of(stream: impl AsFd) -> io::Result<(FileType, OwnedFd)> {
    Ok((FileType::from_raw_mode(fstat(&stream)?.st_mode), stream.as_fd().try_clone_to_owned()?))
}

fn socket(fd: OwnedFd) -> io::Result<UnixStream> {
    let socket = net::UnixStream::from(fd);
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}
