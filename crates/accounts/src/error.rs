//! Why a command, a credential or a call is refused.

use std::io;
use std::path::PathBuf;

use tokio::task::JoinError;

use crate::Quota;

/// Why a management operation or the store failed. No message holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no account named {0:?}")]
    NoSuchAccount(String),
    #[error("there is no key with that id")]
    NoSuchKey,
    #[error("an account named {0:?} already exists")]
    AccountExists(String),
    /// The caller's input; the message says what to change.
    #[error("{0}")]
    Invalid(String),
    #[error(
        "another server is using {}; stop it, or share a PostgreSQL database through FETCHGATE_DATABASE_URL",
        .0.display()
    )]
    InUse(PathBuf),
    #[error("the store was written by a newer release (it has the migration {0:?}); upgrade Fetchgate")]
    NewerStore(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("the store is damaged ({0}); restore it from a backup, or move its files away to start afresh")]
    Damaged(String),
    #[error("the store failed: {0}")]
    Store(String),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AuthError {
    #[error("the API key is wrong or revoked")]
    UnknownKey,
    #[error("the token is wrong, revoked or expired")]
    InvalidToken,
    #[error("the app was disconnected")]
    AccessRevoked,
    #[error("the store did not answer")]
    Unavailable,
}

impl From<JoinError> for Error {
    fn from(panic: JoinError) -> Self {
        Self::Store(panic.to_string())
    }
}

impl From<Error> for AuthError {
    fn from(error: Error) -> Self {
        tracing::warn!(%error, "a credential could not be checked");
        Self::Unavailable
    }
}

/// Why a call may not run, or may not use an operation. Waits are in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("too many calls in the last minute")]
    RateLimited { retry_after: u64, quota: Quota },
    #[error("too many calls at once")]
    AtCapacity { retry_after: u64, quota: Quota },
    #[error("the day's calls are used up")]
    DailyLimit { retry_after: u64 },
    #[error("neither free calls nor the balance cover the call")]
    BalanceRequired,
    #[error("switched off for the account")]
    Disabled,
    #[error("the store did not answer")]
    Unavailable,
}
