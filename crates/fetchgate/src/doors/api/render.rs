//! An answer in FourA's statuses, headers and bodies.

use axum::response::Response;
use contract::{Code, Content, Failure, Object, Reply, Rope, Source, Stage, Tool};
use gateway::Answer;
use gateway::upstream::relay::{self, Exchange};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::doors::body;

/// The wait that FourA names for a disabled service.
const DISABLED_SECONDS: u64 = 60;

/// FourA's MCP server passes every member on, and its clients throw on one that the tool does not declare.
fn members(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::Single => &["total_time", "defense", "exitClass"],
        Tool::Proxy => &[
            "total_time",
            "defense",
            "exitClass",
            "proxy",
            "total",
            "exitCountry",
            "profile",
            "attemptReport",
            "request",
            "details",
        ],
        Tool::Browser => &["cookies", "userAgent", "exitClass"],
        Tool::Auto => &["meta", "session", "attempts"],
    }
}

pub fn id(id: Uuid) -> HeaderValue {
    id.to_string().try_into().expect("a UUID is plain ASCII")
}

/// For a request that never became a call.
pub fn refuse(status: StatusCode, code: Code, message: &str) -> Response {
    let mut response = json(status, &json!({"error": message}));
    label(response.headers_mut(), code, Source::Caller);
    response
}

pub fn answer(tool: Tool, answer: Answer, exchange: Exchange) -> Response {
    let Answer { reply, request_id, .. } = answer;
    let mut headers = HeaderMap::with_capacity(8);
    headers.insert(relay::REQUEST_ID, id(request_id));
    // Another Fetchgate shows the figure to its caller, so it gets none where nothing is metered.
    let credits =
        reply.fields.get("credits").and_then(Value::as_u64).or((!exchange.is_relayed()).then_some(0));
    headers.extend(exchange.details(&reply).map(|details| (relay::DETAILS, details)));
    if let Some(failure) = &reply.failure {
        label(&mut headers, failure.code, failure.source);
    }
    let refusal =
        reply.failure.as_ref().and_then(|failure| refusal(tool, failure, &reply.fields, &mut headers));
    let mut response = refusal.unwrap_or_else(|| {
        headers.extend(credits.map(|credits| (relay::CREDITS, credits.into())));
        let class = reply.fields.get("exitClass").and_then(|class| class.as_str()?.try_into().ok());
        headers.extend(class.map(|class| (relay::EXIT_CLASS, class)));
        fetched(tool, reply)
    });
    response.headers_mut().extend(headers);
    response
}

fn label(headers: &mut HeaderMap, code: Code, source: Source) {
    headers.insert(relay::CODE, HeaderValue::from_static(code.as_str()));
    headers.insert(relay::SOURCE, HeaderValue::from_static(source.into()));
}

fn json(status: StatusCode, value: &Value) -> Response {
    let mut rope = Rope::default();
    rope.push_json(value);
    body::json(status, rope)
}

/// `None` for a failed fetch, which is an HTTP 200.
fn refusal(tool: Tool, failure: &Failure, fields: &Object, headers: &mut HeaderMap) -> Option<Response> {
    if matches!(failure.source, Source::Target | Source::Proxy) {
        return None;
    }
    let (said, mut wait) = (failure.message.as_str(), failure.retry_after);
    let disabled = format!("Service disabled: {said}");
    let (status, error, limit) = match failure.code {
        Code::BadRequest if !relay::is_about_profile(said) => (400, said, None),
        Code::SsrfBlocked => (400, said, None),
        Code::AuthFailed if failure.source == Source::Upstream => (401, said, None),
        Code::AuthFailed => (401, "Invalid API key", None),
        Code::BalanceRequired => (403, said, Some("plan_limit_credits")),
        Code::DailyLimit if tool == Tool::Browser => (429, said, Some("plan_limit_browser_daily")),
        Code::DailyLimit => (429, said, Some("plan_limit_rate")),
        Code::RateLimited => (429, "Rate limit exceeded", None),
        Code::AtCapacity => (503, "Service at capacity", None),
        Code::ServiceDisabled => {
            wait = Some(DISABLED_SECONDS);
            (503, if failure.stage == Stage::Admission { "Service disabled" } else { &disabled }, None)
        }
        Code::ServiceUnavailable => (503, "Backend service unavailable", None),
        Code::InternalError => (500, said, None),
        _ => return None,
    };

    let mut body = json!({"error": error});
    if matches!(status, 429 | 503) {
        body["status"] = status.into();
    }
    if failure.quota.is_some() {
        body["service"] = tool.service().into();
        (body["current"], body["limits"]) = (fields["current"].clone(), fields["limits"].clone());
    }
    // The refusal of a later hop still tells of the attempts before it.
    if failure.stage == Stage::Sent {
        for &name in members(tool).iter().filter(|name| fields.contains_key(**name)) {
            body[name] = fields[name].clone();
        }
    }
    if let Some(seconds) = wait {
        body["retryAfter"] = seconds.into();
        headers.insert(header::RETRY_AFTER, seconds.into());
    }
    let limit = fields.get("reason").and_then(Value::as_str).or(limit);
    headers.extend(limit.and_then(|limit| limit.try_into().ok()).map(|limit| (relay::LIMIT, limit)));
    Some(json(StatusCode::from_u16(status).ok()?, &body))
}

fn fetched(tool: Tool, mut reply: Reply) -> Response {
    let fields = &mut reply.fields;
    fields.retain(|name, value| match name.as_str() {
        "status" | "headers" | "error" | "retryAfter" => true,
        // Elsewhere FourA's server overwrites it.
        "code" => tool == Tool::Proxy,
        // FourA's schema wants at least one country.
        "details" if value["exitCountries"].get(0).is_none() => false,
        name => members(tool).contains(&name),
    });
    if let Some(failure) = &reply.failure {
        // The status of a broken upstream API would be taken for the target's.
        let status = failure.status.filter(|_| failure.source != Source::Upstream);
        fields.insert("status".to_owned(), status.unwrap_or(0).into());
        if tool == Tool::Single {
            fields.entry("headers").or_insert(json!([]));
            fields.entry("total_time").or_insert(Value::Null);
            if status.is_none() {
                reply.content = Content::Text(String::new());
            }
        }
    }
    reply.content = match reply.content {
        // The browser's `body` is a string or an object, never another kind of JSON.
        Content::Json(json) if tool == Tool::Browser && !json.trim_start().starts_with('{') => {
            Content::Text(json)
        }
        content => content,
    };
    let mut rope = Rope::default();
    reply.write_structured(&mut rope);
    body::json(StatusCode::OK, rope)
}
