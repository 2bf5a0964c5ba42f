//! Where the meters live: in this process on SQLite, in the database on PostgreSQL.

mod cluster;
mod journal;
mod node;
mod single;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use cluster::Cluster;
pub use journal::RECENT_CALLS;
pub(crate) use journal::{Call, Ending};
pub(crate) use node::held_by_nodes;
use parking_lot::Mutex;
use single::Single;
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use crate::meter::{CallId, Charge, Meter, Request};
use crate::store::{Store, sql};
use crate::{AccountId, Clock, Error, Operation, Prices, Quota, Refusal};

#[derive(Clone)]
pub(crate) struct Books(Arc<Handle>);

struct Handle {
    keeper: Keeper,
    calls: AtomicU64,
    writer: Mutex<Option<JoinHandle<()>>>,
}

enum Keeper {
    Single(Arc<Single>),
    Cluster(Arc<Cluster>),
}

/// What both keepers and their writing tasks work with.
struct Desk {
    store: Store,
    clock: Clock,
    prices: Prices,
    /// Tells the writing task that there is work.
    wake: Notify,
    /// The last commit failed.
    is_failing: AtomicBool,
}

impl Books {
    pub fn start(store: Store, clock: Clock, prices: Prices) -> Self {
        let desk = Desk { store, clock, prices, wake: Notify::new(), is_failing: AtomicBool::new(false) };
        let (keeper, writer) = if desk.store.is_shared() {
            let cluster = Arc::new(Cluster::new(desk));
            (Keeper::Cluster(cluster.clone()), tokio::spawn(cluster.write()))
        } else {
            let single = Arc::new(Single::new(desk));
            (Keeper::Single(single.clone()), tokio::spawn(single.write()))
        };
        Self(Arc::new(Handle { keeper, calls: AtomicU64::new(0), writer: Mutex::new(Some(writer)) }))
    }

    pub fn new_call(&self) -> CallId {
        self.0.calls.fetch_add(1, Ordering::Relaxed)
    }

    /// Hands over an account as just read from the store, and shows `look` the freshest view of it.
    pub fn observe<T>(&self, account: AccountId, mut stored: Meter, look: impl FnOnce(&mut Meter) -> T) -> T {
        match &self.0.keeper {
            Keeper::Single(single) => single.observe(account, stored, look),
            Keeper::Cluster(_) => look(&mut stored),
        }
    }

    /// Also says whether the account is metered.
    pub async fn admit(
        &self,
        account: AccountId,
        call: CallId,
        request: Request,
    ) -> Result<(Quota, bool), Refusal> {
        self.apply(account, move |meter, prices, now| {
            Ok((meter.admit(call, request, prices, now)?, meter.terms.free_calls.is_some()))
        })
        .await
    }

    pub async fn raise(&self, account: AccountId, call: CallId, operation: Operation) -> Result<(), Refusal> {
        self.apply(account, move |meter, prices, now| meter.raise(call, operation, prices, now)).await
    }

    async fn apply<T: Send + 'static>(&self, account: AccountId, rule: impl Rule<T>) -> Result<T, Refusal> {
        match &self.0.keeper {
            Keeper::Single(single) => single.apply(account, rule).await,
            Keeper::Cluster(cluster) => cluster.apply(account, rule).await,
        }
    }

    pub async fn settle(&self, ending: Ending) -> Result<Option<Charge>, Refusal> {
        match &self.0.keeper {
            Keeper::Single(single) => single.settle(ending).await,
            Keeper::Cluster(cluster) => cluster.settle(ending).await,
        }
    }

    /// Ends a call that owes nothing, without waiting for the store.
    pub fn release(&self, ending: Ending) {
        match &self.0.keeper {
            Keeper::Single(single) => drop(single.end(ending)),
            Keeper::Cluster(cluster) => cluster.release(ending),
        }
    }

    /// Returns once the calls that have ended on this node show in the store's statistics.
    pub async fn flush(&self) {
        match &self.0.keeper {
            Keeper::Single(single) => single.flush().await,
            Keeper::Cluster(cluster) => cluster.flush().await,
        }
    }

    /// A full disk still reads, so after a failed commit only a write shows that the store is back.
    pub async fn check(&self) -> Result<(), Error> {
        let desk = match &self.0.keeper {
            Keeper::Single(single) => &single.desk,
            Keeper::Cluster(cluster) => &cluster.desk,
        };
        if desk.is_failing.load(Ordering::Relaxed) {
            desk.store.execute(sql!("UPDATE meta SET synced = synced + 1")).await?;
            desk.is_failing.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    pub async fn close(&self) {
        self.0.keeper.stop();
        let writer = self.0.writer.lock().take();
        if let Some(writer) = writer
            && let Err(error) = writer.await
        {
            tracing::error!(%error, "the ledger's writer ended early");
        }
    }
}

/// A step of the meter's rules. One that refuses has changed nothing, so it can be tried again.
trait Rule<T>: Fn(&mut Meter, &Prices, i64) -> Result<T, Refusal> + Send + Sync + 'static {}
impl<T, F: Fn(&mut Meter, &Prices, i64) -> Result<T, Refusal> + Send + Sync + 'static> Rule<T> for F {}

impl Keeper {
    fn stop(&self) {
        match self {
            Self::Single(single) => single.stop(),
            Self::Cluster(cluster) => cluster.stop(),
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.keeper.stop();
    }
}
