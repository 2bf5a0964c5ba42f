//! What a forwarded call holds and pays: our own prices, for what the upstream used.

use accounts::Operation;
use contract::{Call, Failure, Ladder, Plan, Stage, Tool};

use super::verdict::Delivery;
use crate::engines::{Fetched, is_own_proxy};
use crate::pipeline::Context;
use crate::{Caller, Gateway, admission};

/// For the three exact tools. Whether a pinned exit is a premium one shows only in the reply.
pub fn least_operation(gateway: &Gateway, caller: &Caller, call: &Call) -> Result<Operation, Failure> {
    let pinned = call.exit.as_deref().is_some_and(|exit| !is_own_proxy(exit));
    if pinned && !caller.may_use(Operation::Proxy) {
        return Err(admission::disabled());
    }
    Ok(operation(gateway, call.tool, call.tool == Tool::Browser, pinned || call.tool == Tool::Proxy))
}

fn operation(gateway: &Gateway, tool: Tool, rendered: bool, proxied: bool) -> Operation {
    let engine = if rendered { Operation::Browser } else { Operation::Single };
    match proxied {
        false => engine,
        true if rendered || tool == Tool::Single => gateway.costlier(engine, Operation::Proxy),
        true => Operation::Proxy,
    }
}

/// Whether the account may use, and can pay for, whichever rung the upstream's ladder ends on.
pub async fn hold_every_rung(context: &Context<'_>, ladder: &Ladder) -> bool {
    let call = context.call;
    let rungs = [
        (Operation::Single, ladder.force_proxy != Some(true) && call.exit.is_none()),
        (Operation::Proxy, true),
        (Operation::Browser, call.request.is_plain_get()),
    ];
    for (operation, is_possible) in rungs {
        if is_possible && context.admitted.hold(operation).await.is_err() {
            return false;
        }
    }
    true
}

/// False if the call asks for premium exits that the account may not use or cannot pay for.
pub async fn hold_premium_if_asked(context: &Context<'_>) -> bool {
    let asks = matches!(&context.call.plan, Plan::Proxy(rotation) if rotation.premium == Some(true));
    !asks || context.admitted.hold(Operation::Premium).await.is_ok()
}

pub async fn charge(context: &Context<'_>, tool: Tool, delivery: Delivery) -> Result<Fetched, Failure> {
    let Delivery { mut fetched, rendered, proxied, premium, credits, .. } = delivery;
    fetched.operation = operation(context.gateway, tool, rendered, proxied);
    if premium {
        fetched.operation = Operation::Premium;
        let held = context.admitted.hold(Operation::Premium).await;
        let is_repeatable = context.call.request.method.is_idempotent();
        held.map_err(|refusal| if is_repeatable { refusal } else { refusal.at(Stage::Sent) })?;
    }
    // Whoever has no account here pays the upstream, and is shown its figure.
    if context.caller.identity().is_none() {
        fetched.fields.extend(credits.map(|credits| ("credits".to_owned(), credits.into())));
    }
    Ok(fetched)
}
