//! A loopback listener that gives each connection a thread, and ends them all when dropped.

use std::collections::HashMap;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

pub struct Listener {
    pub address: SocketAddr,
    state: Arc<State>,
    accepting: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct State {
    accepted: AtomicUsize,
    open: Mutex<HashMap<usize, TcpStream>>,
    stopped: AtomicBool,
}

impl Listener {
    pub fn start(address: SocketAddr, serve: impl Fn(TcpStream) + Send + Sync + 'static) -> Listener {
        assert!(address.ip().is_loopback());
        let socket = TcpListener::bind(address).unwrap();
        rustix::net::listen(&socket, 4096).unwrap();
        let (address, state, serve) =
            (socket.local_addr().unwrap(), Arc::<State>::default(), Arc::new(serve));
        let shared = state.clone();
        let accepting = thread::spawn(move || {
            for stream in socket.incoming().flatten().take_while(|_| !shared.stopped.load(SeqCst)) {
                let _ = stream.set_nodelay(true);
                let number = shared.accepted.fetch_add(1, SeqCst);
                shared.open.lock().insert(number, stream.try_clone().unwrap());
                let (shared, serve) = (shared.clone(), serve.clone());
                thread::spawn(move || {
                    serve(stream);
                    shared.open.lock().remove(&number);
                });
            }
        });
        Listener { address, state, accepting: Some(accepting) }
    }

    pub fn accepted(&self) -> usize {
        self.state.accepted.load(SeqCst)
    }

    pub fn open(&self) -> usize {
        self.state.open.lock().len()
    }

    pub fn close_connections(&self) {
        for stream in self.state.open.lock().values() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.state.stopped.store(true, SeqCst);
        if TcpStream::connect(self.address).is_ok() {
            self.accepting.take().map(JoinHandle::join);
        }
        self.close_connections();
    }
}

/// Makes closing the connection send a reset.
pub fn reset(stream: &TcpStream) {
    let _ = rustix::net::sockopt::set_socket_linger(stream, Some(std::time::Duration::ZERO));
}
