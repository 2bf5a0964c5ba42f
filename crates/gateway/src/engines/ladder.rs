//! `foura_auto`: the cheapest way that delivers the page, climbing only where that can help.

use std::collections::VecDeque;
use std::time::Duration;

use accounts::Operation;
use contract::{Action, Call, Code, Failure, Ladder, Page, Source, Stage, Visit};
use http::Method;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::rotation::rotate;
use super::{Attempt, Fetched, Way, browser, exits, request};
use crate::judge::{kind_of, text_of};
use crate::pipeline::Context;
use crate::{Caller, Gateway, admission};

/// A render that has another rung after it leaves that one some time.
const RENDER_TIMEOUT: Duration = Duration::from_secs(30);
/// Only a dead exit or a plain refusal earns another.
const RENDER_EXITS: usize = 3;
/// A page that is smaller, and names another in its `Refresh` header, has nothing else to say.
const FORWARDING_PAGE_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rung {
    Direct,
    Proxy,
    Browser,
    BrowserThroughProxy,
}

impl Rung {
    fn renders(self) -> bool {
        matches!(self, Rung::Browser | Rung::BrowserThroughProxy)
    }

    fn is_proxied(self) -> bool {
        matches!(self, Rung::Proxy | Rung::BrowserThroughProxy)
    }

    fn name(self) -> &'static str {
        match self {
            Rung::Direct => "probe",
            Rung::Proxy => "proxy",
            Rung::Browser | Rung::BrowserThroughProxy => "browser",
        }
    }

    fn uses(self) -> &'static [Operation] {
        match self {
            Rung::Direct => &[Operation::Single],
            Rung::Proxy => &[Operation::Proxy],
            Rung::Browser => &[Operation::Browser],
            Rung::BrowserThroughProxy => &[Operation::Browser, Operation::Proxy],
        }
    }
}

/// The rungs that this caller may use for this request, lowest first.
fn rungs(gateway: &Gateway, caller: &Caller, call: &Call, ladder: &Ladder) -> VecDeque<Rung> {
    let forwards = gateway.upstream.is_some();
    let has_pool = gateway.pool.is_some() && !forwards;
    let forced =
        call.exit.is_some() || ladder.force_proxy.unwrap_or(has_pool && caller.may_use(Operation::Proxy));
    let is_plain_get = call.request.method == Method::GET && call.request.body.is_none();
    let fits = |rung: &Rung| {
        (if rung.is_proxied() { has_pool || forwards || forced } else { !forced })
            && (is_plain_get || !rung.renders())
            && rung.uses().iter().all(|operation| caller.may_use(*operation))
    };
    [Rung::Direct, Rung::Proxy, Rung::Browser, Rung::BrowserThroughProxy].into_iter().filter(fits).collect()
}

pub fn least_operation(
    gateway: &Gateway,
    caller: &Caller,
    call: &Call,
    ladder: &Ladder,
) -> Option<Operation> {
    rungs(gateway, caller, call, ladder).front().map(|rung| rung.uses()[0])
}

pub async fn climb(context: &mut Context<'_>, ladder: &Ladder) -> Result<Fetched, Failure> {
    let Context { gateway, caller, call, .. } = *context;
    let mut rungs = rungs(gateway, caller, call, ladder);
    let lowest = rungs.front().copied();
    let place = (
        caller.account().to_owned(),
        call.request.url[url::Position::BeforeHost..url::Position::AfterPort].to_owned(),
    );
    let known = gateway.routes.recall(&place).filter(|known| rungs.contains(&known.rung));
    if let Some(known) = &known {
        rungs.retain(|rung| *rung != known.rung);
        rungs.push_front(known.rung);
    }

    let outcome =
        try_rungs(context, ladder, rungs, known.as_ref().and_then(|known| known.exit.as_deref())).await;
    match outcome {
        Ok((mut fetched, rung)) => {
            let was_recalled = known.is_some_and(|known| known.rung == rung) && context.attempts.len() == 1;
            if Some(rung) == lowest {
                gateway.routes.forget(&place);
            } else if !was_recalled && call.exit.is_none() {
                gateway.routes.remember(place, rung, fetched.exit.clone());
            }
            let met_check = context.attempts.iter().any(|attempt| attempt.defense.is_some());
            let solved = fetched.page.passed_defense.is_some() || (met_check && rung.renders());
            let meta = meta(&context.attempts, if was_recalled { "cache" } else { rung.name() }, solved);
            fetched.fields.insert("meta".to_owned(), meta);
            Ok(fetched)
        }
        Err(failure) => Err(failure
            .with("attempts", context.attempts.len())
            .with("meta", meta(&context.attempts, "fail", false))),
    }
}

