//! Works out `next` where it depends on the call: what is safe to repeat, and which tool could get through.

use accounts::Operation;
use contract::{
    Action, COMMON_INPUTS, Call, Code, Failure, Next, Object, Plan, REQUEST_INPUTS, Stage, Tool,
    is_credential, pick,
};
use http::Method;
use serde_json::Value;

use crate::engines;
use crate::pipeline::Context;
use crate::reply::Draft;

pub fn advise(context: &Context, failure: Failure) -> Failure {
    let call = context.call;
    if call.request.may_have_taken_effect(&failure) {
        return forbid_repeat(failure);
    }
    if failure.code != Code::Forbidden || call.tool == Tool::Auto {
        return failure;
    }
    if carries_secrets(call) {
        let hint = "Check the credentials or proxy. To try another route, pass them to foura_auto yourself: \
                    they are never echoed.";
        return failure.advise(Action::Fix).hint(hint);
    }
    match way_forward(context) {
        Some((tool, arguments)) => {
            let hint = match (call.tool, tool) {
                (Tool::Single | Tool::Proxy, Tool::Browser) => "Try a real browser.",
                _ => "Try another exit address.",
            };
            failure.advise(Next::switch(tool, arguments)).hint(hint)
        }
        None => failure,
    }
}

/// An exact tool returns an empty script shell as it is, and says how to get what a person would see.
pub fn for_shell(context: &Context, draft: &Draft) -> Option<Next> {
    let call = context.call;
    let is_open = matches!(call.tool, Tool::Single | Tool::Proxy)
        && !carries_secrets(call)
        && may_render(context)
        && (context.gateway.upstream.is_some() || context.gateway.browser.is_usable());
    let exit = draft.fields.get("proxy").and_then(Value::as_str).or(call.exit.as_deref());
    is_open.then(|| Next::switch(Tool::Browser, for_browser(call, exit.map(str::to_owned))))
}

fn may_render(context: &Context) -> bool {
    let Context { caller, call, .. } = *context;
    caller.may_call(Tool::Browser) && call.request.method == Method::GET && !call.reading.as_buffer
}

/// For a request that may have taken effect. Only the target's own 429 or 503 says that it did not.
pub fn forbid_repeat(failure: Failure) -> Failure {
    let turned_away = matches!(failure.code, Code::RateLimited | Code::ServiceUnavailable)
        && matches!(failure.status, Some(429 | 503))
        && failure
            .page
            .as_ref()
            .is_none_or(|page| page.redirects.iter().all(|hop| matches!(hop.status, 307 | 308)));
    match failure.next.action {
        Action::Wait if !turned_away => failure.recode(Code::UpstreamUnknown).at(Stage::Sent),
        _ if failure.code == Code::Forbidden => {
            failure.hint("The request may have taken effect, so no other route is tried.")
        }
        _ => failure,
    }
}

/// A body counts too, since nothing tells whether it holds a secret.
fn carries_secrets(call: &Call) -> bool {
    call.request.headers.keys().any(is_credential)
        || !call.request.cookies.is_empty()
        || call.request.body.is_some()
        || call.exit.as_deref().is_some_and(engines::is_own_proxy)
}

/// Switches only go forward, so that a client which obeys them comes to an end.
fn way_forward(context: &Context) -> Option<(Tool, Object)> {
    let Context { caller, call, .. } = *context;
    let reach = engines::reach(context);
    let has_pool = reach.has_pool && caller.may_use(Operation::Proxy);
    if call.tool == Tool::Single && has_pool && caller.may_call(Tool::Proxy) {
        return Some((Tool::Proxy, for_proxy(call)));
    }
    let can_render = reach.has_browser && may_render(context);
    let exit = reach.exit_for_browser.filter(|_| has_pool);
    let exit = match (&call.plan, &call.exit) {
        (Plan::Browser(_), Some(_)) => return None,
        // Whoever asked for a proxy is never sent direct.
        (Plan::Single, Some(pinned)) => Some(pinned.clone()),
        (Plan::Proxy(rotation), _) if reach.browser_has_own_exit && rotation.countries.is_empty() => None,
        (Plan::Proxy(_) | Plan::Browser(_), _) => Some(exit?),
        _ => exit,
    };
    can_render.then(|| (Tool::Browser, for_browser(call, exit)))
}

/// The inputs that every tool takes, less the session's exit, which was just refused.
fn common(call: &Call) -> Object {
    let mut arguments = pick(&call.arguments, COMMON_INPUTS.iter().map(|field| field.name).chain(["format"]));
    if let Some(Value::Object(session)) = arguments.get_mut("session") {
        session.remove("proxy");
    }
    arguments
}

fn for_proxy(call: &Call) -> Object {
    let mut request = Object::from_iter([("method".to_owned(), call.request.method.as_str().into())]);
    request.extend(pick(&call.arguments, REQUEST_INPUTS.iter().copied().flatten().map(|field| field.name)));
    let mut arguments = Object::from_iter([("request".to_owned(), request.into())]);
    arguments.extend(call.exit.iter().map(|refused| ("ignoreProxies".to_owned(), [refused.as_str()].into())));
    arguments.extend(common(call));
    arguments
}

fn for_browser(call: &Call, exit: Option<String>) -> Object {
    let mut arguments = match call.tool {
        Tool::Browser => call.arguments.clone(),
        _ => pick(call.request_arguments(), ["url", "headers", "validate"]),
    };
    arguments.extend(common(call));
    arguments.extend(exit.map(|exit| ("proxy".to_owned(), exit.into())));
    arguments
}
