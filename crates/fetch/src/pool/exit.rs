//! One exit and its own health, apart from how any site treats it.

use std::sync::Arc;
use std::time::Duration;

use egress::{Proxy, Route};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::time::Instant;

const ID_DIGITS: u32 = 10;
const FIRST_COOLDOWN: Duration = Duration::from_secs(5);
const LONGEST_COOLDOWN: Duration = Duration::from_secs(300);
/// With fewer faults in a row, a cooling exit still serves when no other can.
const FAULTS_TO_BENCH: u32 = 3;

pub struct Exit {
    /// A hash of the proxy, so the same on every node, in base 36.
    pub id: String,
    pub proxy: Arc<Proxy>,
    /// Upper-case.
    pub country: Option<String>,
    pub premium: bool,
    /// The id as a number.
    pub key: u64,
    health: Arc<Mutex<ExitHealth>>,
}

#[derive(Clone, Copy, Default)]
pub struct ExitHealth {
    pub successes: u64,
    pub faults_in_a_row: u32,
    cooldown: Duration,
    cooling_until: Option<Instant>,
}

impl Exit {
    pub fn new(proxy: Proxy, country: Option<String>, premium: bool) -> Exit {
        let key = Exit::key_of(&proxy);
        let digit = |place| char::from_digit((key / 36_u64.pow(place) % 36) as u32, 36);
        let id = (0..ID_DIGITS).rev().filter_map(digit).collect::<String>().to_ascii_uppercase();
        Exit { id, proxy: Arc::new(proxy), country, premium, key, health: Arc::default() }
    }

    pub(super) fn key_of(proxy: &Proxy) -> u64 {
        let digest = Sha256::digest(proxy.identity());
        digest.iter().take(8).fold(0, |key, byte| key << 8 | u64::from(*byte)) % 36_u64.pow(ID_DIGITS)
    }

    pub fn route(&self) -> Route {
        Route::Via(self.proxy.clone())
    }

    pub fn health(&self) -> ExitHealth {
        *self.health.lock()
    }

    pub(super) fn inherit(&mut self, earlier: &Exit) {
        self.health = earlier.health.clone();
    }

    pub(super) fn worked(&self) {
        let mut health = self.health.lock();
        *health = ExitHealth { successes: health.successes + 1, ..ExitHealth::default() };
    }

    pub(super) fn failed(&self, now: Instant) {
        let mut health = self.health.lock();
        health.faults_in_a_row = health.faults_in_a_row.saturating_add(1);
        // Calls that fail together are one outage, and lengthen the cooldown once.
        if health.cooling_for(now).is_none() {
            health.cooldown = (health.cooldown * 2).clamp(FIRST_COOLDOWN, LONGEST_COOLDOWN);
            health.cooling_until = Some(now + health.cooldown);
        }
    }
}

impl ExitHealth {
    pub fn cooling_for(&self, now: Instant) -> Option<Duration> {
        self.cooling_until.filter(|until| *until > now).map(|until| until - now)
    }

    pub(super) fn benched_for(&self, now: Instant) -> Option<Duration> {
        self.cooling_for(now).filter(|_| self.faults_in_a_row >= FAULTS_TO_BENCH)
    }

    pub fn is_proven(&self) -> bool {
        self.successes > 0 && self.faults_in_a_row == 0
    }
}
