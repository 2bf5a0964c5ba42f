//! `foura_auto`: the cheapest way that delivers the page, climbing only where that can help.

mod rung;
mod trace;

use std::collections::VecDeque;
use std::time::Duration;

use accounts::Operation;
use contract::{Action, Code, Failure, Ladder, Page, Source, Visit};
use rung::rungs;
pub use rung::{Rung, least_operation};
use tokio::time::Instant;
use trace::meta;

use super::rotation::rotate;
use super::{Attempt, Fetched, Way, browser, exits, request};
use crate::admission;
use crate::judge::{kind_of, text_of};
use crate::pipeline::Context;

/// A render that has another rung after it leaves that one some time.
const RENDER_TIMEOUT: Duration = Duration::from_secs(30);
/// Only a dead exit or a plain refusal earns another.
const RENDER_EXITS: usize = 3;
/// A page that is smaller, and names another in its `Refresh` header, has nothing else to say.
const FORWARDING_PAGE_BYTES: usize = 1024;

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
        if context.call.request.may_have_taken_effect(&failed) {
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
        (None, None) => Err(super::out_of_time()),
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
    let mut failure = exits::no_exit(fetch::pool::NoExit::NoneFits);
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
