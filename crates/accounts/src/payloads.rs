//! Bodies kept for an hour, for cursors and offloaded results. Only their owner can read them.

mod folder;
mod table;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use threads::Threads;
use uuid::Uuid;

use crate::identity::hash;
use crate::store::Store;
use crate::{Clock, Error};

const LIFE_MS: i64 = 3_600_000;
const SWEEP_EVERY: Duration = Duration::from_secs(60);
const DEFAULT_CAP: u64 = 1 << 30;
/// The least that a payload counts as, which bounds their number too.
const MIN_SIZE: u64 = 4096;

static FILES: Threads = Threads::new("payloads", 4);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload {
    /// The caller's own metadata.
    pub header: Bytes,
    pub body: Bytes,
}

impl Payload {
    fn size(&self) -> u64 {
        ((self.header.len() + self.body.len()) as u64).max(MIN_SIZE)
    }
}

/// A payload with what is kept about it.
struct Filed {
    id: Uuid,
    owner: [u8; 32],
    created_at: i64,
    payload: Payload,
}

#[derive(Clone)]
enum Shelf {
    Folder(PathBuf),
    Table(Store),
}

/// A handle on stored payloads, cheap to clone. Past the size cap, the oldest go first.
#[derive(Clone)]
pub struct Payloads(Arc<Shared>);

struct Shared {
    shelf: Shelf,
    clock: Clock,
    cap: u64,
    since_sweep: Mutex<SinceSweep>,
}

#[derive(Default)]
struct SinceSweep {
    at: Option<i64>,
    added: u64,
}

impl Payloads {
    /// Touches nothing until first used. Several processes may share the folder.
    pub fn in_folder(folder: PathBuf) -> Self {
        Self::new(Shelf::Folder(folder), Clock::system(), DEFAULT_CAP)
    }

    pub(crate) fn in_table(store: Store) -> Self {
        Self::new(Shelf::Table(store.patient()), Clock::system(), DEFAULT_CAP)
    }

    pub fn with_clock(&self, clock: Clock) -> Self {
        Self::new(self.0.shelf.clone(), clock, self.0.cap)
    }

    /// Sets the most bytes kept in all, in place of 1 GiB, which a test could not fill.
    pub fn with_cap(&self, bytes: u64) -> Self {
        Self::new(self.0.shelf.clone(), self.0.clock.clone(), bytes)
    }

    fn new(shelf: Shelf, clock: Clock, cap: u64) -> Self {
        Self(Arc::new(Shared { shelf, clock, cap, since_sweep: Mutex::default() }))
    }

    pub async fn put(&self, owner: &str, header: &[u8], body: Bytes) -> Result<Uuid, Error> {
        let payload = Payload { header: Bytes::copy_from_slice(header), body };
        let (size, cap, now) = (payload.size(), self.0.cap, self.0.clock.millis());
        // Each sweep leaves this much room, which is used up before the next.
        let room = (cap / 16).max(size);
        if size > cap {
            return Err(Error::Invalid(format!(
                "a body of {size} bytes exceeds the {cap} that can be stored"
            )));
        }
        let sweep_due = {
            let mut since = self.0.since_sweep.lock();
            since.added += size;
            let due = since.added > cap / 16
                || since.at.is_none_or(|at| at.abs_diff(now) > SWEEP_EVERY.as_millis() as u64);
            if due {
                *since = SinceSweep { at: Some(now), added: size };
            }
            due
        };
        if sweep_due {
            self.sweep(cap - room).await?;
        }
        let id = Uuid::new_v4();
        let filed = Filed { id, owner: hash(owner), created_at: now, payload };
        match self.0.shelf.clone() {
            Shelf::Folder(path) => FILES.run(move || folder::put(&path, &filed)).await??,
            Shelf::Table(store) => table::put(&store, filed).await?,
        }
        Ok(id)
    }

    /// Gives nothing for an id that is unknown, expired or someone else's.
    pub async fn get(&self, owner: &str, id: Uuid) -> Result<Option<Payload>, Error> {
        let (owner, expired_at) = (hash(owner), self.0.clock.millis() - LIFE_MS);
        match self.0.shelf.clone() {
            Shelf::Folder(path) => FILES.run(move || folder::get(&path, id, owner, expired_at)).await?,
            Shelf::Table(store) => table::get(&store, id, owner, expired_at).await,
        }
    }

    /// Removes expired payloads even while no new ones come, for as long as a handle lives.
    pub(crate) fn keep_tidy(&self) {
        let shared = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(SWEEP_EVERY).await;
                let Some(payloads) = shared.upgrade().map(Self) else { return };
                if let Err(error) = payloads.sweep(payloads.0.cap).await {
                    tracing::warn!(%error, "expired payloads could not be removed");
                }
            }
        });
    }

    /// Removes what has expired, and all but the newest `keep` bytes.
    async fn sweep(&self, keep: u64) -> Result<(), Error> {
        let expired_at = self.0.clock.millis() - LIFE_MS;
        match self.0.shelf.clone() {
            Shelf::Folder(path) => FILES.run(move || folder::sweep(&path, expired_at, keep)).await?,
            Shelf::Table(store) => table::sweep(&store, expired_at, keep).await,
        }
    }
}
