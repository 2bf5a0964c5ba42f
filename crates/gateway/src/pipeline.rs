//! The one path of every call, whichever door it came through.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use accounts::Outcome;
use contract::{Call, Code, Failure, Reply, Stage, Tool};
use futures_util::FutureExt;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use crate::admission::Admitted;
use crate::engines::{self, Attempt, Reach};
use crate::reply::{self, Draft};
use crate::upstream::relay::Exchange;
use crate::{Caller, Gateway, admission, advice, offload, shape};

/// Each engine keeps the deadline itself, since it knows best what to report. This is for one that fails to.
const ENGINE_GRACE: Duration = Duration::from_secs(2);

pub struct Answer {
    pub reply: Reply,
    pub request_id: Uuid,
    /// The account's use and limits, for a call that was admitted.
    pub quota: Option<accounts::Quota>,
}

/// An admitted call.
pub struct Context<'a> {
    pub gateway: &'a Gateway,
    pub caller: &'a Caller,
    pub call: &'a Call,
    pub admitted: Admitted<'a>,
    pub started: Instant,
    pub deadline: Instant,
    /// Every request or render that the call has made.
    pub attempts: Vec<Attempt>,
    /// For a call that came through `/api`.
    pub exchange: Option<&'a mut Exchange>,
    /// What the upstream API could still try, once it has reported a refusal.
    pub upstream_reach: Option<Reach>,
}

impl Gateway {
    /// Always answers. Dropping the future cancels the call and returns its slot and credit.
    pub fn call(&self, caller: &Caller, tool: Tool, arguments: Value) -> impl Future<Output = Answer> {
        self.call_in(None, caller, tool, arguments)
    }

    /// As `call`. In an exchange of `/api`, the page is not shaped.
    pub async fn call_in(
        &self,
        exchange: Option<&mut Exchange>,
        caller: &Caller,
        tool: Tool,
        arguments: Value,
    ) -> Answer {
        let (request_id, started) = (Uuid::new_v4(), Instant::now());
        let mut quota = None;
        let run = AssertUnwindSafe(self.run(exchange, caller, tool, arguments, request_id, &mut quota))
            .catch_unwind()
            .await;
        let outcome = run.unwrap_or_else(|panic| {
            let cause =
                panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
            tracing::error!(%request_id, cause, "a call panicked");
            Err(Failure::internal())
        });
        let reply = match outcome {
            Ok(draft) => reply::success(tool, draft, request_id),
            Err(failure) => reply::failure(tool, self.with_quota(failure, caller, quota), caller, request_id),
        };
        let (code, took) = (reply.failure.as_ref().map(|failure| failure.code), started.elapsed());
        self.metrics.observe(tool, code, took);
        let (account, code, ms) =
            (caller.account(), code.map_or("ok", Code::as_str), took.as_millis() as u64);
        tracing::info!(%request_id, account, tool = tool.service(), code, ms, "call");
        Answer { reply, request_id, quota }
    }

    /// Parse, admit, fetch and judge, shape, settle.
    async fn run(
        &self,
        exchange: Option<&mut Exchange>,
        caller: &Caller,
        tool: Tool,
        arguments: Value,
        request_id: Uuid,
        quota: &mut Option<accounts::Quota>,
    ) -> Result<Draft, Failure> {
        let started = Instant::now();
        admission::recognise(caller)?;
        let call = &mut Call::parse(tool, arguments)?;
        exchange.iter().for_each(|exchange| exchange.adapt(call));
        let call = &*call;
        let about_call = |failure| reply::about(call, failure);
        shape::check(&call.reading).map_err(about_call)?;

        let admitted = self.admit(caller, call, request_id).await.map_err(about_call)?;
        *quota = admitted.quota();
        let deadline = started + call.timeout();
        let mut context = Context {
            gateway: self,
            caller,
            call,
            admitted,
            started,
            deadline,
            attempts: Vec::new(),
            exchange,
            upstream_reach: None,
        };

        let delivered =
            deliver(&mut context).await.map_err(|failure| about_call(advice::advise(&context, failure)));

        let outcome = match &delivered {
            Ok(_) if call.reading.cursor.is_some() => Outcome::ReadOn,
            Ok(draft) => draft.charge.map_or(Outcome::Empty, Outcome::Delivered),
            Err(failure) => Outcome::Failed(failure.code.as_str()),
        };
        let was_unrepeatable = context.call.reading.cursor.is_none() && !call.request.method.is_idempotent();
        let credits = context.admitted.settle(outcome).await;
        let mut draft = delivered?;
        draft.credits = credits.map_err(|failure| match was_unrepeatable {
            true => advice::forbid_repeat(failure),
            false => failure,
        })?;
        draft.warnings.splice(0..0, call.warnings.iter().cloned());
        Ok(draft)
    }
}

async fn deliver(context: &mut Context<'_>) -> Result<Draft, Failure> {
    let mut draft = match &context.call.reading.cursor {
        Some(cursor) => shape::resume(context, cursor).await?,
        None => {
            let backstop = context.deadline + ENGINE_GRACE;
            let fetched = timeout_at(backstop, engines::fetch(context))
                .await
                .unwrap_or_else(|_| Err(engines::out_of_time().at(Stage::Sent)));
            Exchange::note(context, &fetched);
            let (draft, page) = reply::describe(context, fetched?);
            if let Some(exchange) = context.exchange.as_mut().filter(|exchange| exchange.is_relayed()) {
                return Ok(exchange.hand_over(page, draft));
            }
            shape::shape(context, page, draft).await.map_err(|failure| failure.at(Stage::Sent))?
        }
    };
    if let Some(next) = draft.needs_scripts.then(|| advice::for_shell(context, &draft)).flatten() {
        draft.fields.insert("next".to_owned(), serde_json::json!(next));
    }
    offload::offload(context, &mut draft).await;
    Ok(draft)
}
