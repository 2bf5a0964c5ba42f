//! Where a connection should lead.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use url::{Host, Url};

#[derive(Clone, Debug)]
pub struct Target {
    pub host: Host,
    pub port: u16,
    /// The caller will speak TLS on the connection.
    pub secure: bool,
    /// How old a remembered DNS answer may be.
    pub dns_max_age: Duration,
}

impl Target {
    pub fn new(host: Host, port: u16, secure: bool) -> Target {
        Target { host, port, secure, dns_max_age: Duration::from_secs(60) }
    }

    /// The origin of an http or https URL, which always has a host and a port.
    pub fn of(url: &Url) -> Target {
        let host = url.host().map_or(Host::Domain(String::new()), |host| host.to_owned());
        Target::new(host, url.port_or_known_default().unwrap_or(0), url.scheme() == "https")
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

pub fn literal(host: &Host) -> Option<IpAddr> {
    match host {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some((*address).into()),
        Host::Ipv6(address) => Some((*address).into()),
    }
}

/// The host without brackets or a final dot, as certificates and lists spell it.
pub fn bare(host: &Host) -> String {
    match host {
        Host::Domain(name) => name.trim_end_matches('.').to_owned(),
        Host::Ipv4(address) => address.to_string(),
        Host::Ipv6(address) => address.to_string(),
    }
}
