//! A name server that knows only what the test tells it.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use hickory_proto::op::{Message, MessageType, ResponseCode};
use hickory_proto::rr::{RData, Record, RecordType};
use parking_lot::Mutex;

/// For each name, the answers still to come; the last one repeats. An empty answer is a server failure.
type Zone = Mutex<HashMap<String, Vec<Vec<Ipv4Addr>>>>;

pub struct Dns {
    pub address: SocketAddr,
    zone: Arc<Zone>,
}

impl Default for Dns {
    /// It starts out with `site.test`, `www.site.test` and `other.test` at 127.0.0.1.
    fn default() -> Dns {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(1))).unwrap();
        let dns = Dns { address: socket.local_addr().unwrap(), zone: Arc::default() };
        let zone = Arc::downgrade(&dns.zone);
        std::thread::spawn(move || {
            let mut packet = [0; 1500];
            while let (received, Some(zone)) = (socket.recv_from(&mut packet), zone.upgrade()) {
                if let Ok((length, asker)) = received {
                    let reply = answer(&zone, Message::from_vec(&packet[..length]).unwrap());
                    socket.send_to(&reply.to_vec().unwrap(), asker).unwrap();
                }
            }
        });
        for name in ["site.test", "www.site.test", "other.test"] {
            dns.set(name, &[&[Ipv4Addr::LOCALHOST]]);
        }
        dns
    }
}

impl Dns {
    /// One answer for each lookup in turn; the last one repeats.
    pub fn set(&self, name: &str, answers: &[&[Ipv4Addr]]) {
        assert!(answers.iter().copied().flatten().all(Ipv4Addr::is_loopback));
        self.zone.lock().insert(format!("{name}."), answers.iter().map(|answer| answer.to_vec()).collect());
    }

    pub fn fail(&self, name: &str) {
        self.set(name, &[&[]]);
    }
}

fn answer(zone: &Zone, mut message: Message) -> Message {
    let query = message.queries()[0].clone();
    message.set_message_type(MessageType::Response).set_recursion_available(true);
    match zone.lock().get_mut(&query.name().to_ascii().to_lowercase()) {
        None => message.set_response_code(ResponseCode::NXDomain),
        Some(answers) if answers[0].is_empty() => message.set_response_code(ResponseCode::ServFail),
        Some(answers) if query.query_type() == RecordType::A => {
            let addresses = if answers.len() > 1 { answers.remove(0) } else { answers[0].clone() };
            message.add_answers(
                addresses
                    .into_iter()
                    .map(|address| Record::from_rdata(query.name().clone(), 0, RData::A(address.into()))),
            )
        }
        Some(_) => &mut message,
    };
    message
}
