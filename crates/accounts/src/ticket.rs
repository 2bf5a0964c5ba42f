//! An admitted call, from its first hold to its charge.

use std::sync::Arc;

use uuid::Uuid;

use crate::books::{Books, Call, Ending};
use crate::meter::{CallId, Request};
use crate::{AccountId, Accounts, Identity, Operation, Refusal, Service};

/// The list of recent calls keeps this many bytes of a target.
const MAX_TARGET: usize = 512;

#[derive(Clone, Debug)]
pub struct Admission {
    pub service: Service,
    /// The operation to hold credit for. `None` is reading on in a stored result, which has no charge and no
    /// daily count, even with an empty balance.
    pub first: Option<Operation>,
    pub request_id: Uuid,
    /// Scheme, host and path, for the list of recent calls. Never a query string or a password.
    pub target: String,
}

/// Use and limits, counting the call in question. A limit of 0 means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quota {
    pub concurrency: u64,
    pub rpm: u64,
    pub max_concurrency: u64,
    pub max_rpm: u64,
    /// Seconds until the per-minute limit has room for one call more than now.
    pub reset_after: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A result, got by this operation.
    Delivered(Operation),
    /// A success that found nothing.
    Empty,
    /// Delivered more of a stored result, which is free.
    ReadOn,
    /// A failure with this error code.
    Failed(&'static str),
}

impl Outcome {
    pub(crate) const CANCELLED: Self = Self::Failed("cancelled");
    pub(crate) const STORE_FAILED: Self = Self::Failed("service_unavailable");

    /// `ok`, `empty`, `cancelled` or the error code.
    pub fn code(self) -> &'static str {
        match self {
            Self::Delivered(_) | Self::ReadOn => "ok",
            Self::Empty => "empty",
            Self::Failed(code) => code,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// Credits taken from the balance; `None` when the account is unmetered.
    pub credits: Option<u64>,
    /// One of the month's free calls paid.
    pub free_call: bool,
}

/// An admitted call. Dropping it releases all that it holds and records a cancelled call.
#[must_use]
pub struct Ticket {
    books: Books,
    account: AccountId,
    id: CallId,
    quota: Quota,
    metered: bool,
    state: State,
}

enum State {
    /// The books may have admitted the call without the caller knowing yet.
    Asking,
    Running(Call),
    Ended,
}

impl Accounts {
    /// Applies the limits and takes the first hold in one step. A refused call uses up nothing.
    pub async fn admit(&self, identity: &Arc<Identity>, admission: Admission) -> Result<Ticket, Refusal> {
        let Admission { service, first, request_id, mut target } = admission;
        let books = self.0.books.clone().ok_or(Refusal::Unavailable)?;
        let (account, id) = (identity.account_id(), books.new_call());
        let mut ticket =
            Ticket { books, account, id, quota: Quota::default(), metered: false, state: State::Asking };
        let request = Request { service, first, key_rate: identity.key_rate() };
        let admitted = ticket.books.admit(account, id, request).await;
        // After a refusal by the rules there is nothing to release.
        if admitted.is_err_and(|refusal| refusal != Refusal::Unavailable) {
            ticket.state = State::Ended;
        }
        (ticket.quota, ticket.metered) = admitted?;
        target.truncate(target.floor_char_boundary(MAX_TARGET));
        let started = self.clock().millis();
        ticket.state =
            State::Running(Call { identity: identity.clone(), service, request_id, target, started });
        Ok(ticket)
    }
}

impl Ticket {
    pub fn quota(&self) -> Quota {
        self.quota
    }

    /// Raises the hold so that it also covers `operation`. After a refusal the ticket is as it was.
    pub async fn hold(&self, operation: Operation) -> Result<(), Refusal> {
        self.books.raise(self.account, self.id, operation).await
    }

    /// Ends the call. A charge is in the store when this returns; if it fails, nothing is charged.
    pub async fn settle(mut self, outcome: Outcome) -> Result<Receipt, Refusal> {
        let ending = self.end(outcome).ok_or(Refusal::Unavailable)?;
        let charge = self.books.settle(ending).await?;
        Ok(Receipt {
            credits: self.metered.then(|| charge.map_or(0, |charge| charge.credits)),
            free_call: charge.is_some_and(|charge| charge.free_call.is_some()),
        })
    }

    fn end(&mut self, outcome: Outcome) -> Option<Ending> {
        let call = match std::mem::replace(&mut self.state, State::Ended) {
            State::Asking => None,
            State::Running(call) => Some(call),
            State::Ended => return None,
        };
        Some(Ending { account: self.account, id: self.id, call, outcome })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if let Some(ending) = self.end(Outcome::CANCELLED) {
            self.books.release(ending);
        }
    }
}

impl std::fmt::Debug for Ticket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ticket").field("account", &self.account).field("quota", &self.quota).finish()
    }
}
