//! The requests that a page has under way, and which of them are worth waiting for.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use tokio::time::Instant;

/// Beyond this many, further requests are not waited for.
const MAX_TRACKED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Scripts, styles and frames. They always end, and the page is rarely whole without them.
    Part,
    /// Data from an address that is new to this page. It may be a long poll.
    Data,
    /// Data from an address that the page has asked before.
    Poll,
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
    /// Counts the ends, except those of polls.
    pub answers: u64,
    pub polls: bool,
    /// Pictures and fonts matter too.
    pub for_screenshot: bool,
    asked: HashSet<u64>,
    hasher: RandomState,
}

impl Traffic {
    /// `resource` is the protocol's `ResourceType`.
    pub fn start(&mut self, id: String, resource: &str, url: &str) {
        if self.pending.contains_key(&id) || self.pending.len().max(self.asked.len()) >= MAX_TRACKED {
            return;
        }
        let kind = match resource {
            "Script" | "Stylesheet" | "Document" => Kind::Part,
            "XHR" | "Fetch" if !self.asked.insert(self.hasher.hash_one(url.split('?').next())) => Kind::Poll,
            "XHR" | "Fetch" | "EventSource" | "WebSocket" => Kind::Data,
            "Image" | "Font" if self.for_screenshot => Kind::Data,
            _ => return,
        };
        self.polls |= kind == Kind::Poll;
        self.changes += 1;
        self.pending.insert(id, Pending { kind, since: Instant::now() });
    }

    pub fn end(&mut self, id: &str) {
        if let Some(ended) = self.pending.remove(id) {
            self.changes += 1;
            self.answers += u64::from(ended.kind != Kind::Poll);
        }
    }

    /// A new document starts with a clean slate.
    pub fn reset(&mut self) {
        *self = Traffic { for_screenshot: self.for_screenshot, ..Traffic::default() };
    }
}
