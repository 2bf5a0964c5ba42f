//! Lists of hosts and networks, as operators write them.

use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
use url::Host;

use crate::target::{bare, literal};

/// The private targets that the operator permits.
#[derive(Clone, Debug, Default)]
pub struct AllowList(Vec<Entry>);

/// `host`, `host:port`, `ip`, `ip:port` or CIDR.
#[derive(Clone, Debug)]
pub struct Entry {
    pub place: Place,
    port: Option<u16>,
}

#[derive(Clone, Debug)]
pub enum Place {
    Name(String),
    Network(IpNet),
}

pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|letter: char| letter == ',' || letter == ';' || letter.is_whitespace())
        .filter(|item| !item.is_empty())
}

impl Entry {
    pub fn parse(text: &str) -> Option<Entry> {
        if let Some(network) = text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from)) {
            return Some(Entry { place: Place::Network(network), port: None });
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (text, None),
        };
        let host = Host::parse(host).ok().filter(|_| !host.contains('*'))?;
        let place =
            literal(&host).map_or_else(|| Place::Name(bare(&host)), |address| Place::Network(address.into()));
        Some(Entry { place, port })
    }

    pub fn covers_port(&self, port: u16) -> bool {
        self.port.is_none_or(|own| own == port)
    }
}

impl AllowList {
    /// Whether `address`, which `host` is or resolved to, may be dialled on `port`.
    pub fn permits(&self, host: &Host, address: IpAddr, port: u16) -> bool {
        self.0.iter().filter(|entry| entry.covers_port(port)).any(|entry| match (&entry.place, host) {
            (Place::Network(network), _) => network.contains(&address.to_canonical()),
            (Place::Name(name), Host::Domain(asked)) => name == asked.trim_end_matches('.'),
            (Place::Name(_), _) => false,
        })
    }
}

impl FromStr for AllowList {
    type Err = String;

    fn from_str(list: &str) -> Result<AllowList, String> {
        let entry = |item| {
            Entry::parse(item).ok_or_else(|| format!("{item:?} is not a host, host:port or CIDR range"))
        };
        items(list).map(entry).collect::<Result<_, _>>().map(AllowList)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_permit_what_they_name_and_no_more() {
        let list: AllowList =
            "Wiki.Corp., db.corp:8080; 10.1.0.0/16 10.2.0.1:81,[fd00::1]:82,fd00::2".parse().unwrap();
        for (host, address, port, permitted) in [
            ("wiki.corp", "10.9.9.9", 1, true),
            ("sub.wiki.corp", "10.9.9.9", 1, false),
            ("db.corp.", "10.9.9.9", 8080, true),
            ("db.corp", "10.9.9.9", 8081, false),
            ("any.example", "10.1.255.255", 1, true),
            ("any.example", "::ffff:10.1.0.1", 1, true),
            ("10.2.0.1", "10.2.0.1", 81, true),
            ("10.2.0.1", "10.2.0.1", 82, false),
            ("[fd00::1]", "fd00::1", 82, true),
            ("[fd00::1]", "fd00::1", 83, false),
            ("[fd00::2]", "fd00::2", 83, true),
        ] {
            let verdict = list.permits(&Host::parse(host).unwrap(), address.parse().unwrap(), port);
            assert_eq!(verdict, permitted, "{host} {address} {port}");
        }
    }

    #[test]
    fn a_bad_entry_is_named() {
        for entry in ["http://wiki.corp", "10.0.0.0/33", "wiki.corp:99999", "*.corp"] {
            assert!(entry.parse::<AllowList>().unwrap_err().contains(entry));
        }
    }
}
