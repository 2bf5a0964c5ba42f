//! Lets a call in, holds its price, and words each refusal.

use accounts::{Admission, AuthError, Operation, Outcome, Refusal, Service, Ticket};
use contract::{Call, Code, Failure, Quota, Source, Stage, Tool};
use tokio::sync::SemaphorePermit;
use uuid::Uuid;

use crate::{Caller, Gateway, engines};

/// Dropping it returns the slot and whatever credit is held.
pub struct Admitted<'a> {
    gateway: &'a Gateway,
    ticket: Option<Ticket>,
    _slot: SemaphorePermit<'a>,
}

pub fn service(tool: Tool) -> Service {
    match tool {
        Tool::Single => Service::Single,
        Tool::Proxy => Service::Proxy,
        Tool::Browser => Service::Browser,
        Tool::Auto => Service::Auto,
    }
}

pub fn recognise(caller: &Caller) -> Result<(), Failure> {
    match caller {
        Caller::Refused(AuthError::Unavailable) => Err(store_down()),
        Caller::Refused(_) => {
            Err(Failure::new(Code::AuthFailed, Source::Caller, "The API key is wrong or revoked.")
                .at(Stage::Admission))
        }
        _ => Ok(()),
    }
}

pub fn store_down() -> Failure {
    Failure::new(Code::ServiceUnavailable, Source::Gateway, "The store did not answer.")
        .retry_after(2)
        .at(Stage::Admission)
}

pub fn disabled() -> Failure {
    let message = "The call needs a tool that is switched off for this account.";
    Failure::new(Code::ServiceDisabled, Source::Gateway, message).at(Stage::Admission)
}

impl Gateway {
    pub(crate) async fn admit(
        &self,
        caller: &Caller,
        call: &Call,
        request_id: Uuid,
    ) -> Result<Admitted<'_>, Failure> {
        let slot = self.slots.try_acquire().map_err(|_| {
            let mut full =
                Failure::at_capacity("The gateway is handling all the calls it can.").at(Stage::Admission);
            let limit = self.max_calls as u64;
            full.quota = Some(Quota { concurrency: limit + 1, max_concurrency: limit, ..Quota::default() });
            full
        })?;
        let (Some(accounts), Some(identity)) = (&self.accounts, caller.identity()) else {
            return Ok(Admitted { gateway: self, ticket: None, _slot: slot });
        };
        let (first, target) = match call.reading.cursor {
            Some(_) => (None, ""),
            None => (
                Some(engines::least_operation(self, caller, call)?),
                &call.request.url[..url::Position::AfterPath],
            ),
        };
        let admission =
            Admission { service: service(call.tool), first, request_id, target: target.to_owned() };
        let ticket = accounts.admit(identity, admission).await;
        Ok(Admitted {
            gateway: self,
            ticket: Some(ticket.map_err(|refusal| self.refused(refusal))?),
            _slot: slot,
        })
    }

    /// Of two things that a call uses together, the one that it pays for.
    pub(crate) fn costlier(&self, a: Operation, b: Operation) -> Operation {
        let prices = self.accounts.as_ref().map(accounts::Accounts::prices).unwrap_or_default();
        std::cmp::max_by_key(a, b, |operation| (*operation == Operation::Premium, prices.of(*operation)))
    }

    fn refused(&self, refusal: Refusal) -> Failure {
        let refuse = |code, message| Failure::new(code, Source::Gateway, message).at(Stage::Admission);
        let limited = |code, message, seconds, quota| {
            let mut failure = refuse(code, message).retry_after(seconds);
            failure.quota = Some(public(quota));
            failure
        };
        match refusal {
            Refusal::RateLimited { retry_after, quota } => {
                limited(Code::RateLimited, "Too many calls in the last minute.", retry_after, quota)
            }
            Refusal::AtCapacity { retry_after, quota } => {
                limited(Code::AtCapacity, "Too many calls at once.", retry_after, quota)
            }
            Refusal::DailyLimit { retry_after } => {
                refuse(Code::DailyLimit, "The account's calls for today are used up.")
                    .retry_after(retry_after)
            }
            Refusal::BalanceRequired => {
                refuse(Code::BalanceRequired, "Neither free calls nor the balance cover this call.")
                    .with("account_url", self.account_url.clone())
            }
            Refusal::Disabled => disabled(),
            Refusal::Unavailable => store_down(),
        }
    }

    /// A queue or budget that is full knows nothing of the caller, so the figures are added here.
    pub(crate) fn with_quota(
        &self,
        mut failure: Failure,
        caller: &Caller,
        admitted: Option<accounts::Quota>,
    ) -> Failure {
        if failure.code == Code::AtCapacity && failure.quota.is_none() {
            let own = || Quota {
                concurrency: self.calls_in_flight() as u64 + 1,
                max_concurrency: self.max_calls as u64,
                max_rpm: caller.identity().map_or(0, |identity| identity.limits().rpm),
                rpm: 0,
            };
            failure.quota = Some(admitted.map_or_else(own, public));
        }
        failure
    }
}

fn public(quota: accounts::Quota) -> Quota {
    let accounts::Quota { concurrency, rpm, max_concurrency, max_rpm, .. } = quota;
    Quota { concurrency, rpm, max_concurrency, max_rpm }
}

impl Admitted<'_> {
    pub fn quota(&self) -> Option<accounts::Quota> {
        self.ticket.as_ref().map(Ticket::quota)
    }

    /// Raises the hold to cover `operation`, if the account may use it and can pay.
    pub async fn hold(&self, operation: Operation) -> Result<(), Failure> {
        match &self.ticket {
            Some(ticket) => ticket.hold(operation).await.map_err(|refusal| self.gateway.refused(refusal)),
            None => Ok(()),
        }
    }

    /// The credits charged, if the account is metered.
    pub async fn settle(self, outcome: Outcome) -> Result<Option<u64>, Failure> {
        match self.ticket {
            Some(ticket) => ticket
                .settle(outcome)
                .await
                .map(|receipt| receipt.credits)
                .map_err(|refusal| self.gateway.refused(refusal)),
            None => Ok(None),
        }
    }
}
