//! The upstream API's own refusals, as opposed to a target's.

use contract::{Code, Failure, Quota, Source, Stage};
use http::header;
use serde_json::Value;

use super::relay;
use super::reply::Reply;
use crate::Caller;

/// For a reply whose HTTP status is not a success.
pub fn of(reply: &Reply) -> Failure {
    let (status, said) = (reply.head.status, reply.text("error").unwrap_or("no reason given"));
    let says = |word| said.to_ascii_lowercase().contains(word);
    let code = match (status, plan_limit(reply)) {
        (503, _) if says("disabled") => Code::ServiceDisabled,
        (_, Some("plan_limit_concurrency")) => Code::AtCapacity,
        (_, Some("plan_limit_rate")) => Code::RateLimited,
        (_, Some("plan_limit_browser_daily")) => Code::DailyLimit,
        (_, Some("plan_limit_credits" | "plan_limit_bandwidth")) | (402, _) => Code::BalanceRequired,
        (_, Some("plan_limit_feature" | "plan_limit_premium")) | (403, Some(_)) => Code::ServiceDisabled,
        (400, _) if says("private/reserved") => Code::SsrfBlocked,
        (400, _) => Code::BadRequest,
        // `forbidden` and `not_found` would send the caller looking at the target.
        (401 | 403, _) => Code::AuthFailed,
        (429, _) => Code::RateLimited,
        (400..500, _) => Code::UpstreamClientError,
        (503, _) if reply.members["current"].is_object() => Code::AtCapacity,
        (503, _) => Code::ServiceUnavailable,
        (500..600, _) => Code::UpstreamError,
        _ => Code::UpstreamUnknown,
    };
    let source =
        if matches!(code, Code::BadRequest | Code::SsrfBlocked) { Source::Caller } else { Source::Upstream };
    let mut failure = Failure::new(code, source, format!("The upstream API answered {status}: {said}"));
    failure.status = Some(status);
    match code {
        Code::UpstreamError | Code::ServiceUnavailable => failure.at(Stage::Sent),
        Code::UpstreamClientError | Code::UpstreamUnknown => failure.hint(Code::UpstreamNonJson.hint()),
        Code::SsrfBlocked => failure.hint("Use a public address."),
        Code::DailyLimit | Code::BalanceRequired | Code::ServiceDisabled => {
            failure.hint("The account at the upstream API does not allow this call now.")
        }
        _ => failure,
    }
}

fn plan_limit(reply: &Reply) -> Option<&str> {
    let named = [reply.text("reason"), reply.head.header(relay::LIMIT)];
    named.into_iter().flatten().find(|reason| reason.starts_with("plan_limit_"))
}

/// Adds when to try again and which limit was met, to any failure that the upstream reports.
pub fn with_limits(mut failure: Failure, reply: &Reply, caller: &Caller) -> Failure {
    let members = &reply.members;
    let seconds = (members["retryAfter"].as_f64().or(members["retry_after_seconds"].as_f64()))
        .or_else(|| reply.head.header(header::RETRY_AFTER)?.trim().parse().ok());
    // Another Fetchgate names a wait for a disabled tool only because FourA does.
    if failure.code != Code::ServiceDisabled || reply.details.is_none() {
        failure.retry_after = failure.retry_after.or(seconds.map(|seconds| seconds.ceil() as u64));
    }

    let (current, limits) = (&members["current"], &members["limits"]);
    if matches!(failure.code, Code::RateLimited | Code::AtCapacity)
        && (current.is_object() || limits.is_object())
    {
        let figure = |value: &Value| value.as_f64().unwrap_or_default() as u64;
        failure.quota = Some(Quota {
            concurrency: figure(&current["concurrency"]),
            rpm: figure(&current["rpm"]),
            max_concurrency: figure(&limits["maxConcurrency"]),
            max_rpm: figure(&limits["maxRpm"]),
        });
    }
    if let Some(reason) = plan_limit(reply) {
        failure = failure.with("reason", reason);
        for name in ["resets_at", "documentation"] {
            failure.fields.extend(members.get(name).map(|value| (name.to_owned(), value.clone())));
        }
    }

    // A guest's account is the upstream's, so its refusals are refusals of admission.
    let is_guest = matches!(caller, Caller::Guest { .. });
    if is_guest && failure.source == Source::Upstream && failure.stage == Stage::Preparing {
        failure.stage = Stage::Admission;
    }
    match failure.code {
        Code::AuthFailed if is_guest => {
            failure.source = Source::Caller;
            failure.hint("Use a valid key of the upstream API.")
        }
        Code::AuthFailed => {
            failure.source = Source::Upstream;
            failure.message = format!("The upstream API refused this gateway's key. {}", failure.message);
            failure.hint("The operator should check FOURA_API_KEY.")
        }
        _ => failure,
    }
}
