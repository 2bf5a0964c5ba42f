//! The calls under way, so that a notification can cancel one.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gateway::Caller;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;

/// How long after a call has ended its cancellation may still be on its way.
const LATE_CANCEL: Duration = Duration::from_secs(5);

/// The calls under one id.
#[derive(Default)]
struct Sharing {
    signals: Vec<Arc<Notify>>,
    last_ended: Option<Instant>,
}

#[derive(Default)]
pub struct Running {
    /// By a keyed hash of the caller and the request id.
    calls: Mutex<HashMap<u64, Sharing>>,
    hasher: RandomState,
}

pub struct Entry<'a> {
    running: &'a Running,
    key: u64,
    signal: Arc<Notify>,
}

impl Running {
    pub fn enter(&self, caller: &Caller, id: &Value) -> Entry<'_> {
        let (key, signal) = (self.hasher.hash_one((caller.owner(), id)), Arc::new(Notify::new()));
        self.calls.lock().entry(key).or_default().signals.push(signal.clone());
        Entry { running: self, key, signal }
    }

    /// Clients that share a key may use the same id. Then nobody knows which call is meant, and none is cancelled.
    pub fn cancel(&self, caller: &Caller, id: &Value) {
        let key = self.hasher.hash_one((caller.owner(), id));
        if let Some(Sharing { signals, last_ended }) = self.calls.lock().get(&key)
            && let [only] = &signals[..]
            && last_ended.is_none_or(|ended| ended.elapsed() > LATE_CANCEL)
        {
            only.notify_one();
        }
    }
}

impl Entry<'_> {
    pub async fn cancelled(&self) {
        self.signal.notified().await;
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        let mut calls = self.running.calls.lock();
        let sharing = calls.entry(self.key).or_default();
        sharing.last_ended = Some(Instant::now());
        sharing.signals.retain(|signal| !Arc::ptr_eq(signal, &self.signal));
        if sharing.signals.is_empty() {
            calls.remove(&self.key);
        }
    }
}
