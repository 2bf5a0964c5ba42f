//! Which addresses are globally routable, after the IANA special-purpose address registries.
//!
//! The few rows that they mark as reachable inside a reserved block stay refused. None serves pages, and some are
//! anycast addresses that lead to the nearest network's own equipment.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

/// Why an address is not dialled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserved {
    Unspecified,
    Loopback,
    Private,
    LinkLocal,
    Documentation,
    Multicast,
    /// Set aside for a protocol, for benchmarks, for a cloud's own services or for the future.
    Special,
}

const fn v4(octets: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::from_bits(u32::from_be_bytes(octets)), prefix)
}

const fn v6(first: u16, second: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix)
}

const V4: &[(Ipv4Net, Reserved)] = &[
    (v4([0, 0, 0, 0], 8), Reserved::Unspecified),
    (v4([10, 0, 0, 0], 8), Reserved::Private),
    (v4([100, 64, 0, 0], 10), Reserved::Private),
    (v4([127, 0, 0, 0], 8), Reserved::Loopback),
    // Azure's host agent: public on paper, local in fact.
    (v4([168, 63, 129, 16], 32), Reserved::Special),
    (v4([169, 254, 0, 0], 16), Reserved::LinkLocal),
    (v4([172, 16, 0, 0], 12), Reserved::Private),
    (v4([192, 0, 0, 0], 24), Reserved::Special),
    (v4([192, 0, 2, 0], 24), Reserved::Documentation),
    (v4([192, 88, 99, 0], 24), Reserved::Special),
    (v4([192, 168, 0, 0], 16), Reserved::Private),
    (v4([198, 18, 0, 0], 15), Reserved::Special),
    (v4([198, 51, 100, 0], 24), Reserved::Documentation),
    (v4([203, 0, 113, 0], 24), Reserved::Documentation),
    (v4([224, 0, 0, 0], 4), Reserved::Multicast),
    (v4([240, 0, 0, 0], 4), Reserved::Special),
];

const V6: &[(Ipv6Net, Reserved)] = &[
    (v6(0x2001, 0, 23), Reserved::Special),
    (v6(0x2001, 0xdb8, 32), Reserved::Documentation),
    (v6(0x3fff, 0, 20), Reserved::Documentation),
    (v6(0xfc00, 0, 7), Reserved::Private),
    (v6(0xfe80, 0, 10), Reserved::LinkLocal),
    (v6(0xff00, 0, 8), Reserved::Multicast),
];

const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 3);

pub fn classify(address: IpAddr) -> Result<(), Reserved> {
    match address {
        IpAddr::V4(address) => classify_v4(address),
        IpAddr::V6(address) => classify_v6(address),
    }
}

fn classify_v4(address: Ipv4Addr) -> Result<(), Reserved> {
    V4.iter().find(|(range, _)| range.contains(&address)).map_or(Ok(()), |(_, why)| Err(*why))
}

fn classify_v6(address: Ipv6Addr) -> Result<(), Reserved> {
    let wrapped = |high: u16, low: u16| classify_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 1] => Err(Reserved::Loopback),
        // Mapped, compatible, NAT64 and 6to4.
        [0, 0, 0, 0, 0, 0xffff | 0, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => wrapped(high, low),
        // Teredo holds a server and, inverted, a client.
        [0x2001, 0, server_high, server_low, _, _, high, low] => {
            wrapped(server_high, server_low).and(wrapped(!high, !low))
        }
        _ => match V6.iter().find(|(range, _)| range.contains(&address)) {
            Some((_, why)) => Err(*why),
            None if GLOBAL_UNICAST.contains(&address) => Ok(()),
            None => Err(Reserved::Special),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The last allowed address before a range, its first and last, and the first allowed one after it.
    const EDGES: &[[&str; 4]] = &[
        ["", "0.0.0.0", "0.255.255.255", "1.0.0.0"],
        ["9.255.255.255", "10.0.0.0", "10.255.255.255", "11.0.0.0"],
        ["100.63.255.255", "100.64.0.0", "100.127.255.255", "100.128.0.0"],
        ["126.255.255.255", "127.0.0.0", "127.255.255.255", "128.0.0.0"],
        ["168.63.129.15", "168.63.129.16", "168.63.129.16", "168.63.129.17"],
        ["169.253.255.255", "169.254.0.0", "169.254.255.255", "169.255.0.0"],
        ["172.15.255.255", "172.16.0.0", "172.31.255.255", "172.32.0.0"],
        ["191.255.255.255", "192.0.0.0", "192.0.0.255", "192.0.1.0"],
        ["192.0.1.255", "192.0.2.0", "192.0.2.255", "192.0.3.0"],
        ["192.88.98.255", "192.88.99.0", "192.88.99.255", "192.88.100.0"],
        ["192.167.255.255", "192.168.0.0", "192.168.255.255", "192.169.0.0"],
        ["198.17.255.255", "198.18.0.0", "198.19.255.255", "198.20.0.0"],
        ["198.51.99.255", "198.51.100.0", "198.51.100.255", "198.51.101.0"],
        ["203.0.112.255", "203.0.113.0", "203.0.113.255", "203.0.114.0"],
        ["223.255.255.255", "224.0.0.0", "255.255.255.255", ""],
        ["", "::", "::1", ""],
        ["", "64:ff9b:1::808:808", "100::1", "2000::"],
        ["", "2001:1::", "2001:1ff:ffff::", "2001:200::"],
        ["2001:db7:ffff::", "2001:db8::", "2001:db8:ffff::", "2001:db9::"],
        ["3ffe:ffff::", "3fff::", "3fff:fff:ffff::", "3fff:1000::"],
        ["", "4000::", "5f00::1", ""],
        ["", "fc00::", "fdff:ffff::", ""],
        ["", "fe80::", "fec0::1", ""],
        ["", "ff00::", "ff0e::1", "::ffff:8.8.8.8"],
    ];

    #[test]
    fn ranges_end_where_the_registries_say() {
        for row in EDGES {
            for (address, allowed) in
                row.iter().zip([true, false, false, true]).filter(|(text, _)| !text.is_empty())
            {
                assert_eq!(classify(address.parse().unwrap()).is_ok(), allowed, "{address}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn ipv4_inside_ipv6_is_judged_by_what_it_wraps(bits: u32) {
            let inner = u128::from(bits);
            let public = 0x0808_0808_u128;
            let wrappings = [
                0xffff << 32 | inner,
                inner,
                0x0064_ff9b << 96 | inner,
                0x2002 << 112 | inner << 80 | 1,
                0x2001 << 112 | public << 64 | u128::from(!bits),
                0x2001 << 112 | inner << 64 | (!public & 0xffff_ffff),
            ];
            for wrapping in wrappings {
                prop_assert_eq!(classify_v6(wrapping.into()).is_ok(), classify_v4(bits.into()).is_ok());
            }
        }
    }
}
