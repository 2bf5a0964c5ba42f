//! Keys, limits, the ledger and stored payloads. It never knows fetching.
//!
//! A call is [authenticated](Accounts::authenticate), [admitted](Accounts::admit) and then
//! [settled](Ticket::settle). The rules are in `meter`, which does no I/O. `books` applies them in memory
//! on SQLite, which serves one node, and under a row lock on PostgreSQL, which serves many.

mod account;
mod books;
mod clock;
mod error;
mod identity;
mod keys;
mod meter;
pub mod oauth;
mod payloads;
mod prices;
mod reports;
mod store;
mod terms;
mod ticket;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

pub use account::{Account, AccountChange, AccountId, OWNER};
use books::Books;
pub use books::RECENT_CALLS;
pub use clock::Clock;
pub use error::{AuthError, Error, Refusal};
use identity::Identities;
pub use identity::Identity;
pub use keys::{IssuedKey, Key, NewKey, OwnerKeys};
pub use payloads::{Payload, Payloads};
pub use prices::{Operation, Prices, Service};
pub use reports::{Audit, Page, RecentCall, Usage};
pub use store::{Location, move_to_postgres};
use store::{Store, sql};
pub use terms::{Feature, Limits};
pub use ticket::{Admission, Outcome, Quota, Receipt, Ticket};

/// What the process that opens the store will do with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Admits calls. A SQLite file takes one server at a time.
    Server,
    /// Manages accounts and keys, beside a running server or without one.
    Command,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub store: Location,
    pub prices: Prices,
    pub clock: Clock,
    /// Where payloads are kept beside a SQLite store. PostgreSQL keeps them itself.
    pub payloads_dir: PathBuf,
    pub role: Role,
}

/// A handle on the store, cheap to clone.
#[derive(Clone)]
pub struct Accounts(Arc<Shared>);

struct Shared {
    store: Store,
    clock: Clock,
    prices: Prices,
    identities: Identities,
    /// Absent in a command, which admits no calls.
    books: Option<Books>,
    payloads: Payloads,
}

impl Accounts {
    /// Opens the store, creating or migrating it as needed.
    pub async fn open(options: Options) -> Result<Self, Error> {
        let Options { store: location, prices, clock, payloads_dir, role } = options;
        let store = Store::open(&location, role).await?;
        let payloads = match location {
            Location::Sqlite(_) => Payloads::in_folder(payloads_dir),
            Location::Postgres(_) => Payloads::in_table(store.clone()),
        }
        .with_clock(clock.clone());
        let mut books = None;
        if role == Role::Server {
            payloads.keep_tidy();
            books = Some(Books::start(store.apart()?, clock.clone(), prices));
        }
        let identities = Identities::default();
        Ok(Self(Arc::new(Shared { store, clock, prices, identities, books, payloads })))
    }

    pub fn payloads(&self) -> Payloads {
        self.0.payloads.clone()
    }

    pub fn prices(&self) -> Prices {
        self.0.prices
    }

    pub fn clock(&self) -> &Clock {
        &self.0.clock
    }

    /// Succeeds if the store answers, and has not stopped taking charges.
    pub async fn ping(&self) -> Result<(), Error> {
        if let Some(books) = &self.0.books {
            books.check().await?;
        }
        self.store().query(sql!("SELECT revision FROM meta")).await.map(drop)
    }

    /// Stores what is still in memory and refuses further calls.
    pub async fn close(&self) {
        if let Some(books) = &self.0.books {
            books.close().await;
        }
        self.store().resign();
    }

    fn store(&self) -> &Store {
        &self.0.store
    }
}
