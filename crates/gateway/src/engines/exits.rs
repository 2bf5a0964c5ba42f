//! Which way a request leaves: direct, through the caller's own proxy, or through an exit of the pool.

use std::sync::Arc;

use accounts::Operation;
use contract::{Call, Code, Failure, Plan, Rotation, Source};
use egress::{Owner, Proxy, Route};
use fetch::pool::{Exit, NoExit, Pool, Verdict, Wanted};
use tokio::time::Instant;

use crate::pipeline::Context;
use crate::{Caller, Gateway, admission};

pub struct Way {
    pub route: Route,
    pub exit: Option<Arc<Exit>>,
}

/// An exit id is letters and digits; a proxy of the caller's has a port.
pub fn is_own_proxy(text: &str) -> bool {
    text.contains(':')
}

/// The proxy that the caller brought, if the tool takes one.
pub fn own_proxy(call: &Call) -> Result<Option<Proxy>, Failure> {
    let Some(text) = call.exit.as_deref().filter(|exit| is_own_proxy(exit)) else { return Ok(None) };
    if matches!(call.plan, Plan::Proxy(_) | Plan::Auto(_)) {
        return Err(Failure::bad_request("`session.proxy` must be an exit id that a reply returned."));
    }
    let unusable = |why| Failure::bad_request(format!("`proxy` is not usable: {why}."));
    Proxy::parse(text, Owner::Caller).map(Some).map_err(unusable)
}

pub fn class(exit: &Exit) -> &'static str {
    if exit.premium { "premium" } else { "standard" }
}

pub fn operation(exit: &Exit) -> Operation {
    if exit.premium { Operation::Premium } else { Operation::Proxy }
}

pub fn pool(gateway: &Gateway) -> Result<&Pool, Failure> {
    gateway.pool.as_deref().ok_or_else(|| {
        Failure::new(Code::NoEligibleProxy, Source::Gateway, "This gateway has no proxy pool.")
            .hint("Fetch without a proxy, or ask the operator to set FETCHGATE_PROXIES.")
    })
}

impl Way {
    pub const DIRECT: Way = Way { route: Route::Direct, exit: None };

    pub fn through(exit: Arc<Exit>) -> Way {
        Way { route: exit.route(), exit: Some(exit) }
    }

    /// The way that `proxy` or the session names.
    pub fn chosen(gateway: &Gateway, call: &Call) -> Result<Way, Failure> {
        if let Some(proxy) = own_proxy(call)? {
            return Ok(Way { route: Route::Via(Arc::new(proxy)), exit: None });
        }
        let Some(name) = &call.exit else { return Ok(Way::DIRECT) };
        let exit = pool(gateway)?.selector().find(name).cloned();
        exit.map(Way::through).ok_or_else(|| {
            Failure::new(Code::NoEligibleProxy, Source::Caller, "`proxy` names no exit of the pool.")
                .hint("Get a current exit id from foura_proxy, or pass a proxy URL.")
        })
    }

    /// What using `engine` this way is charged as.
    pub fn price(&self, gateway: &Gateway, caller: &Caller, engine: Operation) -> Result<Operation, Failure> {
        match self.exit.as_deref().map(operation) {
            Some(exit) if !caller.may_use(exit) => Err(admission::disabled()),
            Some(exit) => Ok(gateway.costlier(engine, exit)),
            None => Ok(engine),
        }
    }
}

pub fn host<'a>(context: &Context<'a>) -> &'a str {
    context.call.request.url.host_str().unwrap_or_default()
}

pub fn report(context: &Context, exit: &Exit, verdict: Verdict) {
    if let Some(pool) = &context.gateway.pool {
        pool.selector().report(exit, host(context), verdict, Instant::now());
    }
}

pub fn ignored(pool: &Pool, rotation: &Rotation) -> Vec<u64> {
    let selector = pool.selector();
    rotation.ignore.iter().filter_map(|name| selector.find(name)).map(|exit| exit.key).collect()
}

/// The exit most likely to get a browser in: one that met a bot check rather than a plain refusal,
/// else one that this call has not tried, else any that reached the site.
pub fn for_browser(context: &Context) -> Option<Arc<Exit>> {
    let pool = context.gateway.pool.as_deref()?;
    let (mut skip, countries) = match &context.call.plan {
        Plan::Proxy(rotation) => (ignored(pool, rotation), &rotation.countries[..]),
        Plan::Auto(ladder) => (ignored(pool, &ladder.rotation), &[][..]),
        _ => (Vec::new(), &[][..]),
    };
    let tried =
        || context.attempts.iter().rev().filter_map(|attempt| Some((attempt, attempt.exit.as_ref()?)));
    let unrendered =
        || tried().filter(|(_, exit)| !tried().any(|(other, same)| other.in_browser && same.key == exit.key));
    let promising = unrendered().find(|(attempt, _)| {
        attempt.defense.is_some()
            || (attempt.status.is_some() && matches!(attempt.code, None | Some(Code::ValidationFailed)))
    });
    skip.extend(tried().map(|(_, exit)| exit.key));
    let wanted = Wanted { host: host(context), countries, premium: false, skip: &skip, is_retry: true };
    promising
        .map(|(_, exit)| exit.clone())
        .or_else(|| pool.selector().choose(&wanted, Instant::now()).ok())
        .or_else(|| unrendered().find(|(attempt, _)| attempt.status.is_some()).map(|(_, exit)| exit.clone()))
}

pub fn no_exit(why: NoExit) -> Failure {
    match why {
        NoExit::NoneFits => {
            Failure::new(Code::NoEligibleProxy, Source::Caller, "No exit of the pool fits the call.")
        }
        NoExit::AllCooling(wait) => Failure::new(
            Code::ServiceUnavailable,
            Source::Proxy,
            "Every exit that fits is cooling down after faults.",
        )
        .retry_after(wait.as_secs() + 1),
    }
}