async fn try_rungs(
    context: &mut Context<'_>,
    ladder: &Ladder,
    mut rungs: VecDeque<Rung>,
    known_exit: Option<&str>,
) -> Result<(Fetched, Rung), Failure> {
    // A page that needs its scripts run is still the answer if no browser can be had.
    let mut shell: Option<(Fetched, Rung)> = None;
    let mut failure: Option<Failure> = None;
    while let Some(rung) = rungs.pop_front().filter(|_| Instant::now() < context.deadline) {
        let is_last = rungs.is_empty();
        let mut failed = match step(context, ladder, rung, known_exit, is_last).await {
            Ok(fetched) if !rung.renders() && is_shell(&fetched.page) => {
                rungs.retain(|next| next.renders() && (next.is_proxied() || !rung.is_proxied()));
                shell = Some((fetched, rung));
                continue;
            }
            Ok(fetched) => return Ok((fetched, rung)),
            Err(failed) => failed,
        };
        if failed.stage == Stage::Sent && !context.call.request.method.is_idempotent() {
            return Err(failed);
        }
        if is_closed(&failed) {
            // The browser would only meet the same dead proxies.
            rungs.retain(|next| failed.source != Source::Proxy || next.is_proxied() != rung.is_proxied());
            if failed.code == Code::NoEligibleProxy {
                failed = failed.hint("Set forceProxy: false to fetch without a proxy.");
            }
            // What the site said outranks a way that was closed, unless waiting could open that way.
            if failure.is_none() || failed.next.action == Action::Wait {
                failure = Some(failed);
            }
        } else if another_way_may_help(&failed) {
            failure = Some(failed);
        } else {
            return Err(failed);
        }
    }
    match (shell, failure) {
        (Some(shell), None) => Ok(shell),
        (Some(shell), Some(failure)) if is_closed(&failure) && failure.next.action != Action::Wait => {
            Ok(shell)
        }
        (_, Some(failure)) => Err(failure),
        (None, None) if Instant::now() < context.deadline => Err(admission::disabled()),
        (None, None) => {
            Err(Failure::new(Code::UpstreamError, Source::Gateway, "Timeout: the call ran out of time."))
        }
    }
}

async fn step(
    context: &mut Context<'_>,
    ladder: &Ladder,
    rung: Rung,
    known_exit: Option<&str>,
    is_last: bool,
) -> Result<Fetched, Failure> {
    if let Some(upstream) = &context.gateway.upstream {
        return Box::pin(upstream.rung(context, rung.uses())).await;
    }
    match rung {
        Rung::Direct => {
            context.admitted.hold(Operation::Single).await?;
            request(context, &Way::DIRECT).await
        }
        Rung::Proxy => rotate(context, &ladder.rotation).await.map(|(fetched, _)| fetched),
        Rung::Browser => render(context, &Way::DIRECT, is_last).await,
        Rung::BrowserThroughProxy => render_through_exits(context, ladder, known_exit).await,
    }
}

