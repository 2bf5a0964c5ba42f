//! Limits on what can be tried without a key. Each node counts for itself.

use std::convert::Infallible;
use std::hash::{BuildHasher, Hash, RandomState};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroUsize;

use accounts::Clock;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use lru::LruCache;
use parking_lot::Mutex;

const WINDOW_SECONDS: i64 = 60;
const MAX_COUNTERS: NonZeroUsize = NonZeroUsize::new(50_000).unwrap();
/// One peer may be a reverse proxy, so it is allowed as much as this many clients.
const CLIENTS_A_PEER: u32 = 10;

#[derive(Clone, Copy, Hash)]
pub enum Attempt {
    SignIn,
    Registration,
    Consent,
    Token,
}

impl Attempt {
    fn per_minute(self) -> u32 {
        match self {
            Attempt::SignIn => 10,
            Attempt::Registration => 20,
            Attempt::Consent => 120,
            Attempt::Token => 600,
        }
    }
}

/// Where a request comes from. `X-Forwarded-For` only divides a peer's allowance, so forging it gains little,
/// and one client of a reverse proxy cannot lock the others out.
#[derive(Clone, Copy)]
pub struct Sender {
    peer: Option<IpAddr>,
    forwarded_for: Option<IpAddr>,
}

/// One subscriber has a whole IPv6 /64.
fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

impl<S: Sync> FromRequestParts<S> for Sender {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Sender, Infallible> {
        let line = parts.headers.get_all("x-forwarded-for").iter().next_back();
        let last = line.and_then(|line| line.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        let peer = parts.extensions.get::<SocketAddr>().map(SocketAddr::ip);
        Ok(Sender { peer: peer.map(subscriber), forwarded_for: last.map(subscriber) })
    }
}

#[derive(Default)]
struct Counter {
    resets_at: i64,
    count: u32,
}

pub struct Throttle {
    counters: Mutex<LruCache<u64, Counter>>,
    hasher: RandomState,
    clock: Clock,
}

impl Throttle {
    pub fn new(clock: Clock) -> Throttle {
        Throttle { counters: Mutex::new(LruCache::sparse(MAX_COUNTERS)), hasher: RandomState::new(), clock }
    }

    /// Counts an attempt, or gives the seconds to wait.
    pub fn admit(&self, attempt: Attempt, sender: Sender) -> Result<(), u64> {
        let (now, limits) = (self.clock.now().as_second(), self.limits(attempt, sender));
        let mut counters = self.counters.lock();
        for (key, limit) in limits {
            let full = counters.get(&key).filter(|counter| counter.count >= limit && now < counter.resets_at);
            if let Some(counter) = full {
                return Err(counter.resets_at.abs_diff(now));
            }
        }
        for (key, _) in limits {
            let counter = counters.get_or_insert_mut(key, Counter::default);
            if counter.resets_at <= now {
                *counter = Counter { resets_at: now + WINDOW_SECONDS, count: 0 };
            }
            counter.count += 1;
        }
        Ok(())
    }

    /// Takes an admitted attempt off the count.
    pub fn forgive(&self, attempt: Attempt, sender: Sender) {
        for (key, _) in self.limits(attempt, sender) {
            if let Some(counter) = self.counters.lock().get_mut(&key) {
                counter.count = counter.count.saturating_sub(1);
            }
        }
    }

    fn limits(&self, attempt: Attempt, sender: Sender) -> [(u64, u32); 2] {
        [
            (self.hasher.hash_one((attempt, sender.peer, sender.forwarded_for)), attempt.per_minute()),
            (self.hasher.hash_one((attempt, sender.peer)), attempt.per_minute() * CLIENTS_A_PEER),
        ]
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn behind_proxy(client: u8) -> Sender {
        Sender { peer: Some([127, 0, 0, 1].into()), forwarded_for: Some([127, 0, 1, client].into()) }
    }

    #[test]
    fn a_client_waits_out_its_minute_and_locks_nobody_else_out() {
        let clock = Clock::manual(jiff::Timestamp::UNIX_EPOCH);
        let throttle = Throttle::new(clock.clone());
        let admit = |client| throttle.admit(Attempt::SignIn, behind_proxy(client));
        assert_eq!((0..500).filter(|_| admit(1).is_ok()).count(), 10);
        clock.advance(Duration::from_secs(45));
        assert_eq!((admit(1), admit(2)), (Err(15), Ok(())));
        clock.advance(Duration::from_secs(15));
        assert_eq!(admit(1), Ok(()));
    }

    #[test]
    fn forging_the_forwarded_address_gains_only_the_peers_allowance() {
        let throttle = Throttle::new(Clock::manual(jiff::Timestamp::UNIX_EPOCH));
        let admitted =
            (0..=255).filter(|&client| throttle.admit(Attempt::SignIn, behind_proxy(client)).is_ok());
        assert_eq!(admitted.count(), 100);
    }
}
