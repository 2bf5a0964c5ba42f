//! One way to talk to SQLite and PostgreSQL, so that a statement is written once for both.
//!
//! Write parameters as `$1`, `$2`. Columns are `BIGINT` (also for flags, and for times as milliseconds
//! since 1970), `TEXT` or `BYTEA`. Wrap a sum in `CAST(… AS BIGINT)`.

mod postgres;
mod schema;
mod sqlite;
mod tls;
mod transfer;
mod value;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use postgres::Postgres;
pub(crate) use schema::Migration;
use sqlite::Sqlite;
pub use transfer::move_to_postgres;
pub(crate) use value::{Row, Rows, Statement, Value, insert_rows, sql, values};

use crate::{Error, Role};

/// How long the store may take to answer before a call is refused.
const PROMPT: Duration = Duration::from_secs(3);
/// For migrations and payloads of many megabytes.
const PATIENT: Duration = Duration::from_secs(30);

#[derive(Clone, PartialEq, Eq)]
pub enum Location {
    /// The path of the file.
    Sqlite(PathBuf),
    /// A connection URL.
    Postgres(String),
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Leaves the URL out, since it may hold a password.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(f, "SQLite at {}", path.display()),
            Self::Postgres(_) => f.write_str("PostgreSQL"),
        }
    }
}

/// When a commit must have reached the disk. Either way it outlives this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Durability {
    Now,
    Soon,
}

#[derive(Clone)]
pub(crate) struct Store {
    engine: Arc<Engine>,
    patience: Duration,
}

enum Engine {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

impl Store {
    pub async fn open(location: &Location, role: Role) -> Result<Self, Error> {
        let engine = match location {
            Location::Sqlite(path) => Engine::Sqlite(Sqlite::open(path.clone(), role).await?),
            Location::Postgres(url) => Engine::Postgres(Postgres::open(url)?),
        };
        let store = Self { engine: Arc::new(engine), patience: PROMPT };
        schema::migrate(&store.patient()).await?;
        Ok(store)
    }

    /// The same store, for work that may take long.
    pub fn patient(&self) -> Self {
        self.waiting(PATIENT)
    }

    pub fn waiting(&self, patience: Duration) -> Self {
        Self { engine: self.engine.clone(), patience }
    }

    /// The same store, for work that must not wait for a connection behind payloads and reports.
    pub fn apart(&self) -> Result<Self, Error> {
        Ok(match &*self.engine {
            Engine::Sqlite(_) => self.clone(),
            Engine::Postgres(postgres) => {
                Self { engine: Arc::new(Engine::Postgres(postgres.apart()?)), ..*self }
            }
        })
    }

    /// Whether other nodes may be serving from this store.
    pub fn is_shared(&self) -> bool {
        matches!(*self.engine, Engine::Postgres(_))
    }

    /// Lets another server take a SQLite file over.
    pub fn resign(&self) {
        if let Engine::Sqlite(sqlite) = &*self.engine {
            sqlite.resign();
        }
    }

    /// Runs a statement that only reads.
    pub async fn query(&self, statement: Statement) -> Result<Rows, Error> {
        match &*self.engine {
            Engine::Sqlite(sqlite) => sqlite.query(statement).await,
            Engine::Postgres(postgres) => postgres.query(statement, self.patience).await,
        }
    }

    /// Runs one statement that writes. It may have a `RETURNING` clause.
    pub async fn execute(&self, statement: Statement) -> Result<Rows, Error> {
        Ok(self.begin().await?.commit_with(vec![statement], Durability::Now).await?.pop().unwrap_or_default())
    }

    /// Runs all of the statements or none, in one round trip.
    pub async fn write(&self, statements: Vec<Statement>, durability: Durability) -> Result<(), Error> {
        self.begin().await?.commit_with(statements, durability).await.map(drop)
    }

    /// On SQLite a transaction excludes every other writer, so keep it short and start no second one
    /// inside it. On PostgreSQL it is `READ COMMITTED`: claim a row with `UPDATE … WHERE … RETURNING`.
    pub async fn begin(&self) -> Result<Transaction, Error> {
        Ok(match &*self.engine {
            Engine::Sqlite(sqlite) => Transaction::Sqlite(sqlite.begin().await),
            Engine::Postgres(postgres) => {
                Transaction::Postgres(Box::new(postgres.begin(self.patience).await?))
            }
        })
    }
}

/// Rolls back when dropped. After an error it can only be dropped.
pub(crate) enum Transaction {
    Sqlite(sqlite::Transaction),
    Postgres(Box<postgres::Transaction>),
}

impl Transaction {
    pub async fn query(&mut self, statement: Statement) -> Result<Rows, Error> {
        Ok(self.run(vec![statement]).await?.pop().unwrap_or_default())
    }

    /// Runs the statements in order, in one round trip.
    pub async fn run(&mut self, statements: Vec<Statement>) -> Result<Vec<Rows>, Error> {
        self.send(statements, None).await
    }

    pub async fn commit(self) -> Result<(), Error> {
        self.commit_with(Vec::new(), Durability::Now).await.map(drop)
    }

    /// Runs the last statements and commits, in one round trip.
    pub async fn commit_with(
        mut self,
        statements: Vec<Statement>,
        durability: Durability,
    ) -> Result<Vec<Rows>, Error> {
        self.send(statements, Some(durability)).await
    }

    async fn send(
        &mut self,
        statements: Vec<Statement>,
        commit: Option<Durability>,
    ) -> Result<Vec<Rows>, Error> {
        match self {
            Self::Sqlite(transaction) => transaction.send(statements, commit).await,
            Self::Postgres(transaction) => transaction.send(statements, commit).await,
        }
    }
}

/// Creates a folder, and any missing above it, that only this user can enter.
pub(crate) fn create_private_folder(path: &std::path::Path) -> Result<(), Error> {
    use std::os::unix::fs::DirBuilderExt;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::file(path))
}

/// Options for writing a file that only this user can read.
pub(crate) fn private_file() -> std::fs::OpenOptions {
    use std::os::unix::fs::OpenOptionsExt;
    let mut options = std::fs::File::options();
    options.write(true).mode(0o600);
    options
}
