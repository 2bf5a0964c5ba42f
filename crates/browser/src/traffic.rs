//! The requests that a page has under way, and which of them are worth waiting for.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use tokio::time::Instant;

use crate::protocol::{Address, Network};

/// Beyond this many, further requests are not waited for.
const MAX_TRACKED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Scripts and styles. They always end, and the page is rarely whole without them.
    Part,
    /// Data from an address that is new to this page. It may be a long poll.
    Data,
    /// Data from an address that the page has asked before, or whatever a child frame loads.
    /// There may be no end to these, so they never earn the page more time.
    Aside,
}

#[derive(Clone, Copy, Debug)]
pub struct Pending {
    pub kind: Kind,
    pub since: Instant,
}

#[derive(Default)]
pub struct Traffic {
    pub pending: HashMap<String, Pending>,
    /// Counts every start and end.
    pub changes: u64,
    /// Counts the ends, except those of asides.
    pub answers: u64,
    /// It has asked some address twice.
    pub polls: bool,
    /// Pictures and fonts matter too.
    pub for_screenshot: bool,
    asked: HashSet<u64>,
    hasher: RandomState,
}

impl Traffic {
    pub fn start(&mut self, request: Network, in_child_frame: bool) {
        let Network { request_id: id, kind: resource, request: Address { url }, loader_id, .. } = request;
        if self.pending.contains_key(&id) || self.pending.len().max(self.asked.len()) >= MAX_TRACKED {
            return;
        }
        let kind = match &*resource {
            // A worker's script has no loader, and its end is reported only to the worker.
            "Script" | "Stylesheet" | "Document" if !loader_id.is_empty() => Kind::Part,
            "XHR" | "Fetch" if !self.asked.insert(self.hasher.hash_one(url.split('?').next())) => {
                self.polls |= !in_child_frame;
                Kind::Aside
            }
            "Script" | "XHR" | "Fetch" | "EventSource" | "WebSocket" => Kind::Data,
            "Image" | "Font" if self.for_screenshot => Kind::Data,
            _ => return,
        };
        let kind = if in_child_frame { Kind::Aside } else { kind };
        self.changes += 1;
        self.pending.insert(id, Pending { kind, since: Instant::now() });
    }

    pub fn end(&mut self, id: &str) {
        if let Some(ended) = self.pending.remove(id) {
            self.changes += 1;
            self.answers += u64::from(ended.kind != Kind::Aside);
        }
    }

    /// A new document starts with a clean slate.
    pub fn reset(&mut self) {
        *self = Traffic { for_screenshot: self.for_screenshot, ..Traffic::default() };
    }
}