async fn render(context: &mut Context<'_>, way: &Way, is_last: bool) -> Result<Fetched, Failure> {
    let Context { gateway, caller, call, .. } = *context;
    context.admitted.hold(way.price(gateway, caller, Operation::Browser)?).await?;
    let left = context.deadline.saturating_duration_since(Instant::now());
    let visit =
        Visit::of(&call.request, &call.reading, if is_last { left } else { left.min(RENDER_TIMEOUT) });
    let rendered = browser::render(context, &visit, way).await;
    // Finding that there is no browser is no attempt on the site.
    if rendered.as_ref().is_err_and(|failure| failure.code == Code::ServiceDisabled) {
        context.attempts.pop();
    }
    rendered
}

async fn render_through_exits(
    context: &mut Context<'_>,
    ladder: &Ladder,
    known_exit: Option<&str>,
) -> Result<Fetched, Failure> {
    let pool = exits::pool(context.gateway)?;
    let ignored = exits::ignored(pool, &ladder.rotation);
    let find = |id: &str| pool.selector().find(id).cloned();
    // Only the caller's own word leads to a premium exit, and its price.
    let remembered = || known_exit.and_then(find).filter(|exit| !exit.premium);
    let known = context.call.exit.as_deref().and_then(find).or_else(remembered);
    let mut next = known.filter(|exit| !ignored.contains(&exit.key) && context.attempts.is_empty());
    let mut failure =
        Failure::new(Code::NoEligibleProxy, Source::Caller, "No exit of the pool fits the call.");
    let refused_plainly =
        |attempt: &Attempt| attempt.code == Some(Code::Forbidden) && attempt.defense.is_none();
    for _ in 0..RENDER_EXITS {
        let Some(exit) = next.take().or_else(|| exits::for_browser(context)) else { break };
        let was_refused = context.attempts.iter().any(|attempt| {
            refused_plainly(attempt) && attempt.exit.as_ref().is_some_and(|own| own.key == exit.key)
        });
        let failed = match render(context, &Way::through(exit), true).await {
            Ok(fetched) => return Ok(fetched),
            Err(failed) => failed,
        };
        let blames_exit = failed.source == Source::Proxy
            || (failed.code == Code::Forbidden && failed.defense.is_none() && !was_refused);
        if failed.page.is_some() || failure.page.is_none() || !blames_exit {
            failure = failed;
        }
        if !blames_exit || Instant::now() >= context.deadline {
            break;
        }
    }
    Err(failure)
}

fn is_shell(page: &Page) -> bool {
    let forwards = page.response.header("refresh").is_some_and(|refresh| refresh.contains([';', ',']));
    page.status() == 200
        && ((forwards && page.body.len() < FORWARDING_PAGE_BYTES)
            || (kind_of(page) == page::Kind::Html && page::needs_scripts(&text_of(page))))
}

/// The rung could not be used, so the site has said nothing about it.
fn is_closed(failure: &Failure) -> bool {
    matches!(failure.code, Code::ServiceDisabled | Code::BalanceRequired | Code::NoEligibleProxy)
        || failure.source == Source::Proxy
}

/// An API that refuses means it, and a browser would add nothing to its JSON.
fn another_way_may_help(failure: &Failure) -> bool {
    let is_json = failure.page.as_ref().is_some_and(|page| kind_of(page) == page::Kind::Json);
    matches!(failure.code, Code::Forbidden | Code::ValidationFailed) && !is_json
}

fn meta(attempts: &[Attempt], rung: &str, solved: bool) -> Value {
    let entry = |attempt: &Attempt| {
        let rung = match (attempt.in_browser, attempt.proxied) {
            (true, _) => Rung::Browser,
            (false, true) => Rung::Proxy,
            (false, false) => Rung::Direct,
        };
        let outcome = attempt.code.map_or("ok", Code::as_str);
        let mut entry =
            json!({"rung": rung.name(), "outcome": outcome, "ms": attempt.took.as_millis() as u64});
        if let Some(status) = attempt.status {
            entry["status"] = status.into();
        }
        if let Some(exit) = &attempt.exit {
            entry["proxy"] = exit.id.as_str().into();
        }
        entry
    };
    let trace: Value = attempts.iter().map(entry).collect();
    json!({"rung": rung, "solved": solved, "attempts": attempts.len(), "credits": 0, "trace": trace})
}
